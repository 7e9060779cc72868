package wsbridge

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
)

// Each host's apps have an origin of their own, so that a page from one cannot use the ports of another, or of the hub.
// With ProxyURL that is the host's name before the proxy's. Otherwise it is a port beside the proxy's.

// maxAppOrigins bounds those ports.
const maxAppOrigins = 256

// hostNamedBy returns the host whose name comes before ProxyURL's in the one that r used, or "".
func (s *Server) hostNamedBy(r *request) string {
	if s.proxyURL == nil || slices.Contains(s.hosts, hostName(r.host)) {
		return ""
	}
	if host, below := strings.CutSuffix(hostName(r.host), "."+hostName(s.proxyURL.Host)); below {
		return host
	}
	return ""
}

// originOfHost is proxyOrigin for r's host.
func (s *Server) originOfHost(r *request) (string, error) {
	if s.proxyURL != nil {
		return strings.Replace(originOf(s.proxyURL), "://", "://"+r.appHost+".", 1), nil
	}
	port, err := s.appOrigins.portOf(r.appHost, addrPort(s.proxyListener.Addr()).Addr(), func(host string) bool {
		_, known := s.service.Roster.Host(host) // Others may use one that this caller cannot see.
		return known
	})
	return s.originAt(r.sameHostAt(port)), err
}

// appOrigins are the listeners that have been opened for hosts' apps.
type appOrigins struct {
	serve   func(l net.Listener, host string)
	serving sync.WaitGroup

	mu     sync.Mutex
	byHost map[string]net.Listener
	closed bool
}

// portOf opens one at address if need be. To make room, it closes those of hosts that are no longer known.
func (o *appOrigins) portOf(host string, address netip.Addr, known func(host string) bool) (uint16, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if l := o.byHost[host]; l != nil {
		return addrPort(l.Addr()).Port(), nil
	}
	for other, l := range o.byHost {
		if len(o.byHost) >= maxAppOrigins && !known(other) {
			l.Close()
			delete(o.byHost, other)
		}
	}
	if len(o.byHost) >= maxAppOrigins || o.closed {
		return 0, fmt.Errorf("the apps of %d hosts have a port each already; --proxy-url serves any number", maxAppOrigins)
	}
	l, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(address, 0)))
	if err != nil {
		return 0, err
	}
	if o.byHost == nil {
		o.byHost = map[string]net.Listener{}
	}
	o.byHost[host] = l
	o.serving.Go(func() { o.serve(l, host) })
	return addrPort(l.Addr()).Port(), nil
}

// close is for when serving has been told to stop.
func (o *appOrigins) close() {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	o.serving.Wait()
}
