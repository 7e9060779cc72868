package shell

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

const fionread = unix.TIOCINQ

// makeFIFO makes path, whose directory is open as dir.
func makeFIFO(dir int, path string) error { return unix.Mkfifoat(dir, filepath.Base(path), 0o600) }
