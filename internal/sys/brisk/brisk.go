// Package brisk reads and writes keystrokes without telling Go's scheduler.
//
// In an idle process, the first ordinary system call wakes the runtime's monitor thread, which takes longer than passing on a key.
// A call that cannot block has no need of that. Bulk data takes the ordinary way, as it is the monitor that preempts busy goroutines.
package brisk

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
)

// bulkSize is above a key or its echo, in any wrapping.
const bulkSize = 1 << 10

// A Descriptor is a file or a socket in Go's poller, and so non-blocking.
type Descriptor interface {
	io.Reader
	syscall.Conn
}

// A Reader reads as its Descriptor would. Only one goroutine may use it at a time.
type Reader struct {
	from Descriptor
	bulk bool // the last read was
}

// NewReader leaves closing, and deadlines, to from.
func NewReader(from Descriptor) *Reader { return &Reader{from: from} }

func (r *Reader) Read(p []byte) (n int, err error) {
	if !r.bulk {
		n, err = r.readQuietly(p)
	}
	if n == 0 && err == nil { // It knows how to report the end, a deadline or a Close.
		n, err = r.from.Read(p)
	}
	r.bulk = n >= bulkSize
	return n, err
}

func (r *Reader) readQuietly(p []byte) (n int, err error) {
	raw, rawErr := r.from.SyscallConn()
	if rawErr == nil && len(p) > 0 {
		_ = raw.Read(func(fd uintptr) bool {
			n, err = read(fd, p)
			return !errors.Is(err, syscall.EAGAIN)
		})
	}
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EINTR) {
		return 0, nil
	}
	return n, os.NewSyscallError("read", err) // A socket tells of its failure only once.
}

// Offer writes as much of p as to takes without a wait, which after an error is nothing.
func Offer(to syscall.Conn, p []byte) (n int) {
	if raw, err := to.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = write(fd, p) })
	}
	return n
}

// Conn returns c, made brisk if it is a TCP connection.
func Conn(c net.Conn) net.Conn {
	if tcp, ok := c.(*net.TCPConn); ok {
		return &conn{TCPConn: tcp, reader: Reader{from: tcp}}
	}
	return c
}

type conn struct {
	*net.TCPConn

	reading sync.Mutex
	reader  Reader
	writing sync.Mutex // keeps the two parts of a write together
}

// NetConn returns the socket, as [crypto/tls.Conn.NetConn] does.
func (c *conn) NetConn() net.Conn { return c.TCPConn }

func (c *conn) Read(p []byte) (int, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	return c.reader.Read(p)
}

func (c *conn) Write(p []byte) (n int, err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if raw, err := c.SyscallConn(); err == nil && len(p) < bulkSize {
		_ = raw.Write(func(fd uintptr) bool { // Unlike Control, it heeds the deadline.
			n, _ = write(fd, p)
			return true
		})
	}
	if n > 0 && n == len(p) {
		return n, nil
	}
	rest, err := c.TCPConn.Write(p[n:])
	return n + rest, err
}

// Listener makes the connections that l accepts brisk.
func Listener(l net.Listener) net.Listener { return listener{l} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	return Conn(c), err
}
