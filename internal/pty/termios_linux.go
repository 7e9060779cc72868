package pty

import "golang.org/x/sys/unix"

// The ioctl requests that read and write a terminal's modes.
const (
	GetTermios = unix.TCGETS
	SetTermios = unix.TCSETS
)
