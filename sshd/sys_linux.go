package sshd

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// disabledChar turns a terminal's control character off.
const disabledChar = 0

// acknowledgeNow sends the ACK that the kernel is holding back. Failing to only costs time.
func acknowledgeNow(socket net.Conn) {
	controlTCP(socket, func(fd int) { _ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) })
}

// unacknowledgedFor is how long the peer's kernel has been silent while data was on its way there.
func unacknowledgedFor(socket net.Conn) (silence time.Duration) {
	controlTCP(socket, func(fd int) {
		if info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO); err == nil && info.Unacked > 0 {
			silence = time.Duration(info.Last_ack_recv) * time.Millisecond
		}
	})
	return silence
}

func controlTCP(socket net.Conn, use func(fd int)) {
	tcp, ok := tcpOf(socket)
	if !ok {
		return
	}
	if raw, err := tcp.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}
