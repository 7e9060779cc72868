//go:build bench

package bench

import (
	"net"
	"sync"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

const (
	relayRate  = 1_000_000 // bytes a second each way: 8 Mbit/s
	relayDelay = 20 * time.Millisecond
	packetSize = 1500
)

// slowLink relays connections to port at 8 Mbit/s and 40 ms, and returns the port to use instead.
func slowLink(t *testing.T, port int) int { return linkWithDelay(t, port, relayDelay) }

// linkWithDelay is slowLink with another delay each way. Its connections share the rate, and each takes a round trip
// to open, as TCP's do. What the link cannot take yet waits in the sender's socket buffer.
func linkWithDelay(t *testing.T, port int, delay time.Duration) int {
	listener, err := net.Listen("tcp", loopback(0))
	harness.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	up, down := &lane{delay: delay}, &lane{delay: delay}
	relay := func(near net.Conn) {
		time.Sleep(2 * delay)
		far, err := net.Dial("tcp", loopback(port))
		if err != nil {
			near.Close()
			return
		}
		go down.carry(near, far)
		up.carry(far, near)
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go relay(near)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// A lane is one direction of a link.
type lane struct {
	delay time.Duration

	mu   sync.Mutex
	free time.Time // when it will have sent all that it has taken
}

// take returns when a packet of this size will arrive.
func (l *lane) take(size int) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.free = time.Now().Add(max(0, time.Until(l.free)) + time.Duration(size)*time.Second/relayRate)
	return l.free.Add(l.delay)
}

func (l *lane) carry(to, from net.Conn) {
	type packet struct {
		data    []byte
		arrival time.Time
	}
	wire := make(chan packet, 64)
	defer close(wire)
	go func() {
		defer to.Close()
		for p := range wire {
			time.Sleep(time.Until(p.arrival))
			_, _ = to.Write(p.data) // The other direction notices a closed connection.
		}
	}()
	for {
		data := make([]byte, packetSize)
		n, err := from.Read(data)
		if err != nil {
			return
		}
		wire <- packet{data[:n], l.take(n)}
	}
}
