// Package openid asks an OpenID Connect provider who someone is, by the code flow with PKCE.
// It keeps nothing of a login that is under way, so one server may begin what another finishes.
package openid

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/panemux/panemux/keys"
)

// Config describes this server as a client of a provider.
type Config struct {
	Issuer       string
	ClientID     string
	ClientSecret string // empty for a public client
	// GroupsClaim names the claim that lists a person's groups. If empty, none are asked for.
	GroupsClaim string
}

// A Provider is safe for concurrent use. It is first contacted when someone logs in.
type Provider struct {
	config Config
	host   string
	client *http.Client
	known  atomic.Pointer[discovery]
}

// A discovery is what the provider has said of itself.
type discovery struct {
	*oidc.Provider
	Scopes      []string `json:"scopes_supported"`
	AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
}

// New checks config, and contacts nobody.
func New(config Config) (*Provider, error) {
	issuer, err := url.Parse(config.Issuer)
	if err != nil || issuer.Hostname() == "" || issuer.User != nil || issuer.RawQuery != "" || issuer.Fragment != "" || !isSecure(issuer) {
		return nil, fmt.Errorf("%q is not an https:// address, such as https://accounts.google.com", config.Issuer)
	}
	return &Provider{config: config, host: issuer.Host, client: newClient()}, nil
}

func isSecure(u *url.URL) bool {
	addr, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (addr.IsLoopback() || u.Hostname() == "localhost")
}

// Host is the provider's name, for people.
func (p *Provider) Host() string { return p.host }

// discover takes no lock, so that nobody waits behind another's attempt. The first answer stays.
func (p *Provider) discover(ctx context.Context) (*discovery, error) {
	if known := p.known.Load(); known != nil {
		return known, nil
	}
	provider, err := oidc.NewProvider(ctx, p.config.Issuer)
	found := &discovery{Provider: provider}
	if err == nil {
		err = provider.Claims(found)
	}
	if err != nil {
		return nil, &Error{p.host + " cannot be reached, or is not set up as this server expects", err}
	}
	p.known.CompareAndSwap(nil, found)
	return p.known.Load(), nil
}

func (p *Provider) oauth(known *discovery, flow Flow) *oauth2.Config {
	config := &oauth2.Config{
		ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret, RedirectURL: flow.Callback,
		Endpoint: known.Endpoint(), Scopes: []string{oidc.ScopeOpenID, "email"},
	}
	// Left to guess, the library would try the code twice, and report only the second failure.
	config.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if p.config.ClientSecret == "" || len(known.AuthMethods) > 0 && !slices.Contains(known.AuthMethods, "client_secret_basic") {
		config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	// Some providers give groups only for this scope, and others refuse one that they do not know.
	if p.config.GroupsClaim != "" && slices.Contains(known.Scopes, "groups") {
		config.Scopes = append(config.Scopes, "groups")
	}
	return config
}

// A Flow is a login that is under way. Until it is finished, the browser must hold it, and be unable to read or change it.
type Flow struct {
	State    string `json:"state"`
	Nonce    string `json:"nonce"`
	Verifier string `json:"verifier"`
	Callback string `json:"callback"`
}

// Begin returns the address to send a browser to, from which it comes back to callback.
// With afresh, the provider asks who it is even if it knows, so that another account can be chosen.
func (p *Provider) Begin(ctx context.Context, callback string, afresh bool) (address string, flow Flow, err error) {
	known, err := p.discover(oidc.ClientContext(ctx, p.client))
	if err != nil {
		return "", flow, err
	}
	flow = Flow{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Callback: callback}
	options := []oauth2.AuthCodeOption{oidc.Nonce(flow.Nonce), oauth2.S256ChallengeOption(flow.Verifier)}
	if afresh {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	return p.oauth(known, flow).AuthCodeURL(flow.State, options...), flow, nil
}

// Finish returns the person of whom the provider speaks in answer, the query that the browser has come back with.
func (p *Provider) Finish(ctx context.Context, flow Flow, answer url.Values) (person keys.Person, err error) {
	switch {
	case flow.State == "" || answer.Get("state") != flow.State:
		return person, &Error{"that login was not begun in this browser, or took too long; try again", errors.New("wrong state")}
	case answer.Has("iss") && answer.Get("iss") != p.config.Issuer: // RFC 9207
		return person, p.untrusted(fmt.Errorf("it comes from %.100q", answer.Get("iss")))
	case answer.Has("error"):
		return person, &Error{fmt.Sprintf("%s has refused the login: %.40q", p.host, answer.Get("error")), fmt.Errorf("%.200q", answer.Get("error_description"))}
	}
	ctx = oidc.ClientContext(ctx, p.client)
	known, err := p.discover(ctx)
	if err != nil {
		return person, err
	}
	token, err := p.oauth(known, flow).Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(flow.Verifier))
	if err != nil {
		return person, &Error{p.host + " has not confirmed the login; try again", err}
	}
	said, err := p.claimsOf(ctx, known, token, flow.Nonce)
	if err != nil {
		return person, p.untrusted(err)
	}
	return said.person(p.config)
}

func (p *Provider) untrusted(cause error) error {
	return &Error{"the answer from " + p.host + " cannot be trusted; the server's log says why", cause}
}

// An Error is a login that has failed.
type Error struct {
	Sentence string // for whoever has tried
	Cause    error  // for the log
}

func (e *Error) Error() string { return fmt.Sprintf("%s (%.500s)", e.Sentence, e.Cause) }
func (e *Error) Unwrap() error { return e.Cause }
