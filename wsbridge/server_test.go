package wsbridge

import (
	"crypto/tls"
	"log/slog"
	"net"
	"strings"
	"testing"
)

// closedListener claims an address, and accepts nothing.
type closedListener string

func (l closedListener) Addr() net.Addr          { return &net.TCPAddr{IP: net.ParseIP(string(l))} }
func (closedListener) Accept() (net.Conn, error) { return nil, net.ErrClosed }
func (closedListener) Close() error              { return nil }

func TestNoAuthIsForLoopbackOnly(t *testing.T) {
	for _, tc := range []struct{ main, proxy closedListener }{{"0.0.0.0", "::1"}, {"192.0.2.1", "::1"}, {"127.0.0.1", "::"}} {
		s := &Server{noAuth: true, proxyListener: tc.proxy}
		if err := s.Serve(t.Context(), tc.main); err == nil || !strings.Contains(err.Error(), "loopback only") {
			t.Errorf("%+v: %v", tc, err)
		}
	}
}

func TestPlainHTTPBeyondLoopbackDrawsAWarning(t *testing.T) {
	for _, tc := range []struct {
		address closedListener
		tls     *tls.Config
		warned  bool
	}{{"0.0.0.0", nil, true}, {"0.0.0.0", &tls.Config{}, false}, {"127.0.0.1", nil, false}} {
		var log strings.Builder
		s := &Server{log: slog.New(slog.NewTextHandler(&log, nil)), tls: tc.tls}
		if err := s.serveOn(t.Context(), tc.address, site{}); err == nil || strings.Contains(log.String(), "plain HTTP") != tc.warned {
			t.Errorf("%+v: error %v, log %q", tc, err, &log)
		}
	}
}
