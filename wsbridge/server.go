// Package wsbridge is the HTTP door: the browser workspace and its multiplexed
// WebSocket, AIO Sandbox's API, and the proxy to local ports.
package wsbridge

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/panemux/panemux/internal/mcp"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/wsbridge/internal/aio"
	"github.com/panemux/panemux/wsbridge/internal/portproxy"
	"github.com/panemux/panemux/wsbridge/web"
)

const (
	maxHeaderBytes = 64 << 10
	headerTimeout  = 10 * time.Second // also bounds the TLS handshake
	// strangerTimeout bounds a request, with its reply, unless it logs in.
	strangerTimeout = 60 * time.Second
	// idleTimeout is above nginx's own for upstream connections, so that nginx closes first.
	idleTimeout = 75 * time.Second
	// goodbyeTimeout is how long a request may go on after shutdown or revocation.
	goodbyeTimeout = 700 * time.Millisecond
)

// Server is an HTTP door.
type Server struct {
	exposure
	service       *service.Service
	runner        verbs.Runner
	admitHost     func(http.ResponseWriter, *http.Request, service.Caller)
	log           *slog.Logger
	noAuth        bool
	certificate   *certificate // nil without files
	tls           *tls.Config  // nil without TLS
	proxyListener net.Listener // nil if there is none

	sealer      *sealer
	logouts     logouts
	routes      *http.ServeMux
	page        http.Handler
	aio         *aio.API
	mcp         *mcp.Door
	ports       *portproxy.Proxy
	appOrigins  appOrigins
	joins       joinAllowances
	metrics     *metrics
	connections connections
	noise       *rate.Limiter // of log lines that a stranger can cause

	// Set by Serve before the first request.
	port     uint16
	loopback bool
}

// New checks cfg and returns a door that is ready to serve.
func New(cfg Config) (s *Server, err error) {
	s = &Server{
		service:       cfg.Service.Service,
		runner:        cmp.Or[verbs.Runner](cfg.Runner, cfg.Service),
		admitHost:     cfg.Service.Admit,
		log:           cfg.Service.Log.With("door", "http"),
		noAuth:        cfg.NoAuth,
		proxyListener: cfg.ProxyListener,
		page:          web.Handler(),
		aio:           aio.New(cfg.Service.Service, cfg.SpoolDir),
		ports:         portproxy.New(cookiePrefix),
		noise:         rate.NewLimiter(1, 50),
	}
	if s.exposure, err = newExposure(cfg); err != nil {
		return nil, err
	}
	if s.certificate, err = loadCertificate(cfg.TLSCert, cfg.TLSKey, s.log); err != nil {
		return nil, err
	}
	s.tls = tlsConfig(s.certificate, cfg.TLS)
	if s.sealer, err = newSealer(cfg.Service.Keys.HostKey()); err != nil {
		return nil, fmt.Errorf("cannot make the key for cookies: %w", err)
	}
	if cfg.Ledger != nil {
		s.logouts.share(cfg.Ledger)
	}
	s.metrics = newMetrics(s.service, &s.connections)
	s.mcp = &mcp.Door{Runner: s.runner, Version: s.service.Version}
	s.routes = s.newRouter()
	return s, nil
}

// URL is the workspace's address, ending in a slash: the public one, or else that at host, a name and port.
func (s *Server) URL(host string) string {
	if s.publicURL != nil {
		return s.publicURL.String() + "/"
	}
	return s.originAt(host) + s.basePath + "/"
}

// originAt is the origin of a listener of ours that is reached directly.
func (s *Server) originAt(host string) string {
	scheme := "http"
	if s.tls != nil {
		scheme = "https"
	}
	return scheme + "://" + canonicalHost(scheme, host)
}

// Check reports whether the door may serve on listener, which Serve also insists on.
func (s *Server) Check(listener net.Listener) error {
	for _, l := range s.listeners(listener) {
		if s.noAuth && !onLoopback(l) {
			return fmt.Errorf("--no-auth is for loopback only, and %s is open to the network", l.Addr())
		}
	}
	return nil
}

