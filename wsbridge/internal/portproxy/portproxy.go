// Package portproxy forwards HTTP requests and WebSockets to ports on loopback.
//
// An app sees every request as if it had been made to localhost:PORT, so that
// its own Host and Origin checks pass. The caller must make those checks for it.
package portproxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	dialTimeout  = 10 * time.Second
	idleTimeout  = 30 * time.Second
	maxIdleConns = 64
)

// A Target is the app that a path names.
type Target struct {
	Port   uint16
	Prefix string // /proxy/PORT or /absproxy/PORT
	strip  bool   // whether the app is given its paths without Prefix
	via    http.RoundTripper
}

// Through returns the same app on another machine, whose own proxy is reached by way of transport.
func (t Target) Through(transport http.RoundTripper) Target {
	t.strip, t.via = false, transport
	return t
}

// ParseTarget reads a path of the form /proxy/PORT/... or /absproxy/PORT/...
func ParseTarget(u *url.URL) (Target, error) {
	form, rest, _ := strings.Cut(strings.TrimPrefix(u.EscapedPath(), "/"), "/")
	if form != "proxy" && form != "absproxy" {
		return Target{}, errors.New("only /proxy/PORT/ and /absproxy/PORT/ are served here; " +
			"an app that asks for absolute paths needs /absproxy/PORT/ as its base")
	}
	digits, _, _ := strings.Cut(rest, "/")
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || digits[0] == '0' {
		return Target{}, fmt.Errorf("/%s/ must be followed by a port, from 1 to 65535", form)
	}
	return Target{Port: uint16(port), Prefix: "/" + form + "/" + digits, strip: form == "proxy"}, nil
}

func (t Target) host() string { return "localhost:" + strconv.Itoa(int(t.Port)) }

// Proxy forwards requests. It is safe for concurrent use.
type Proxy struct {
	cookiePrefix string
	transport    *http.Transport
}

// New returns a proxy through which no cookie whose name has the prefix passes, either way.
func New(cookiePrefix string) *Proxy {
	return &Proxy{cookiePrefix: cookiePrefix, transport: &http.Transport{
		DialContext:         dialLoopback,
		DisableCompression:  true, // that is between the client and the app
		IdleConnTimeout:     idleTimeout,
		MaxIdleConns:        maxIdleConns,
		MaxIdleConnsPerHost: maxIdleConns,
	}}
}

// Close drops the idle connections to apps.
func (p *Proxy) Close() { p.transport.CloseIdleConnections() }

// dialLoopback tries both families, since Node binds "localhost" to ::1 alone. It asks no resolver.
func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	_, port, _ := net.SplitHostPort(address)
	dialer := net.Dialer{Timeout: dialTimeout}
	conn, err := dialer.DialContext(ctx, network, net.JoinHostPort("127.0.0.1", port))
	if err == nil {
		return conn, nil
	}
	if conn, err6 := dialer.DialContext(ctx, network, net.JoinHostPort("::1", port)); err6 == nil {
		return conn, nil
	}
	return nil, err
}

// Forward answers r, which client sent, with the target's reply. Headers that are
// set on w already take the place of the app's. The app's redirects to itself
// are led to its prefix under root, the path at which the client sees the proxy.
func (p *Proxy) Forward(w http.ResponseWriter, r *http.Request, target Target, client netip.Addr, root string) {
	ours := maps.Clone(w.Header())
	clear(w.Header())
	proxy := httputil.ReverseProxy{
		Transport:     cmp.Or[http.RoundTripper](target.via, p.transport),
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0), // an app that hangs up is not our news
		Rewrite: func(pr *httputil.ProxyRequest) {
			p.rewriteRequest(pr, target)
			pr.Out.Header.Set("X-Forwarded-For", client.String())
		},
		ModifyResponse: func(reply *http.Response) error {
			if reply.StatusCode < http.StatusContinue { // net/http reads such a status, and panics at writing it.
				return fmt.Errorf("%d is no status", reply.StatusCode)
			}
			p.rewriteReply(reply.Header, target, root)
			maps.Copy(reply.Header, ours)
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, fmt.Sprintf("no HTTP server answered on port %d: %v", target.Port, err), http.StatusBadGateway)
		},
	}
	ServeDuplex(proxy, w, r)
}

