// Package certify gets and renews TLS certificates from an ACME authority. Servers that share a cache share them.
//
// autocert does the work. This adds an order at the start in place of one within a handshake, pauses between tries, and a log.
package certify

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
	"golang.org/x/net/idna"
)

const (
	// The pause after a failed order doubles, since authorities limit failures. Each is between half of that and all,
	// so that servers whose challenges have collided do not collide again.
	firstPause   = time.Minute
	longestPause = time.Hour

	// challengeTime is how long another server's challenge is left to finish, and pollInterval how often its result is looked for.
	challengeTime = time.Minute
	pollInterval  = time.Second

	// handshakeWait is how long a client waits for the first certificate.
	handshakeWait = 5 * time.Second
)

// Config describes a Certifier.
type Config struct {
	Domains   []string
	Directory string // the authority's URL
	Email     string // optional
	// Cache holds private keys. It also carries each challenge to the server that the authority happens to reach.
	Cache autocert.Cache
	Log   *slog.Logger
}

// A Certifier keeps a certificate for each of its domains.
type Certifier struct {
	config  Config
	domains []*domain
}

type domain struct {
	name string
	// Each try has a new manager: one that has failed goes on failing for a minute, whatever the cache has.
	manager atomic.Pointer[autocert.Manager]
	ready   chan struct{} // closed once that has the certificate
}

// New checks config, and asks for nothing yet.
func New(config Config) (*Certifier, error) {
	if u, err := url.Parse(config.Directory); err != nil || u.Scheme != "https" || u.Host == "" {
		return nil, fmt.Errorf("--acme-directory: %q is not an https address", config.Directory)
	}
	config.Cache = newCache(config)
	c := &Certifier{config: config}
	for _, given := range config.Domains {
		name, err := idna.Lookup.ToASCII(strings.TrimSuffix(strings.TrimSpace(given), "."))
		_, notAddress := netip.ParseAddr(name)
		if labels := strings.Split(name, "."); err != nil || notAddress == nil || len(labels) < 2 || slices.Contains(labels, "") {
			return nil, fmt.Errorf("--acme: %q is not a domain name, such as hub.example.com, with no port or wildcard", given)
		}
		if slices.Contains(c.Domains(), name) {
			continue
		}
		d := &domain{name: name, ready: make(chan struct{})}
		d.manager.Store(&autocert.Manager{Cache: config.Cache}) // It only answers others' challenges.
		c.domains = append(c.domains, d)
	}
	return c, nil
}

// Domains returns them as a browser spells them.
func (c *Certifier) Domains() (names []string) {
	for _, d := range c.domains {
		names = append(names, d.name)
	}
	return names
}

// TLSConfig is for the listener that the authority reaches on port 443.
func (c *Certifier) TLSConfig() *tls.Config {
	return &tls.Config{NextProtos: []string{acme.ALPNProto}, GetCertificate: c.certificateFor}
}

// certificateFor gives the first domain's to a client that names none of them, as a balancer's health check does.
func (c *Certifier) certificateFor(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	d := c.domains[max(slices.IndexFunc(c.domains, func(d *domain) bool { return strings.EqualFold(d.name, hello.ServerName) }), 0)]
	if slices.Equal(hello.SupportedProtos, []string{acme.ALPNProto}) {
		return d.manager.Load().GetCertificate(hello)
	}
	select {
	case <-d.ready:
		return d.certificate()
	case <-hello.Context().Done():
	case <-time.After(handshakeWait):
	}
	return nil, fmt.Errorf("there is no certificate for %s yet", d.name)
}

// certificate asks as a client with ECDSA would, so that no client can cause an order for a second one, with RSA.
func (d *domain) certificate() (*tls.Certificate, error) {
	return d.manager.Load().GetCertificate(&tls.ClientHelloInfo{ServerName: d.name, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256}})
}

// Start gets the certificates in the background, and renews them. Nothing more is asked of the authority once ctx has ended.
// There is no waiting for that, since autocert's calls and timers cannot be stopped.
func (c *Certifier) Start(ctx context.Context) {
	for _, d := range c.domains {
		go c.obtain(ctx, d)
	}
}

func (c *Certifier) obtain(ctx context.Context, d *domain) {
	log := c.config.Log.With("domain", d.name)
	var wait time.Duration
	stored := c.stored(ctx, d.name)
	if stored == nil && c.stored(ctx, d.name+challengeSuffix) != nil {
		wait = challengeTime
	}
	for pause := firstPause; c.awaitChange(ctx, d, stored, wait); pause = min(2*pause, longestPause) {
		stored = c.stored(ctx, d.name)
		d.manager.Store(&autocert.Manager{
			Prompt: autocert.AcceptTOS, Email: c.config.Email, Cache: c.config.Cache, HostPolicy: autocert.HostWhitelist(d.name),
			Client: &acme.Client{DirectoryURL: c.config.Directory, UserAgent: "panemux", HTTPClient: &http.Client{Transport: transport{ctx, log}}},
		})
		certificate, err := d.certificate()
		if err == nil {
			log.Info("serving a TLS certificate", "expires", certificate.Leaf.NotAfter)
			close(d.ready)
			return
		}
		if wait = pause/2 + rand.N(pause/2); ctx.Err() == nil {
			log.Error("cannot get a TLS certificate; the authority must reach --http at port 443 of the domain, with nothing between that ends TLS",
				"cause", err, "retry", wait.Round(time.Second))
		}
	}
}

// awaitChange waits for limit, or until another server has stored a certificate. It returns false if ctx ends.
func (c *Certifier) awaitChange(ctx context.Context, d *domain, was []byte, limit time.Duration) bool {
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return false
		}
		if now := c.stored(ctx, d.name); now != nil && !bytes.Equal(now, was) {
			break
		}
	}
	return ctx.Err() == nil
}

func (c *Certifier) stored(ctx context.Context, key string) []byte {
	data, _ := c.config.Cache.Get(ctx, key) // An order tells of a cache that fails.
	return data
}
