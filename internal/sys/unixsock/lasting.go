package unixsock

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"sync"
)

// A Lasting is a listener whose socket can be made again after someone deletes it.
type Lasting struct {
	path string

	mu       sync.Mutex
	listener *net.UnixListener
	closed   bool
}

// NewLasting takes over listener, which is bound to path.
func NewLasting(listener *net.UnixListener, path string) *Lasting {
	return &Lasting{path: path, listener: listener}
}

// Missing reports whether there is nothing at path.
func Missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// Mend binds the path again if it is missing. Whatever else is there is left alone.
func (l *Lasting) Mend() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || !Missing(l.path) {
		return nil
	}
	listener, err := Listen(l.path)
	if err != nil {
		return err
	}
	l.listener.Close()
	l.listener = listener
	return nil
}

// Accept waits for a connection, which is a *net.UnixConn.
func (l *Lasting) Accept() (net.Conn, error) {
	for {
		listener := l.current()
		if conn, err := listener.Accept(); err == nil || listener == l.current() {
			return conn, err
		}
	}
}

// Addr returns the socket's path.
func (l *Lasting) Addr() net.Addr { return &net.UnixAddr{Net: "unix", Name: l.path} }

// Close ends the listening for good.
func (l *Lasting) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	return l.listener.Close()
}

func (l *Lasting) current() *net.UnixListener {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.listener
}
