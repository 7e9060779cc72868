package pty

import "golang.org/x/sys/unix"

// The ioctl requests that read and write a terminal's modes.
const (
	GetTermios = unix.TCGETS
	SetTermios = unix.TCSETS
)

// maxLine is the most bytes of a line that the kernel keeps in line mode.
const maxLine = 4095
