package wsbridge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/sys/websock"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/mux"
	"github.com/panemux/panemux/wsbridge/internal/aio"
)

// A Route is something that the door answers, with the permission that it needs.
type Route struct {
	// Pattern is in the syntax of [http.ServeMux], below any base path.
	Pattern string
	// Action is what the caller must be allowed. It is empty for a route that needs no credential.
	Action keys.Action
	// OnSession means that Action is checked against the session that the request names.
	OnSession bool

	serve handler
}

type handler func(*Server, http.ResponseWriter, *request)

// Routes lists every route of the door.
func Routes() []Route {
	const open, onSession = "", true
	return []Route{
		{"GET /{$}", open, false, (*Server).servePage},
		{"GET /s/{id}", open, false, (*Server).servePage},
		{"GET /s/{host}/{id}", open, false, (*Server).servePage},
		{"GET /app/{file...}", open, false, (*Server).servePage},
		{"GET /service-worker.js", open, false, (*Server).servePage},
		{"GET /terminal", open, false, (*Server).leadToWorkspace},
		{"GET /healthz", open, false, (*Server).serveHealth},
		{"GET /readyz", open, false, (*Server).serveReadiness},
		{"POST /login", open, false, (*Server).logIn},
		{"POST /logout", open, false, (*Server).logOut},
		{"GET /login-options", open, false, (*Server).offerLogins},
		{"GET " + beginPath, open, false, withProvider((*Server).beginLogin)},
		{"GET " + callbackPath, open, false, withProvider((*Server).finishLogin)},

		{"GET /login", keys.View, false, (*Server).confirmLogin},
		{"POST /tickets", keys.View, false, (*Server).issueTicket},
		{"GET /v1/mux", keys.View, false, (*Server).serveMux}, // each verb then makes its own check
		{"POST /mcp", keys.View, false, withoutCookie((*Server).serveMCP)},
		{"GET /v1/logs/{id}", keys.View, onSession, (*Server).serveLog},
		{"GET /metrics", keys.Metrics, false, (*Server).serveMetrics},
		{"/proxy/", keys.Proxy, false, (*Server).proxyOrLead},
		{"/absproxy/", keys.Proxy, false, (*Server).proxyOrLead},
		{"GET " + link.Route, keys.Join, false, (*Server).serveJoin},
		{"/hosts/{host}/", keys.View, false, (*Server).serveHost}, // the host then makes its own check
		{"/hosts/{host}/proxy/", keys.Proxy, false, (*Server).proxyOrLead},
		{"/hosts/{host}/absproxy/", keys.Proxy, false, (*Server).proxyOrLead},

		// Where one of these makes a session, it needs keys.Create as well.
		{"GET /v1/shell/ws", keys.View, onSession, viaAIO((*aio.API).Terminal)},
		{"POST /v1/shell/exec", keys.Type, onSession, viaAIO((*aio.API).Exec)},
		{"POST /v1/shell/view", keys.View, onSession, viaAIO((*aio.API).View)},
		{"POST /v1/shell/wait", keys.View, onSession, viaAIO((*aio.API).Wait)},
		{"POST /v1/shell/write", keys.Type, onSession, viaAIO((*aio.API).Type)},
		{"POST /v1/shell/kill", keys.Manage, onSession, viaAIO((*aio.API).Kill)},
		{"POST /v1/shell/sessions/create", keys.Create, false, viaAIO((*aio.API).CreateSession)},
		{"POST /v1/shell/sessions/update", keys.Manage, onSession, viaAIO((*aio.API).UpdateSession)},
		{"GET /v1/shell/sessions", keys.View, false, viaAIO((*aio.API).ListSessions)},
		{"GET /v1/shell/sessions/stats", keys.View, false, viaAIO((*aio.API).SessionStats)},
		{"GET /v1/shell/terminal-url", keys.Create, false, notThroughHub(withoutCookie(viaAIO((*aio.API).TerminalURL)))},
		{"DELETE /v1/shell/sessions", keys.Manage, false, viaAIO((*aio.API).CloseSessions)},
		{"DELETE /v1/shell/sessions/{id}", keys.Manage, onSession, viaAIO((*aio.API).CloseSession)},

		{"POST /v1/file/read", keys.Files, false, viaAIO((*aio.API).ReadFile)},
		{"POST /v1/file/write", keys.Files, false, viaAIO((*aio.API).WriteFile)},
		{"POST /v1/file/replace", keys.Files, false, viaAIO((*aio.API).ReplaceInFile)},
		{"POST /v1/file/search", keys.Files, false, viaAIO((*aio.API).SearchFile)},
		{"POST /v1/file/find", keys.Files, false, viaAIO((*aio.API).FindFiles)},
		{"POST /v1/file/list", keys.Files, false, viaAIO((*aio.API).ListFiles)},
		{"POST /v1/file/upload", keys.Files, false, viaAIO((*aio.API).Upload)},
		{"GET /v1/file/download", keys.Files, false, viaAIO((*aio.API).Download)},
		{"GET /v1/sandbox", keys.Files, false, viaAIO((*aio.API).Describe)},
	}
}

