package pidfd

import (
	"os"

	"golang.org/x/sys/unix"
)

// Open returns a handle on the process pid, or nil if the system gives none.
func Open(pid int) *os.File {
	fd, err := unix.PidfdOpen(pid, unix.O_NONBLOCK)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), "pidfd")
}
