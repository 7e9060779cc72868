package pty

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const fionread = 0x4004667f // FIONREAD in sys/filio.h

func openSlave(master int) (int, error) {
	var name [128]byte
	if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(master), unix.TIOCPTYGNAME, uintptr(unsafe.Pointer(&name))); errno != 0 {
		return 0, os.NewSyscallError("TIOCPTYGNAME", errno)
	}
	return unix.Open(unix.ByteSliceToString(name[:]), slaveFlags, 0)
}

func readable(slave int) (bool, error) {
	n, err := unix.IoctlGetInt(slave, fionread)
	return n > 0, err
}

func flushInput(slave int) error {
	return unix.IoctlSetPointerInt(slave, unix.TIOCFLUSH, unix.TCIFLUSH)
}

// hasReader can only guess, as macOS does not say: a program that collects a line without echo is taken to be reading it.
func hasReader(slave int) bool {
	modes, err := unix.IoctlGetTermios(slave, GetTermios)
	return err == nil && modes.Lflag&(unix.ICANON|unix.ECHO) == unix.ICANON
}