type requestKey struct{}

func (s *Server) newRouter() *http.ServeMux {
	router := http.NewServeMux()
	for _, route := range Routes() {
		router.HandleFunc(route.Pattern, func(w http.ResponseWriter, raw *http.Request) {
			r := raw.Context().Value(requestKey{}).(*request)
			r.Request, r.route = raw, route
			if route.Action == "" && r.conn.vouched != nil && route.Pattern != "GET /healthz" {
				aio.Refuse(w, http.StatusNotFound, "the page and its login are the hub's own")
			} else if route.Action == "" {
				route.serve(s, w, r)
			} else if refused := s.identify(r); refused != nil {
				s.refuse(w, r, refused)
			} else {
				s.admit(w, r)
			}
		})
	}
	return router
}

// serveWorkspaceOrigin answers a request to the main listener.
func (s *Server) serveWorkspaceOrigin(w http.ResponseWriter, r *request) {
	keepInert(w.Header())
	if p := r.URL.Path; p == "/readyz" || p == "/healthz" && r.host == "" { // A balancer's probe names what it likes, or nothing.
		s.dispatch(w, r)
		return
	}
	for _, check := range []func(*request) *refusal{s.checkHost, s.checkOrigin} {
		if refused := check(r); refused != nil {
			s.refuse(w, r, refused)
			return
		}
	}
	if shareWithOrigin(w, r) {
		return
	}
	switch p := r.URL.EscapedPath(); {
	case strings.HasPrefix(p, s.basePath+"/"):
		r.URL.Path = strings.TrimPrefix(r.URL.Path, s.basePath)
		r.URL.RawPath = strings.TrimPrefix(r.URL.RawPath, s.basePath)
		s.dispatch(w, r)
	case p == "/healthz": // for probes that know nothing of the prefix
		s.dispatch(w, r)
	case p == s.basePath:
		redirect(w, "./"+path.Base(p)+"/", r.URL.RawQuery)
	default:
		aio.Refuse(w, http.StatusNotFound, fmt.Sprintf("panemux is served under %s/", s.basePath))
	}
}

// appPath matches the start of a proxied app's path.
var appPath = regexp.MustCompile(`^(/hosts/[a-z0-9-]+)?/(abs)?proxy(/|$)`)

