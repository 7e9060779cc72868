package wsbridge

import (
	"crypto/tls"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/admission"
	"github.com/panemux/panemux/internal/hub/link"
)

const (
	// maxWaiting bounds the connections that are not serving a logged-in request.
	maxWaiting = 1024
	// maxAdmitted bounds those that are. Guests and watchers may take half.
	maxAdmitted = 8192
)

// connection is one client's TCP connection.
type connection struct {
	net.Conn // beneath any TLS, so that closing it never waits for the peer
	peer     netip.Addr
	vouched  *link.Vouched // nil unless it has come through this server's hub

	// HTTP/1.1 serves one request at a time, so these need no lock.
	audited  string // the last identity whose login here was recorded
	proxied  string // the last host and port whose use here was recorded
	tunnel   *tunnel
	hijacked bool
}

// connections counts the door's connections, and keeps strangers from using them up.
type connections struct {
	waiting admission.Lobby[*connection]

	mu       sync.Mutex
	open     map[net.Conn]*connection
	admitted int

	live sync.WaitGroup // one for each in open
}

// add registers a new connection. It reports whether another was closed to make room.
func (cs *connections) add(conn net.Conn) (c *connection, evicted bool) {
	c = &connection{Conn: beneathTLS(conn), peer: addrPort(conn.RemoteAddr()).Addr()}
	if c.vouched, _ = conn.(*link.Vouched); c.vouched != nil {
		c.peer, _ = netip.ParseAddr(c.vouched.Caller.Remote)
	}
	cs.live.Add(1)
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.open == nil {
		cs.open = map[net.Conn]*connection{}
	}
	cs.open[c.Conn] = c
	cs.waiting.Enter(c, c.peer)
	victim, evicted := cs.waiting.Evict(maxWaiting)
	if evicted {
		_ = victim.Close()
	}
	return c, evicted
}

func (cs *connections) find(conn net.Conn) *connection {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.open[beneathTLS(conn)]
}

// remove forgets a connection that has ended.
func (cs *connections) remove(c *connection) {
	c.tunnel.close()
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.waiting.Leave(c)
	delete(cs.open, c.Conn)
	cs.live.Done()
}

// drain waits for every connection to end, and closes those that take too long.
// None may be added meanwhile.
func (cs *connections) drain() {
	impatience := time.AfterFunc(goodbyeTimeout, func() {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		for conn := range cs.open {
			_ = conn.Close()
		}
	})
	defer impatience.Stop()
	cs.live.Wait()
}

// admit marks c as serving a logged-in request until release, if there is room.
func (cs *connections) admit(c *connection, owner bool) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.admitted >= maxAdmitted || (!owner && cs.admitted >= maxAdmitted/2) {
		return false
	}
	cs.admitted++
	cs.waiting.Leave(c)
	return true
}

func (cs *connections) release(c *connection) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.admitted--
	cs.waiting.Enter(c, c.peer)
}

func (cs *connections) counts() (waiting, admitted int) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.waiting.Len(), cs.admitted
}

// addrPort is the zero value for an address that is not TCP's.
func addrPort(addr net.Addr) netip.AddrPort {
	tcp, _ := addr.(*net.TCPAddr)
	ap := tcp.AddrPort()
	return netip.AddrPortFrom(ap.Addr().Unmap().WithZone(""), ap.Port())
}

func beneathTLS(conn net.Conn) net.Conn {
	if secure, ok := conn.(*tls.Conn); ok {
		return secure.NetConn()
	}
	return conn
}
