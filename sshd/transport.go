package sshd

import (
	"bufio"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// x/crypto reads and writes through buffers of libraryBuffer bytes, which
	// would cost two system calls each way for every packet of a transfer.
	libraryBuffer = 4 << 10
	readBuffer    = 64 << 10
	// maxBacklog is how much may wait for the socket before writers block.
	maxBacklog = 128 << 10
)

var backlogPool = sync.Pool{New: func() any { return new([]byte) }}

// A transport is a client's socket, tuned for SSH. Small writes, such as a
// keystroke's echo, go straight out. Bulk data goes through a backlog, which a
// goroutine sends in large pieces while the next packets are being encrypted.
type transport struct {
	net.Conn
	reader *bufio.Reader
	// loggedIn ends the prompt acknowledgements of the handshake.
	loggedIn atomic.Bool

	mu      sync.Mutex
	changed sync.Cond
	backlog *[]byte // nil when empty
	sending bool    // the goroutine is running
	err     error
}

func newTransport(socket net.Conn) *transport {
	t := &transport{Conn: socket}
	t.reader = bufio.NewReaderSize(readerFunc(t.readSocket), readBuffer)
	t.changed.L = &t.mu
	return t
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (t *transport) Read(p []byte) (int, error) { return t.reader.Read(p) }

func (t *transport) readSocket(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	if !t.loggedIn.Load() {
		// OpenSSH's client leaves Nagle's algorithm on during the handshake, and twice
		// sends two packets in a row: each time, a delayed ACK would cost 40 ms.
		acknowledgeNow(t.Conn)
	}
	return n, err
}

// tcpOf returns the socket beneath a connection, which may be wrapped.
func tcpOf(conn net.Conn) (tcp *net.TCPConn, ok bool) {
	if wrapper, wraps := conn.(interface{ NetConn() net.Conn }); wraps {
		conn = wrapper.NetConn()
	}
	tcp, ok = conn.(*net.TCPConn)
	return tcp, ok
}

// probeWhenIdle has the kernel end an idle connection whose peer answers no probe within limit.
func (t *transport) probeWhenIdle(limit time.Duration) {
	const probes = 5
	if tcp, ok := tcpOf(t.Conn); ok {
		pause := limit / (probes + 1)
		_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: true, Idle: pause, Interval: pause, Count: probes}) // or the defaults stay
	}
}

// Write must not be called by two goroutines at once, and x/crypto never does.
func (t *transport) Write(p []byte) (int, error) {
	queued, err := t.enqueue(p)
	switch {
	case err != nil:
		return 0, err
	case queued:
		return len(p), nil
	}
	return t.Conn.Write(p)
}

func (t *transport) enqueue(p []byte) (queued bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.err == nil && t.backlog != nil && len(*t.backlog) >= maxBacklog {
		t.changed.Wait()
	}
	if t.err != nil || !t.sending && len(p) < libraryBuffer {
		return false, t.err
	}
	if t.backlog == nil {
		t.backlog = backlogPool.Get().(*[]byte)
	}
	*t.backlog = append(*t.backlog, p...)
	if !t.sending {
		t.sending = true
		go t.sendBacklog()
	}
	return true, nil
}

func (t *transport) sendBacklog() {
	var err error
	for batch := t.nextBatch(nil); batch != nil; batch = t.nextBatch(err) {
		_, err = t.Conn.Write(*batch)
		*batch = (*batch)[:0]
		backlogPool.Put(batch)
	}
}

// nextBatch records how the last batch fared and takes the backlog. With nil, sending is over.
func (t *transport) nextBatch(err error) *[]byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.changed.Broadcast()
	batch := t.backlog
	if err != nil {
		t.err, batch = err, nil
	}
	t.backlog, t.sending = nil, batch != nil
	return batch
}

// Close drops the backlog: by then the client has either hung up or had its time to read.
func (t *transport) Close() error {
	err := t.Conn.Close()
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.sending {
		t.changed.Wait()
	}
	t.err = io.ErrClosedPipe
	return err
}

// SetDeadline does nothing. gliderlabs calls it before every read and write, to no purpose here.
func (t *transport) SetDeadline(time.Time) error { return nil }
