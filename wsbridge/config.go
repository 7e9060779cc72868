package wsbridge

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"strings"

	"github.com/panemux/panemux/internal/admission"
	"github.com/panemux/panemux/internal/ledger"
	"github.com/panemux/panemux/internal/verbs"
)

// Config describes an HTTP door. Only Service is required.
type Config struct {
	Service *verbs.Service
	// Runner takes the calls that come by /v1/mux. It defaults to Service.
	Runner verbs.Runner

	// NoAuth treats every request as an owner's. It is refused unless the door is
	// on loopback alone, and it keeps the Origin and Host checks.
	NoAuth bool
	// AllowOrigins are the other sites whose pages may use the door.
	AllowOrigins []string
	// AllowHosts are the names, besides localhost and PublicURL's, that the door answers to.
	AllowHosts []string

	// BasePath is a prefix that every path arrives with.
	BasePath string
	// PublicURL is where users reach the door, if that is through a reverse proxy.
	PublicURL string
	// TrustedProxies are the addresses and networks whose X-Forwarded-* headers are believed.
	TrustedProxies []string
	// TLSCert and TLSKey name PEM files, which are read again when they change.
	TLSCert, TLSKey string
	// TLS, in their place, has the certificates, and any protocols to offer beside HTTP.
	TLS *tls.Config

	// ProxyListener gives proxied apps an origin apart from the workspace's.
	// Serve serves and closes it.
	ProxyListener net.Listener
	// ProxyURL is the origin at which browsers reach proxied apps. It may lead to
	// ProxyListener or, if its host name is its own, to the main listener.
	ProxyURL string

	// Ledger, which must not have been started, makes a logout hold on every hub.
	Ledger *ledger.Ledger

	// SpoolDir holds uploads until they are whole. It defaults to the temporary directory.
	SpoolDir string
}

// exposure is where the door is reached from, and by whom: Config's strings, checked.
type exposure struct {
	basePath       string   // empty, or "/a/b"
	publicURL      *url.URL // nil if unknown; no trailing slash
	proxyURL       *url.URL // nil if unknown; no path
	origins        []string
	hosts          []string
	trustedProxies []netip.Prefix
}

func newExposure(cfg Config) (e exposure, err error) {
	if e.basePath, err = parseBasePath(cfg.BasePath); err != nil {
		return e, err
	}
	if cfg.PublicURL != "" {
		if e.publicURL, err = parseSite(cfg.PublicURL); err != nil {
			return e, fmt.Errorf("--public-url: %w", err)
		}
		if e.publicURL.Path == "" {
			e.publicURL.Path = e.basePath
		}
		e.origins = append(e.origins, originOf(e.publicURL))
		e.hosts = append(e.hosts, hostName(e.publicURL.Host))
	}
	for _, host := range cfg.AllowHosts {
		if host == "" || strings.ContainsAny(host, "/*") {
			return e, fmt.Errorf("--allow-host: %q is not a host name, such as box.example.com", host)
		}
		e.hosts = append(e.hosts, hostName(host))
	}
	for _, text := range cfg.AllowOrigins {
		origin, err := parseOrigin(text)
		if err != nil {
			return e, fmt.Errorf("--allow-origin: %w", err)
		}
		e.origins = append(e.origins, origin)
	}
	for _, text := range cfg.TrustedProxies {
		network, err := admission.ParseNetwork(text)
		if err != nil {
			return e, fmt.Errorf("--trusted-proxy: %w", err)
		}
		e.trustedProxies = append(e.trustedProxies, network)
	}
	if cfg.ProxyURL != "" {
		if err := e.setProxyURL(cfg.ProxyURL); err != nil {
			return e, fmt.Errorf("--proxy-url: %w", err)
		}
	}
	if cfg.NoAuth && !e.private() {
		return e, errors.New("--no-auth is for loopback only, so it cannot go with --trusted-proxy, or with a --public-url or --proxy-url elsewhere")
	}
	return e, nil
}

func (e *exposure) setProxyURL(text string) (err error) {
	if e.proxyURL, err = parseSite(text); err != nil {
		return err
	}
	if e.proxyURL.Path != "" {
		return fmt.Errorf("%q has a path; proxied apps need a whole origin", text)
	}
	if e.allowsOrigin(originOf(e.proxyURL)) {
		return fmt.Errorf("%q may use the workspace, so a proxied page could drive terminals; give another host name or port", text)
	}
	return nil
}

// private reports whether nothing in the configuration leads in from another machine.
func (e *exposure) private() bool {
	local := func(u *url.URL) bool { return u == nil || isLoopbackName(hostName(u.Host)) }
	return len(e.trustedProxies) == 0 && local(e.publicURL) && local(e.proxyURL)
}

func parseBasePath(text string) (string, error) {
	base := "/" + strings.Trim(text, "/")
	if base != path.Clean(base) || base != (&url.URL{Path: base}).EscapedPath() {
		return "", fmt.Errorf("--base-path: %q is not a plain path, such as /terminals", text)
	}
	return strings.TrimSuffix(base, "/"), nil
}

// parseSite reads an http or https address, and spells its host as a browser would.
func parseSite(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" ||
		strings.Contains(u.Host, "*") || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("%q is not a web address, such as https://example.com", text)
	}
	return &url.URL{Scheme: u.Scheme, Host: canonicalHost(u.Scheme, u.Host), Path: strings.TrimRight(u.Path, "/")}, nil
}

func parseOrigin(text string) (string, error) {
	if text == "null" || text == "file://" { // what browsers send for a page opened from a file
		return text, nil
	}
	u, err := parseSite(text)
	if err != nil {
		return "", err
	}
	if u.Path != "" {
		return "", fmt.Errorf("%q has a path; the origin is %s", text, originOf(u))
	}
	return originOf(u), nil
}

func originOf(u *url.URL) string { return u.Scheme + "://" + u.Host }

// canonicalHost is a host and port in lower case, without the scheme's default port.
func canonicalHost(scheme, host string) string {
	defaultPort := ":80"
	if scheme == "https" {
		defaultPort = ":443"
	}
	return strings.TrimSuffix(strings.ToLower(host), defaultPort)
}

// hostName drops the port, brackets and final dot from a Host header.
func hostName(host string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
}

func isLoopbackName(name string) bool {
	if addr, err := netip.ParseAddr(name); err == nil {
		return addr.IsLoopback()
	}
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}
