// Package unixsock makes and reaches private Unix sockets in the state directory.
package unixsock

import (
	"errors"
	"io/fs"
	"net"
	"os"
)

// Listen binds path, replacing a socket that a dead process left there. The caller must
// hold the state directory's lock. Closing the listener leaves the file in place, since
// by then it may be a successor's.
func Listen(path string) (*net.UnixListener, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := withAddress(path, func(addr *net.UnixAddr) (*net.UnixListener, error) {
		return net.ListenUnix("unix", addr)
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err := os.Chmod(path, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

// Dial connects to the socket at path.
func Dial(path string) (*net.UnixConn, error) {
	return withAddress(path, func(addr *net.UnixAddr) (*net.UnixConn, error) {
		return net.DialUnix("unix", nil, addr)
	})
}

// PeerPID returns the process that listens at the other end of conn.
func PeerPID(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(fd uintptr) { pid, err = peerPID(int(fd)) })
	return pid, errors.Join(controlErr, err)
}
