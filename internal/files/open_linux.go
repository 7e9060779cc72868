package files

import "golang.org/x/sys/unix"

// openPath opens a file as a place alone: it needs no permission on the file and never blocks.
const openPath = unix.O_PATH
