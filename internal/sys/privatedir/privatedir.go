// Package privatedir makes directories that no other user can enter.
package privatedir

import (
	"fmt"
	"os"
	"syscall"
)

// Make makes path, or closes it to others if it exists. It refuses another user's
// directory, and one that is shared on purpose, such as /tmp.
func Make(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	entry, err := os.Lstat(path)
	if err != nil {
		return err
	}
	dir, err := os.Stat(path)
	if err != nil {
		return err
	}
	// The owner of a link can point it elsewhere later.
	if owner(dir) != os.Geteuid() || owner(entry) != os.Geteuid() && owner(entry) != 0 || dir.Mode()&os.ModeSticky != 0 {
		return fmt.Errorf("%s must belong to you alone", path)
	}
	return os.Chmod(path, 0o700)
}

func owner(info os.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }
