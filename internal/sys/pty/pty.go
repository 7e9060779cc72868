// Package pty opens pseudo-terminals whose master side works with Go's poller.
package pty

import (
	"errors"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Open returns a new pseudo-terminal of the given size, with UTF-8 line editing.
// Closing the master, or setting a deadline on it, wakes a blocked Read or Write.
func Open(cols, rows int) (master, slave *os.File, err error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()

	if master, err = pollable(blocking); err != nil {
		slave.Close()
		return nil, nil, err
	}
	if err := errors.Join(Resize(master, cols, rows), Control(slave, enableUTF8)); err != nil {
		master.Close()
		slave.Close()
		return nil, nil, err
	}
	return master, slave, nil
}

// pollable duplicates f, which creack/pty has made blocking for good by calling Fd.
func pollable(f *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("dup", err)
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		_ = unix.Close(fd)
		return nil, os.NewSyscallError("fcntl", err)
	}
	return os.NewFile(uintptr(fd), f.Name()), nil
}

func enableUTF8(fd int) error {
	modes, err := unix.IoctlGetTermios(fd, GetTermios)
	if err != nil {
		return err
	}
	modes.Iflag |= unix.IUTF8
	return unix.IoctlSetTermios(fd, SetTermios, modes)
}

// Resize sets the terminal's size, which signals the program in its foreground.
func Resize(master *os.File, cols, rows int) error {
	return SetWindow(master, Window{Col: uint16(cols), Row: uint16(rows)})
}

// A Window is a terminal's size in cells and in pixels.
type Window = unix.Winsize

// SetWindow is Resize for a terminal whose size in pixels is known too.
func SetWindow(master *os.File, window Window) error {
	return Control(master, func(fd int) error { return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &window) })
}

// Size returns the terminal's size, which is zero if it has been closed.
func Size(master *os.File) (cols, rows int) {
	_ = Control(master, func(fd int) error {
		window, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ)
		if err == nil {
			cols, rows = int(window.Col), int(window.Row)
		}
		return err
	})
	return cols, rows
}

// Foreground returns the process group that has the terminal.
func Foreground(master *os.File) (group int, err error) {
	err = Control(master, func(fd int) error {
		group, err = unix.IoctlGetInt(fd, unix.TIOCGPGRP)
		return err
	})
	return group, err
}

// Modes returns the terminal's modes.
func Modes(master *os.File) (modes *unix.Termios, err error) {
	err = Control(master, func(fd int) error {
		modes, err = unix.IoctlGetTermios(fd, GetTermios)
		return err
	})
	return modes, err
}

// LineLimit returns the length past which the terminal now drops the rest of a line of input,
// or 0 if it drops nothing or has been closed.
func LineLimit(master *os.File) int {
	if modes, err := Modes(master); err == nil && modes.Lflag&unix.ICANON != 0 {
		return maxLine
	}
	return 0
}

// ReadsSecret reports whether the terminal collects a line without showing it, as at a prompt for a password.
// A line editor turns echo off too, but takes each key as it comes.
func ReadsSecret(master *os.File) bool {
	modes, err := Modes(master)
	return err == nil && modes.Lflag&(unix.ICANON|unix.ECHO) == unix.ICANON
}

// Control calls fn with f's descriptor. Unlike Fd, it leaves f non-blocking and is safe beside Close.
func Control(f *os.File, fn func(fd int) error) error {
	conn, err := f.SyscallConn()
	if err != nil {
		return err
	}
	var fnErr error
	if err := conn.Control(func(fd uintptr) { fnErr = fn(int(fd)) }); err != nil {
		return err
	}
	return fnErr
}
