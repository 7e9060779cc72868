package wsbridge

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/wsbridge/internal/portproxy"
)

// A proxied app's page must never run on the workspace's origin, where it could
// drive terminals. So a browser is led to a second origin, which serves nothing
// but proxied apps and takes a cookie that is good for nothing else.

// entryPath, on the proxy's origin, swaps an entrySeal for that cookie.
const entryPath = "/enter"

// proxyOrigin is where the request's sender reaches proxied apps; empty if nowhere.
func (s *Server) proxyOrigin(r *request) string {
	switch {
	case s.proxyURL != nil:
		return originOf(s.proxyURL)
	case s.proxyListener != nil && s.publicURL == nil:
		return s.originAt(r.sameHostAt(addrPort(s.proxyListener.Addr()).Port()))
	default:
		return ""
	}
}

// sameHostAt is another port of the host, under the name that r used.
func (r *request) sameHostAt(port uint16) string {
	return net.JoinHostPort(hostName(r.host), strconv.Itoa(int(port)))
}

// proxyOrLead answers for a proxied app on the workspace's origin: a program gets
// the app's reply, and a browser is led to the proxy's origin.
func (s *Server) proxyOrLead(w http.ResponseWriter, r *request) {
	root, origin := s.sitePath(), s.proxyOrigin(r)
	if strings.HasPrefix(r.URL.Path, hostsPath) {
		if r.appHost = s.enterHost(w, r); r.appHost == "" {
			return
		}
		root += hostsPath + r.appHost
	}
	if !r.navigates() && r.credential.place != inCookie || r.conn.vouched != nil {
		s.forward(w, r, root) // under keepInert's headers, should it be a browser after all
		return
	}
	if origin != "" && r.appHost != "" {
		var err error
		if origin, err = s.originOfHost(r); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
	}
	if origin == "" {
		http.Error(w, "a browser needs a separate origin for proxied apps: start the server with --proxy-url", http.StatusNotImplemented)
		return
	}
	s.stripCredentials(r)
	w.Header().Set("Referrer-Policy", "no-referrer")
	if s.noAuth || r.credential.place == inTicket {
		redirect(w, origin+r.URL.EscapedPath(), r.URL.RawQuery)
		return
	}
	entry := url.Values{"pass": {s.sealer.wrap(entrySeal, r.credential.login())}, "to": {r.URL.RequestURI()}}
	redirect(w, origin+entryPath, entry.Encode())
}

// serveProxyOrigin answers a request to the proxy's origin.
func (s *Server) serveProxyOrigin(w http.ResponseWriter, r *request) {
	if refused := s.checkProxyRequest(r); refused != nil {
		s.refuse(w, r, refused)
		return
	}
	if r.URL.Path == entryPath {
		s.enter(w, r)
		return
	}
	if _, err := portproxy.ParseTarget(r.URL); err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	// The cookie comes first, since apps have tokens of their own, as Vite's ?token= is.
	r.route = Route{Pattern: "/proxy/", Action: keys.Proxy, serve: (*Server).serveApp}
	refused := s.logInWith(r, append(s.cookies(r, proxySeal), r.offered()...))
	switch {
	case r.followsLink() && !s.noAuth && r.credential.place != inCookie:
		redirect(w, s.workspaceFor(r)+r.URL.EscapedPath(), r.URL.RawQuery) // and back, with an entry
	case refused != nil:
		s.refuse(w, r, refused)
	default:
		s.admit(w, r)
	}
}

// workspaceFor is where the workspace's origin has the apps that r is for.
func (s *Server) workspaceFor(r *request) string {
	workspace := strings.TrimSuffix(s.URL(r.sameHostAt(s.port)), "/")
	if r.appHost == "" {
		return workspace
	}
	if s.hostNamedBy(r) != "" {
		workspace = strings.TrimSuffix(s.URL(net.JoinHostPort(hostName(s.proxyURL.Host), strconv.Itoa(int(s.port)))), "/")
	}
	return workspace + hostsPath + r.appHost
}

