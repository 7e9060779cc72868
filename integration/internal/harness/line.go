package harness

import (
	"net"
	"sync"
	"testing"
)

// A Way is a set of directions on a Line.
type Way int

// The ways. Up is from whoever has dialled.
const (
	Up Way = 1 << iota
	Down
)

// A Line relays connections to an address, and can be made to fail. Any goroutine may call its methods.
type Line struct {
	URL string // of its near end, as a web address

	target  string
	workers sync.WaitGroup

	mu      sync.Mutex
	changed sync.Cond
	calls   map[*lineCall]bool
	cut     bool
	blocked Way
}

// A lineCall is one connection on a Line.
type lineCall struct {
	near, far net.Conn
	forgotten bool
}

// NewLine relays what listener accepts to target, which is a host and port, until the test ends.
func NewLine(t testing.TB, listener net.Listener, target string) *Line {
	l := &Line{URL: "http://" + listener.Addr().String(), target: target, calls: map[*lineCall]bool{}}
	l.changed.L = &l.mu
	l.workers.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			l.workers.Go(func() { l.relay(near) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		l.Cut()
		l.workers.Wait()
	})
	return l
}

// Cut ends every connection, with whatever it has not delivered, and refuses new ones until Restore.
func (l *Line) Cut() {
	l.change(func() {
		l.cut = true
		for call := range l.calls {
			l.endLocked(call)
		}
	})
}

// Block lets nothing go one way or both until Restore, not even the end of a connection.
func (l *Line) Block(ways Way) { l.change(func() { l.blocked = ways }) }

// Forget blocks the present connections for good, as a NAT does that has lost their entries.
func (l *Line) Forget() {
	l.change(func() {
		for call := range l.calls {
			call.forgotten = true
		}
	})
}

// Restore undoes Cut and Block.
func (l *Line) Restore() { l.change(func() { l.cut, l.blocked = false, 0 }) }

func (l *Line) change(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
	l.changed.Broadcast()
}

func (l *Line) endLocked(call *lineCall) {
	delete(l.calls, call)
	call.near.Close()
	call.far.Close()
}

func (l *Line) relay(near net.Conn) {
	far, err := net.Dial("tcp", l.target)
	if err != nil {
		near.Close()
		return
	}
	call := &lineCall{near: near, far: far}
	l.change(func() {
		if l.calls[call] = true; l.cut {
			l.endLocked(call)
		}
	})
	l.workers.Go(func() { l.carry(call, Down, near, far) })
	l.carry(call, Up, far, near)
}

func (l *Line) carry(call *lineCall, way Way, to, from net.Conn) {
	defer l.change(func() { l.endLocked(call) })
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if !l.awaitPassage(call, way) || err != nil {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (l *Line) awaitPassage(call *lineCall, way Way) (open bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.calls[call] && (call.forgotten || l.blocked&way != 0) {
		l.changed.Wait()
	}
	return l.calls[call]
}