// ServeDuplex has proxy, which has a ModifyResponse, serve r and pass on the answer while it is still reading the request.
// Otherwise net/http closes the request's body at the first byte of the answer, and the proxy's next read of that cuts the answer short.
func ServeDuplex(proxy httputil.ReverseProxy, w http.ResponseWriter, r *http.Request) {
	duplex, modify := false, proxy.ModifyResponse
	proxy.ModifyResponse = func(reply *http.Response) error {
		err := modify(reply)
		duplex = err == nil && http.NewResponseController(w).EnableFullDuplex() == nil
		return err
	}
	proxy.ServeHTTP(w, r)
	if duplex {
		_ = r.Body.Close() // left unread, it would make net/http panic at the connection's next request
	}
}

func (p *Proxy) rewriteRequest(pr *httputil.ProxyRequest, target Target) {
	out := pr.Out
	out.URL.Scheme, out.URL.Host, out.Host = "http", target.host(), ""
	out.URL.RawQuery = pr.In.URL.RawQuery // as sent, even where Go would not parse it
	if target.strip {
		out.URL.Path = strings.TrimPrefix(out.URL.Path, target.Prefix)
		out.URL.RawPath = strings.TrimPrefix(out.URL.RawPath, target.Prefix)
		out.Header.Set("X-Forwarded-Prefix", target.Prefix)
	}
	if out.Header.Get("Origin") != "" {
		out.Header.Set("Origin", "http://"+target.host())
	}
	if target.via != nil && strings.Contains(out.Header.Get("Referer"), "?") { // Its query may hold a token, which is not for another machine.
		page, _, _ := strings.Cut(out.Header.Get("Referer"), "?")
		out.Header.Set("Referer", page)
	}
	// Request.Cookies would drop the app's cookies that Go finds malformed.
	cookies := strings.Split(strings.Join(out.Header.Values("Cookie"), "; "), ";")
	out.Header.Del("Cookie")
	if kept := strings.TrimSpace(strings.Join(slices.DeleteFunc(cookies, p.isOurCookie), ";")); kept != "" {
		out.Header.Set("Cookie", kept)
	}
}

func (p *Proxy) isOurCookie(pair string) bool {
	// A browser sends the nameless cookie "=a=b" back as "a=b".
	return strings.HasPrefix(strings.TrimLeft(pair, "= \t"), p.cookiePrefix)
}

func (p *Proxy) rewriteReply(h http.Header, target Target, root string) {
	h["Set-Cookie"] = slices.DeleteFunc(h["Set-Cookie"], p.isOurCookie)
	// These would act beyond the app's own path: on other apps, or on every port of this host.
	for _, name := range []string{"Service-Worker-Allowed", "Clear-Site-Data", "Strict-Transport-Security", "Alt-Svc"} {
		h.Del(name)
	}
	if location := h.Get("Location"); location != "" {
		h.Set("Location", target.relocate(location, root))
	}
}

// relocate keeps an app's redirect to itself within the proxy.
func (t Target) relocate(location, root string) string {
	u, err := url.Parse(location)
	if err != nil {
		return location
	}
	own := u.Host == t.host() || u.Host == strings.Replace(t.host(), "localhost", "127.0.0.1", 1)
	if !own && (u.Host != "" || !strings.HasPrefix(u.Path, "/")) {
		return location // elsewhere, or relative already
	}
	u.Scheme, u.Host = "", ""
	if inside := strings.HasPrefix(u.Path+"/", t.Prefix+"/"); t.strip && !inside {
		return root + t.Prefix + u.String()
	}
	return root + u.String()
}