// checkProxyRequest lets other sites link to a proxied app, and do nothing more.
func (s *Server) checkProxyRequest(r *request) *refusal {
	if s.proxyURL == nil || hostName(r.host) != hostName(s.proxyURL.Host) && s.hostNamedBy(r) == "" {
		if refused := s.checkHost(r); refused != nil {
			return refused
		}
	}
	if r.Header.Get("Sec-Fetch-Site") == "same-origin" {
		return nil // even with the Origin "null", which a form sends under Referrer-Policy: no-referrer
	}
	allowed := func(origin string) bool {
		return r.appHost == "" && origin == s.proxyOrigin(r) || s.allowsOrigin(origin)
	}
	if origin := r.Header.Get("Origin"); origin != "" && !r.isOwn(origin) && !allowed(origin) {
		return &refusal{http.StatusForbidden, "origin", fmt.Sprintf("pages from %q may not use proxied apps", origin)}
	}
	if r.followsLink() {
		return nil
	}
	return checkSender(r, allowed)
}

func (s *Server) enter(w http.ResponseWriter, r *request) {
	query := r.URL.Query()
	entry, ok := s.sealer.unwrap(entrySeal, query.Get("pass"))
	to := query.Get("to")
	if !ok || (!strings.HasPrefix(to, "/proxy") && !strings.HasPrefix(to, "/absproxy")) {
		http.Error(w, "this link has expired; open the app from the workspace's address", http.StatusUnauthorized)
		return
	}
	s.sealer.setCookie(w, r, proxySeal, entry)
	redirect(w, to, "")
}

func (s *Server) serveApp(w http.ResponseWriter, r *request) { s.forward(w, r, "") }

// forward passes the request to the app that its path names. root is the path
// at which the client sees this origin.
func (s *Server) forward(w http.ResponseWriter, r *request, root string) {
	target, err := portproxy.ParseTarget(r.URL)
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	if r.appHost == "" && s.ownsPort(target.Port) {
		http.Error(w, fmt.Sprintf("port %d is panemux's own", target.Port), http.StatusForbidden)
		return
	}
	s.stripCredentials(r)
	if r.URL.EscapedPath() == target.Prefix && r.Header.Get("Upgrade") == "" {
		redirect(w, fmt.Sprintf("./%d/", target.Port), r.URL.RawQuery) // or the app's relative links would lose the port
		return
	}
	use := fmt.Sprintf("proxy to port %d", target.Port)
	if r.appHost != "" {
		use, target = use+" on "+r.appHost, target.Through(s.tunnelTo(r, r.appHost))
	}
	if r.conn.proxied != use {
		r.conn.proxied = use
		s.service.Record(r.caller, "forward", "", use)
	}
	s.ports.Forward(w, r.Request, target, r.client, root)
}

func (s *Server) ownsPort(port uint16) bool {
	return port == s.port || int(port) == s.service.Addresses.SSHPort ||
		(s.proxyListener != nil && port == addrPort(s.proxyListener.Addr()).Port())
}

// stripCredentials removes our tokens from the request, and leaves the app's own.
func (s *Server) stripCredentials(r *request) {
	r.Header.Del(inKeyHeader)
	if _, bearer, _ := strings.Cut(r.Header.Get(inBearer), " "); s.isOurs(strings.TrimSpace(bearer)) {
		r.Header.Del(inBearer)
	}
	// Encoding the query afresh would change its order and spelling.
	r.URL.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(r.URL.RawQuery, "&"), func(pair string) bool {
		_, escaped, _ := strings.Cut(pair, "=")
		value, _ := url.QueryUnescape(escaped)
		return s.isOurs(strings.TrimSpace(value))
	}), "&")
}

// isOurs tells our tokens and tickets from an app's, without trying to log in with them.
func (s *Server) isOurs(secret string) bool {
	return strings.HasPrefix(secret, keys.TokenPrefix) ||
		subtle.ConstantTimeCompare([]byte(secret), []byte(s.service.Keys.OwnerToken())) == 1
}
