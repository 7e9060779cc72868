package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/crypto/acme/autocert"

	"github.com/panemux/panemux/cmd/panemux/internal/certify"
	"github.com/panemux/panemux/internal/sys/privatedir"
	"github.com/panemux/panemux/wsbridge"
)

type acmeFlags struct {
	ACME          []string `name:"acme" placeholder:"DOMAIN" help:"Get and renew a TLS certificate for this name, whose port 443 must lead to --http. This accepts the authority's terms."`
	ACMEDirectory string   `name:"acme-directory" default:"${acme_directory}" placeholder:"URL" help:"The authority's ACME directory (default: Let's Encrypt's)."`
	ACMEEmail     string   `name:"acme-email" placeholder:"ADDRESS" help:"A contact for that authority."`
}

// secure has a door with config use the certificates of --acme. The door calls start once it serves.
func (f *acmeFlags) secure(config *wsbridge.Config, dir stateDir) (start func(context.Context), err error) {
	switch {
	case len(f.ACME) == 0:
		return func(context.Context) {}, nil
	case config.TLSCert != "" || config.TLSKey != "":
		return nil, errors.New("--acme takes the place of --tls-cert and --tls-key; give one or the other")
	case config.NoAuth:
		return nil, errors.New("--no-auth is for loopback only, so it cannot go with --acme")
	}
	if err := privatedir.Make(dir.path("acme")); err != nil {
		return nil, fmt.Errorf("--acme: %w", err)
	}
	var cache autocert.Cache = autocert.DirCache(dir.path("acme"))
	if config.Ledger != nil {
		cache = certify.Share(config.Ledger, cache)
	}
	certifier, err := certify.New(certify.Config{Domains: f.ACME, Directory: f.ACMEDirectory, Email: f.ACMEEmail, Cache: cache, Log: config.Service.Log})
	if err != nil {
		return nil, err
	}
	config.TLS = certifier.TLSConfig()
	config.PublicURL = cmp.Or(config.PublicURL, "https://"+certifier.Domains()[0])
	config.AllowHosts = slices.Concat(config.AllowHosts, certifier.Domains())
	return certifier.Start, nil
}
