package pty

import "golang.org/x/sys/unix"

// The ioctl requests that read and write a terminal's modes.
const (
	GetTermios = unix.TIOCGETA
	SetTermios = unix.TIOCSETA
)

// maxLine is the most bytes of a line that the kernel keeps in line mode.
const maxLine = 1023
