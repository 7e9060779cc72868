package pty

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func openSlave(master int) (int, error) {
	fd, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, slaveFlags)
	if errno != 0 {
		return 0, os.NewSyscallError("TIOCGPTPEER", errno)
	}
	return int(fd), nil
}

// readable polls, since FIONREAD counts neither an end of file nor input that is still on its way.
func readable(slave int) (bool, error) {
	fds := []unix.PollFd{{Fd: int32(slave), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(fds, 0); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents&unix.POLLIN != 0, err
		}
	}
}

func flushInput(slave int) error { return unix.IoctlSetInt(slave, unix.TCFLSH, unix.TCIFLUSH) }

// hasReader reads nothing, which is refused only while another reader has the terminal's read lock (n_tty_read).
// Unlike /proc, that also tells of sudo and of programs in a sandbox.
func hasReader(slave int) bool {
	_, err := unix.Read(slave, nil)
	return errors.Is(err, unix.EAGAIN)
}
