//go:build !linux

package files

import "syscall"

// openPath stands in for O_PATH. Only Linux has sandboxes, so nothing is confined elsewhere.
const openPath = syscall.O_RDONLY | syscall.O_NONBLOCK
