package wsbridge

import (
	"context"
	"errors"
	"io"
	"log"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/wsbridge/internal/aio"
	"github.com/panemux/panemux/wsbridge/internal/portproxy"
)

// hostsPath, and a host's name, come before each of that host's own routes.
const hostsPath = "/hosts/"

// What is passed on of a host's answer. Any other header might act on the hub's origin, and any other type might run there.
var (
	harmlessHeaders = []string{
		"Accept-Ranges", "Allow", "Connection", "Content-Disposition", "Content-Encoding", "Content-Length", "Content-Range", "Etag",
		"Last-Modified", "Retry-After", "Sec-Websocket-Accept", "Sec-Websocket-Protocol", "Upgrade",
	}
	harmlessTypes = []string{"application/json", "text/plain", "text/event-stream"}
)

func (s *Server) serveJoin(w http.ResponseWriter, r *request) {
	if s.admitHost == nil {
		http.Error(w, "this server takes no hosts", http.StatusNotImplemented)
		return
	}
	// A token that is not shared has a host of its own name from the start.
	if _, own := s.service.Roster.Host(r.caller.Name); !s.joins.allow(r.caller.Name, !own) {
		s.metrics.refused("throttled")
		http.Error(w, "this token has been used to join too often; wait a moment", http.StatusTooManyRequests)
		return
	}
	s.admitHost(w, r.Request, r.caller)
}

// enterHost takes a host off the start of r's path, and returns its name. If that is "", it has answered.
func (s *Server) enterHost(w http.ResponseWriter, r *request) (name string) {
	name, _, _ = strings.Cut(strings.TrimPrefix(r.URL.EscapedPath(), hostsPath), "/")
	host, err := s.service.Host(r.caller, name)
	switch {
	case errors.Is(err, service.ErrNoHost):
		aio.Refuse(w, http.StatusNotFound, err.Error())
	case err != nil:
		s.refuse(w, r, &refusal{http.StatusForbidden, "permission", err.Error()})
	case !host.Online:
		aio.Refuse(w, http.StatusServiceUnavailable, host.Unreachable().Error())
	default:
		r.URL.Path, r.URL.RawPath = strings.TrimPrefix(r.URL.Path, hostsPath+name), strings.TrimPrefix(r.URL.RawPath, hostsPath+name)
		return name
	}
	return ""
}

// serveHost passes a request to a host's HTTP door.
func (s *Server) serveHost(w http.ResponseWriter, r *request) {
	host := s.enterHost(w, r)
	if host == "" {
		return
	}
	s.service.Record(r.caller, "pass", "", r.Method+" "+r.URL.EscapedPath()+" on "+host)
	s.stripCredentials(r)
	ours := maps.Clone(w.Header())
	clear(w.Header())
	proxy := httputil.ReverseProxy{
		Transport: s.tunnelTo(r, host), FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(pr *httputil.ProxyRequest) {
			pr.Out.URL.Scheme, pr.Out.URL.Host, pr.Out.Host = "http", host, ""
			for _, secret := range []string{inCookie, inBearer, "Referer", "Origin"} {
				pr.Out.Header.Del(secret)
			}
		},
		ModifyResponse: func(reply *http.Response) error { return disarm(reply, ours) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			maps.Copy(w.Header(), ours)
			aio.Refuse(w, http.StatusBadGateway, "host "+host+" has not answered: "+err.Error())
		},
	}
	portproxy.ServeDuplex(proxy, finalOnly{w}, r.Request)
}

// disarm makes a host's answer fit for the hub's origin. A 401 would make the page log out.
func disarm(reply *http.Response, ours http.Header) error {
	if status := reply.StatusCode; status < http.StatusContinue || status == http.StatusUnauthorized || status/100 == 3 && status != http.StatusNotModified {
		return errors.New("its answer is none that a host gives")
	}
	kind, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	maps.DeleteFunc(reply.Header, func(name string, _ []string) bool { return !slices.Contains(harmlessHeaders, name) })
	maps.Copy(reply.Header, ours)
	if reply.Header.Set("Content-Type", "application/octet-stream"); slices.Contains(harmlessTypes, kind) {
		reply.Header.Set("Content-Type", kind+"; charset=utf-8")
	}
	if reply.Trailer = nil; reply.StatusCode != http.StatusSwitchingProtocols {
		reply.Body = withoutTrailers{reply.Body, reply}
	}
	return nil
}

// withoutTrailers drops those that were never announced, which reading a body to its end adds to its reply.
type withoutTrailers struct {
	io.ReadCloser
	reply *http.Response
}

func (b withoutTrailers) Close() error {
	defer func() { b.reply.Trailer = nil }()
	return b.ReadCloser.Close()
}

// finalOnly drops interim answers, whose headers a ReverseProxy passes on unseen.
type finalOnly struct{ http.ResponseWriter }

func (w finalOnly) WriteHeader(status int) {
	if status >= http.StatusOK {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w finalOnly) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// A tunnel carries one connection's requests to a host, for as long as they are one caller's.
type tunnel struct {
	*http.Transport
	host       string
	credential credential
}

func (s *Server) tunnelTo(r *request, host string) *tunnel {
	if t := r.conn.tunnel; t != nil && t.host == host && t.credential == r.credential {
		return t
	}
	r.conn.tunnel.close()
	caller, door := r.caller, service.Tunnel{Door: service.DoorHTTP, Cookie: r.credential.place == inCookie}
	r.conn.tunnel = &tunnel{host: host, credential: r.credential, Transport: &http.Transport{
		DisableCompression: true, MaxResponseHeaderBytes: maxHeaderBytes, IdleConnTimeout: idleTimeout / 2,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, headerTimeout)
			defer cancel()
			return s.service.Tunnel(ctx, caller, host, door)
		},
	}}
	return r.conn.tunnel
}

func (t *tunnel) close() {
	if t != nil {
		t.CloseIdleConnections()
	}
}
