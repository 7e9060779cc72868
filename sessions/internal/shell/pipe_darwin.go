package shell

import "golang.org/x/sys/unix"

const fionread = 0x4004667f // FIONREAD in sys/filio.h

// makeFIFO goes by the path, which with no sandboxes is the same for us as for the shell.
func makeFIFO(_ int, path string) error { return unix.Mkfifo(path, 0o600) }
