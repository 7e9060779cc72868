//go:build bench

package bench

import (
	"net"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

const (
	relayRate  = 1_000_000 // bytes a second each way: 8 Mbit/s
	relayDelay = 20 * time.Millisecond
	packetSize = 1500
)

// slowLink relays one connection to port, and returns the port to use instead.
// What the link cannot take yet waits in the sender's socket buffer.
func slowLink(t *testing.T, port int) int {
	listener, err := net.Listen("tcp", loopback(0))
	harness.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", loopback(port))
		if err != nil {
			near.Close()
			return
		}
		go carry(near, far)
		carry(far, near)
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func carry(to, from net.Conn) {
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
	for free := time.Now(); ; {
		data := make([]byte, packetSize)
		n, err := from.Read(data)
		if err != nil {
			return
		}
		free = time.Now().Add(max(0, time.Until(free)) + time.Duration(n)*time.Second/relayRate)
		wire <- packet{data[:n], free.Add(relayDelay)}
	}
}
