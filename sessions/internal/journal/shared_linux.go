package journal

import (
	"os"

	"golang.org/x/sys/unix"
)

// createShared returns a file that lives in memory, where a full disk cannot reach it.
func createShared() (*os.File, error) {
	fd, err := unix.MemfdCreate("panemux-journal", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "journal"), nil
}

// releasePages frees whole pages of a mapping, for every process that shares it.
func releasePages(pages []byte) {
	_ = unix.Madvise(pages, unix.MADV_REMOVE) // At worst they stay.
}
