package sshd

import (
	"net"

	"golang.org/x/sys/unix"
)

// disabledChar turns a terminal's control character off.
const disabledChar = 0

// acknowledgeNow sends the ACK that the kernel is holding back. Failing to only costs time.
func acknowledgeNow(socket net.Conn) {
	tcp, ok := socket.(*net.TCPConn)
	if !ok {
		return
	}
	if raw, err := tcp.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) })
	}
}
