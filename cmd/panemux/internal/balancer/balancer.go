// Package balancer gives the connections that come through a trusted load balancer their real addresses, by the PROXY protocol.
package balancer

import (
	"bufio"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/pires/go-proxyproto"
	"golang.org/x/time/rate"

	"github.com/panemux/panemux/internal/admission"
)

const (
	// headerTime is how long a balancer has to send its header.
	headerTime = 5 * time.Second
	// maxWaiting bounds the connections whose headers have not come. Past it, the oldest of the balancer with most is closed.
	maxWaiting = 1024
	// headerBuffer holds a whole header of version 1, as the parser needs.
	headerBuffer = 256
)

// A listener reads headers apart from Accept. The library's own reads one when an address is first asked for, which the doors do
// in their accept loops.
type listener struct {
	net.Listener
	trusted []netip.Prefix
	log     *slog.Logger
	noise   *rate.Limiter

	arrivals chan arrival
	waiting  admission.Lobby[net.Conn]
	workers  sync.WaitGroup
	closed   chan struct{}
	close    func() error
}

type arrival struct {
	conn net.Conn
	err  error
}

// Behind returns a listener that takes over inner, which is TCP's. A connection from a trusted network must start with a header,
// of version 1 or 2. Any other is passed on untouched, so that a header from it is only bad input to its door.
func Behind(trusted []netip.Prefix, inner net.Listener, log *slog.Logger) net.Listener {
	l := &listener{
		Listener: inner, trusted: trusted, log: log, noise: rate.NewLimiter(rate.Every(time.Minute), 5),
		arrivals: make(chan arrival), closed: make(chan struct{}),
	}
	var accepting sync.WaitGroup
	accepting.Go(l.acceptAll)
	l.close = sync.OnceValue(func() error {
		close(l.closed)
		err := inner.Close()
		accepting.Wait()
		for l.evictOver(0) {
		}
		l.workers.Wait()
		return err
	})
	return l
}

func (l *listener) Close() error { return l.close() }

func (l *listener) Accept() (net.Conn, error) {
	select {
	case next := <-l.arrivals:
		return next.conn, next.err
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// acceptAll passes failures on too, and so pauses after one for as long as the door does.
func (l *listener) acceptAll() {
	for {
		conn, err := l.Listener.Accept()
		if err == nil && l.isTrusted(peerOf(conn)) {
			l.waiting.Enter(conn, peerOf(conn))
			l.evictOver(maxWaiting)
			l.workers.Go(func() { l.admit(conn) })
		} else if !l.deliver(arrival{conn, err}) {
			return
		}
	}
}

func peerOf(conn net.Conn) netip.Addr {
	return conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap().WithZone("")
}

func (l *listener) isTrusted(peer netip.Addr) bool {
	return slices.ContainsFunc(l.trusted, func(network netip.Prefix) bool { return network.Contains(peer) })
}

func (l *listener) evictOver(capacity int) bool {
	conn, evicted := l.waiting.Evict(capacity)
	if evicted {
		conn.Close()
	}
	return evicted
}

func (l *listener) deliver(next arrival) (open bool) {
	select {
	case l.arrivals <- next:
		return true
	case <-l.closed:
		if next.conn != nil {
			next.conn.Close()
		}
		return false
	}
}

func (l *listener) admit(raw net.Conn) {
	defer l.waiting.Leave(raw)
	conn, err := readHeader(raw)
	if err == nil {
		l.deliver(arrival{conn: conn})
		return
	}
	raw.Close()
	// A health check connects and hangs up.
	if hungUp := errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, net.ErrClosed); !hungUp && l.noise.Allow() {
		l.log.Warn("a connection from a network of --proxy-protocol has no valid PROXY header",
			"remote", raw.RemoteAddr().String(), "address", l.Addr().String(), "cause", err)
	}
}

func readHeader(raw net.Conn) (net.Conn, error) {
	if err := raw.SetReadDeadline(time.Now().Add(headerTime)); err != nil {
		return nil, err
	}
	reader := bufio.NewReaderSize(raw, headerBuffer)
	if _, err := reader.Peek(1); err != nil { // The parser would hide an EOF.
		return nil, err
	}
	header, err := proxyproto.Read(reader)
	if err != nil {
		return nil, err
	}
	c := &proxiedConn{Conn: raw, from: raw.RemoteAddr(), to: raw.LocalAddr()}
	c.early, _ = reader.Peek(reader.Buffered())                                  // It has them.
	if from, to, isTCP := header.TCPAddrs(); isTCP && header.Command.IsProxy() { // Any other is the balancer's own.
		c.from, c.to = from, to
	}
	return c, raw.SetReadDeadline(time.Time{})
}

// A proxiedConn is a connection after its header.
type proxiedConn struct {
	net.Conn
	from, to net.Addr
	early    []byte // what was read with the header
}

func (c *proxiedConn) RemoteAddr() net.Addr { return c.from }
func (c *proxiedConn) LocalAddr() net.Addr  { return c.to }

// NetConn is for setting the socket's options.
func (c *proxiedConn) NetConn() net.Conn { return c.Conn }

// CloseWrite lets net/http end a reply without resetting the connection.
func (c *proxiedConn) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }

func (c *proxiedConn) Read(p []byte) (int, error) {
	if len(c.early) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.early)
	c.early = c.early[n:]
	return n, nil
}
