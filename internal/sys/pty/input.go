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

// IsBeingRead reports whether a program is blocked in a read of the terminal. One that waits in poll or select is not.
func IsBeingRead(master *os.File) (reading bool) {
	_ = withSlave(master, func(fd int) error { // It fails only once the terminal is closed.
		reading = hasReader(fd)
		return nil
	})
	return reading
}