// Serve answers on listener and on Config.ProxyListener until ctx ends or one of
// them fails. It closes both, and returns when all its goroutines have ended.
// Clients are told ctx's cause. Call it once.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	listeners := s.listeners(listener)
	for _, l := range listeners {
		defer l.Close()
	}
	if err := s.Check(listener); err != nil {
		return err
	}
	s.port, s.loopback = addrPort(listener.Addr()).Port(), onLoopback(listener)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.appOrigins.serve = func(l net.Listener, host string) { _ = s.serveOn(ctx, l, site{apps: true, host: host}) } // Its host can do without.
	errs := make([]error, len(listeners))
	var running sync.WaitGroup
	for i, l := range listeners {
		running.Go(func() {
			defer cancel()
			errs[i] = s.serveOn(ctx, l, site{apps: l == s.proxyListener})
		})
	}
	running.Wait()
	s.appOrigins.close()
	s.connections.drain()
	s.ports.Close()
	return errors.Join(errs...)
}

func (s *Server) listeners(main net.Listener) []net.Listener {
	if s.proxyListener == nil {
		return []net.Listener{main}
	}
	return []net.Listener{main, s.proxyListener}
}

func onLoopback(l net.Listener) bool { return addrPort(l.Addr()).Addr().IsLoopback() }

// A site is what a listener is for: the workspace, or the proxied apps of this machine or of a host.
type site struct {
	apps bool
	host string
}

func (s *Server) serveOn(ctx context.Context, l net.Listener, at site) error {
	server := s.newHTTPServer(ctx, at)
	if s.tls != nil {
		l = tls.NewListener(l, s.tls)
	} else if !onLoopback(l) && at.host == "" {
		s.log.Warn("plain HTTP is open to the network, so tokens and keystrokes can be read on the way; "+
			"use --acme, or --tls-cert and --tls-key, or let only a TLS proxy reach this address", "address", l.Addr().String())
	}
	stop := context.AfterFunc(ctx, func() { _ = l.Close() })
	defer stop()
	defer server.SetKeepAlivesEnabled(false) // closes idle connections now, and the others after their reply
	if err := server.Serve(l); ctx.Err() == nil {
		return err
	}
	return nil
}

type connectionKey struct{}

func (s *Server) newHTTPServer(ctx context.Context, at site) *http.Server {
	return &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.handle(w, r, at) }),
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       strangerTimeout,
		WriteTimeout:      strangerTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(quietHandler{s.log.Handler(), s.noise}, slog.LevelWarn),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			c, evicted := s.connections.add(conn)
			if evicted {
				s.metrics.refused("busy")
			}
			return context.WithValue(ctx, connectionKey{}, c)
		},
		ConnState: func(conn net.Conn, state http.ConnState) {
			switch state {
			case http.StateHijacked: // reported within the handler, which now ends the connection
				s.connections.find(conn).hijacked = true
			case http.StateClosed:
				s.connections.remove(s.connections.find(conn))
			}
		},
	}
}

func (s *Server) handle(w http.ResponseWriter, raw *http.Request, at site) {
	conn := raw.Context().Value(connectionKey{}).(*connection)
	defer func() {
		if conn.hijacked {
			s.connections.remove(conn)
		}
	}()
	r := s.newRequest(raw, conn)
	switch r.appHost = cmp.Or(at.host, s.hostNamedBy(r)); {
	case conn.vouched != nil:
		s.dispatch(w, r)
	case at.apps || r.appHost != "" || s.proxyURL != nil && r.isOwn(originOf(s.proxyURL)):
		s.serveProxyOrigin(w, r)
	default:
		s.serveWorkspaceOrigin(w, r)
	}
}

// quietHandler drops the log lines that come too fast.
type quietHandler struct {
	slog.Handler
	limiter *rate.Limiter
}

func (h quietHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.Handler.Enabled(ctx, level) && h.limiter.Allow()
}
