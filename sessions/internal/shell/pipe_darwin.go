package shell

import "golang.org/x/sys/unix"

// makeFIFO goes by the path, which with no sandboxes is the same for us as for the shell.
func makeFIFO(_ int, path string) error { return unix.Mkfifo(path, 0o600) }
