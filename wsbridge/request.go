package wsbridge

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/service"
)

// request is an HTTP request with what the door has learnt about it.
type request struct {
	*http.Request
	conn *connection

	// As the client sees them, through any trusted proxy.
	client       netip.Addr
	scheme, host string

	// appHost is the host whose proxied apps it is for, if they are not this machine's.
	appHost string

	// Known once the request is routed and has logged in.
	route      Route
	caller     service.Caller
	credential credential
}

func (e *exposure) newRequest(r *http.Request, conn *connection) *request {
	req := &request{Request: r, conn: conn, client: conn.peer, scheme: "http", host: r.Host}
	if r.TLS != nil {
		req.scheme = "https"
	}
	if e.trusts(conn.peer) {
		req.client = e.forwardedFor(r.Header, conn.peer)
		if scheme := firstValue(r.Header, "X-Forwarded-Proto"); scheme == "http" || scheme == "https" {
			req.scheme = scheme
		}
		if host := firstValue(r.Header, "X-Forwarded-Host"); host != "" {
			req.host = host
		}
	}
	req.host = canonicalHost(req.scheme, req.host)
	req.caller = service.Caller{Door: "http", Remote: req.client.String()}
	return req
}

func (e *exposure) trusts(addr netip.Addr) bool {
	return slices.ContainsFunc(e.trustedProxies, func(network netip.Prefix) bool { return network.Contains(addr) })
}

// forwardedFor finds the nearest hop that is not one of our proxies. Whatever
// stands to its left in X-Forwarded-For is that hop's own claim.
func (e *exposure) forwardedFor(header http.Header, client netip.Addr) netip.Addr {
	hops := strings.Split(strings.Join(header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		addr, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil {
			break
		}
		if client = addr.Unmap().WithZone(""); !e.trusts(client) {
			break
		}
	}
	return client
}

// firstValue is the first item of a comma-separated header.
func firstValue(header http.Header, name string) string {
	value, _, _ := strings.Cut(header.Get(name), ",")
	return strings.ToLower(strings.TrimSpace(value))
}

func (r *request) origin() string { return r.scheme + "://" + r.host }

// isOwn reports whether origin is the one that the request was sent to. A reverse
// proxy may have ended TLS without saying so.
func (r *request) isOwn(origin string) bool {
	return origin == r.origin() || origin == "https://"+canonicalHost("https", r.host)
}

// navigates reports whether a browser means to show the response as a page.
func (r *request) navigates() bool {
	// Browsers send Sec-Fetch-* only to localhost and over TLS.
	return r.Header.Get("Sec-Fetch-Mode") == "navigate" || r.Header.Get("Upgrade-Insecure-Requests") == "1"
}

// siteURL is the workspace's address for the request's sender, with no trailing slash.
func (e *exposure) siteURL(r *request) string {
	if e.publicURL != nil {
		return e.publicURL.String()
	}
	return r.origin() + e.basePath
}

// sitePath is the path of that address.
func (e *exposure) sitePath() string {
	if e.publicURL != nil {
		return e.publicURL.EscapedPath()
	}
	return e.basePath
}

// redirect leaves location as it is. http.Redirect would make it absolute, and
// so leave a prefix that a reverse proxy has stripped.
func redirect(w http.ResponseWriter, location, query string) {
	if query != "" {
		location += "?" + query
	}
	w.Header().Set("Location", location)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(http.StatusTemporaryRedirect)
}

// followsLink reports whether the request is a navigation that changes nothing.
func (r *request) followsLink() bool { return r.Method == http.MethodGet && r.navigates() }
