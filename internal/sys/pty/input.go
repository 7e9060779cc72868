package pty

import (
	"os"

	"golang.org/x/sys/unix"
)

// HasUnreadInput reports whether a program that read from the terminal would get something,
// even if only an end of file.
func HasUnreadInput(master *os.File) (unread bool, err error) {
	err = withSlave(master, func(fd int) error {
		unread, err = readable(fd)
		return err
	})
	return unread, err
}

// DiscardInput drops all that has been typed and not read.
func DiscardInput(master *os.File) error { return withSlave(master, flushInput) }

// slaveFlags open a slave only to ask about it.
const slaveFlags = unix.O_RDONLY | unix.O_NOCTTY | unix.O_NONBLOCK | unix.O_CLOEXEC

func withSlave(master *os.File, fn func(fd int) error) error {
	return Control(master, func(fd int) error {
		slave, err := openSlave(fd)
		if err != nil {
			return err
		}
		defer unix.Close(slave)
		return fn(slave)
	})
}
