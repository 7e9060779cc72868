package unixsock

import (
	"net"

	"golang.org/x/sys/unix"
)

func withAddress[T any](path string, use func(*net.UnixAddr) (*T, error)) (*T, error) {
	return use(&net.UnixAddr{Net: "unix", Name: path})
}

func peerPID(fd int) (int, error) { return unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID) }
