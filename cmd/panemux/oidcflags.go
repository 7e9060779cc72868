package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/panemux/panemux/internal/openid"
	"github.com/panemux/panemux/keys"
)

const (
	oidcSecretVariable = "PANEMUX_OIDC_CLIENT_SECRET"
	maxSecretFile      = 16 << 10

	// maxLoginLife is that of the cookie which holds a login.
	maxLoginLife = 30 * 24 * time.Hour
)

type oidcFlags struct {
	OIDCIssuer           string        `name:"oidc-issuer" placeholder:"URL" help:"Let people log in at this OpenID Connect provider. Its redirect URI is the server's address and /oidc-callback."`
	OIDCClientID         string        `name:"oidc-client-id" placeholder:"ID" help:"This server's id there. Its secret, if it has one, is in PANEMUX_OIDC_CLIENT_SECRET."`
	OIDCClientSecretFile string        `name:"oidc-client-secret-file" type:"path" placeholder:"FILE" help:"A file with that secret."`
	OIDCAllow            []string      `name:"oidc-allow" sep:";" placeholder:"RULE" help:"WHO=ROLE or WHO=ROLE:HOSTS, where WHO is ann@example.com, @example.com or group:NAME. May be repeated; the first that matches applies."`
	OIDCGroupsClaim      string        `name:"oidc-groups-claim" default:"groups" placeholder:"NAME" help:"The claim that lists a person's groups (default: groups)."`
	OIDCLoginLife        time.Duration `name:"oidc-login-life" default:"12h" placeholder:"DURATION" help:"How long a login lasts (default: 12h)."`
}

// companyLogin returns nothing without --oidc-issuer.
func (c *serveCommand) companyLogin() (provider *openid.Provider, policy *keys.Policy, err error) {
	switch {
	case c.OIDCIssuer == "" && c.OIDCClientID == "" && len(c.OIDCAllow) == 0:
		return nil, nil, nil
	case c.OIDCIssuer == "" || c.OIDCClientID == "" || len(c.OIDCAllow) == 0:
		return nil, nil, errors.New("company login needs all of --oidc-issuer, --oidc-client-id and --oidc-allow")
	case c.NoAuth:
		return nil, nil, errors.New("--no-auth asks nobody to log in, so it cannot go with --oidc-issuer")
	}
	if policy, err = c.policy(); err != nil {
		return nil, nil, err
	}
	config := openid.Config{Issuer: c.OIDCIssuer, ClientID: c.OIDCClientID}
	if policy.NamesGroups() {
		config.GroupsClaim = c.OIDCGroupsClaim
	}
	if config.ClientSecret, err = c.clientSecret(); err != nil {
		return nil, nil, fmt.Errorf("--oidc-client-secret-file: %w", err)
	}
	if provider, err = openid.New(config); err != nil {
		return nil, nil, fmt.Errorf("--oidc-issuer: %w", err)
	}
	return provider, policy, nil
}

func (f oidcFlags) policy() (*keys.Policy, error) {
	if f.OIDCLoginLife < time.Second || f.OIDCLoginLife > maxLoginLife {
		return nil, fmt.Errorf("--oidc-login-life must be between 1s and %.0fh", maxLoginLife.Hours())
	}
	policy := &keys.Policy{Issuer: f.OIDCIssuer, LoginLife: f.OIDCLoginLife}
	for _, text := range f.OIDCAllow {
		rule, err := keys.ParseRule(text)
		if err != nil {
			return nil, fmt.Errorf("--oidc-allow %q: %w", text, err)
		}
		policy.Rules = append(policy.Rules, rule)
	}
	return policy, nil
}

// clientSecret passes over blank lines and comments. A comment needs its space, since a secret may start with #.
func (f oidcFlags) clientSecret() (secret string, err error) {
	if f.OIDCClientSecretFile == "" {
		return strings.TrimSpace(os.Getenv(oidcSecretVariable)), nil
	}
	file, err := os.Open(f.OIDCClientSecretFile)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSecretFile+1))
	if err != nil {
		return "", err
	} else if len(text) > maxSecretFile {
		return "", fmt.Errorf("%s is too large to be a secret", file.Name())
	}
	for i, line := range strings.Split(string(text), "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "" || strings.HasPrefix(line+" ", "# "):
		case secret != "":
			return "", fmt.Errorf("%s:%d: the file must hold only the secret, on one line", file.Name(), i+1)
		default:
			secret = line
		}
	}
	if secret == "" {
		return "", fmt.Errorf("%s holds no secret", file.Name())
	}
	return secret, nil
}
