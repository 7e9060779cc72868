package client

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// peekSize fits any pipe.
const peekSize = 4 << 10

// awaitInput reports whether a read of file would not block, after waiting up to limit, or for ever if that is negative.
func awaitInput(file *os.File, limit time.Duration) bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLIN}}, int(limit.Milliseconds()))
		if !errors.Is(err, unix.EINTR) {
			return n != 0
		}
	}
}

// peek returns the first bytes of input, and leaves them for whoever reads it next, such as a loop around this command.
func peek(file *os.File) ([]byte, error) {
	first := make([]byte, peekSize)
	offset, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		n, err := peekPipe(file, first)
		return first[:n], err
	}
	n, err := file.ReadAt(first, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return first[:n], err
}