// dispatch finds the route. It never lets the router answer a path that it would
// tidy, since its redirects are absolute and would leave the prefix.
func (s *Server) dispatch(w http.ResponseWriter, r *request) {
	raw := r.WithContext(context.WithValue(r.Context(), requestKey{}, r))
	p := raw.URL.EscapedPath()
	if start := appPath.FindString(p); start != "" {
		// The rest of the path is the app's own, tidy or not.
		route, _ := s.routes.Handler(&http.Request{URL: &url.URL{Path: strings.TrimSuffix(start, "/") + "/"}})
		route.ServeHTTP(w, raw)
		return
	}
	tidy := p == path.Clean(p) && p != "/app" && path.Dir(p) != "/hosts"
	if _, pattern := s.routes.Handler(raw); tidy && pattern != "" {
		s.routes.ServeHTTP(w, raw)
		return
	}
	if allowed := methodsFor(p); len(allowed) > 0 {
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		aio.Refuse(w, http.StatusMethodNotAllowed, fmt.Sprintf("%s takes %s", p, strings.Join(allowed, " or ")))
		return
	}
	aio.Refuse(w, http.StatusNotFound,
		fmt.Sprintf("panemux does not serve %s; of AIO Sandbox's API it has /v1/sandbox and the core of /v1/shell and /v1/file", p))
}

func methodsFor(p string) (methods []string) {
	for _, route := range Routes() {
		if method, routePath, _ := strings.Cut(route.Pattern, " "); routePath == p {
			methods = append(methods, method)
		}
	}
	return methods
}

func (s *Server) servePage(w http.ResponseWriter, r *request) {
	// The workspace is the one thing here that is meant to be rendered.
	w.Header().Del("Content-Security-Policy")
	w.Header().Del("Cache-Control")
	s.page.ServeHTTP(w, r.Request)
}

// leadToWorkspace answers AIO Sandbox's address for a terminal.
func (*Server) leadToWorkspace(w http.ResponseWriter, r *request) {
	query, location := r.URL.Query(), "./"
	if id := query.Get("session_id"); id != "" {
		location += "s/" + url.PathEscape(id)
	}
	query.Del("session_id")
	redirect(w, location, query.Encode())
}

func (*Server) serveHealth(w http.ResponseWriter, _ *request) {
	_, _ = io.WriteString(w, "ok\n")
}

// serveReadiness is for a balancer. Anyone may ask, so the cause is left to the log.
func (s *Server) serveReadiness(w http.ResponseWriter, r *request) {
	if l := s.service.Ledger; l != nil && l.Ready() != nil {
		http.Error(w, "not ready: this hub is without NATS", http.StatusServiceUnavailable)
		return
	}
	s.serveHealth(w, r)
}

func (s *Server) serveMux(w http.ResponseWriter, r *request) {
	conn, err := websock.Upgrade(w, r.Request)
	if err != nil {
		return
	}
	defer conn.Close()
	door := mux.Door{Runner: s.runner, Caller: r.caller}
	if err := door.Serve(r.Context(), mux.WebSocket(conn)); err != nil {
		s.log.Info("a mux connection ended", "remote", r.caller.Remote, "error", err)
	}
}

func viaAIO(endpoint aio.Endpoint) handler {
	return func(s *Server, w http.ResponseWriter, r *request) {
		call := &aio.Call{Writer: w, Request: r.Request, Caller: r.caller, SiteURL: s.siteURL(r)}
		if err := s.aio.Serve(endpoint, call); errors.Is(err, keys.ErrDenied) {
			s.metrics.refused("permission")
		}
	}
}

// notThroughHub guards a route that answers with an address, which a host does not know for its hub.
func notThroughHub(next handler) handler {
	return func(s *Server, w http.ResponseWriter, r *request) {
		if r.conn.vouched != nil {
			aio.Refuse(w, http.StatusForbidden, "a host has no page; create a session, and open /s/HOST/ID on the hub")
			return
		}
		next(s, w, r)
	}
}

// withoutCookie guards a GET that changes something. Over plain HTTP beyond
// localhost, a browser gives no sign that a foreign page's <img> asked for it.
func withoutCookie(next handler) handler {
	return func(s *Server, w http.ResponseWriter, r *request) {
		if r.credential.place == inCookie {
			s.refuse(w, r, &refusal{http.StatusForbidden, "origin", "this route takes a token, not the login cookie"})
			return
		}
		next(s, w, r)
	}
}
