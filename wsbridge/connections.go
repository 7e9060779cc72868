package wsbridge

import (
	"container/list"
	"crypto/tls"
	"net"
	"net/netip"
	"sync"
	"time"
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

	// HTTP/1.1 serves one request at a time, so these need no lock.
	audited  string // the last identity whose login here was recorded
	proxied  uint16 // the last port whose use here was recorded
	hijacked bool

	place *list.Element // in connections.waiting, or nil; guarded by connections.mu
}

// connections counts the door's connections, and keeps strangers from using them up.
type connections struct {
	mu       sync.Mutex
	open     map[net.Conn]*connection
	waiting  list.List // of *connection, oldest first
	admitted int

	live sync.WaitGroup // one for each in open
}

// add registers a new connection. It reports whether another was closed to make room.
func (cs *connections) add(conn net.Conn) (c *connection, evicted bool) {
	c = &connection{Conn: beneathTLS(conn), peer: addrPort(conn.RemoteAddr()).Addr()}
	cs.live.Add(1)
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.open == nil {
		cs.open = map[net.Conn]*connection{}
	}
	cs.open[c.Conn] = c
	if evicted = cs.waiting.Len() >= maxWaiting; evicted {
		cs.evictLocked()
	}
	c.place = cs.waiting.PushBack(c)
	return c, evicted
}

// evictLocked closes the oldest waiting connection of the address that has the
// most. Refusing the newest instead would let one stranger shut everyone out.
func (cs *connections) evictLocked() {
	var victim *connection
	count := map[netip.Addr]int{}
	for e := cs.waiting.Back(); e != nil; e = e.Prev() {
		c := e.Value.(*connection)
		if count[c.peer]++; victim == nil || count[c.peer] >= count[victim.peer] {
			victim = c
		}
	}
	cs.stopWaitingLocked(victim)
	_ = victim.Close()
}

func (cs *connections) find(conn net.Conn) *connection {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.open[beneathTLS(conn)]
}

// remove forgets a connection that has ended.
func (cs *connections) remove(c *connection) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.stopWaitingLocked(c)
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
	cs.stopWaitingLocked(c)
	return true
}

func (cs *connections) release(c *connection) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.admitted--
	c.place = cs.waiting.PushBack(c)
}

func (cs *connections) stopWaitingLocked(c *connection) {
	if c.place != nil {
		cs.waiting.Remove(c.place)
		c.place = nil
	}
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
