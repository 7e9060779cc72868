package launch

import (
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// execEnclosed prepares the enclosure, and replaces this process with the sandbox's bubblewrap.
func execEnclosed(tmpSize string, sandbox []string) error {
	runtime.LockOSThread() // capabilities and the orphan signal are settings of this thread
	// The outside holds the enclosure's bubblewrap, whose end must reach the sandbox's supervisor.
	if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(syscall.SIGKILL), 0, 0, 0); err != nil {
		return err
	}
	for i := range temporaryDirs {
		if err := os.Mkdir(enclosureDir(i), 0o700); err != nil {
			return err
		}
		if err := unix.Mount("tmpfs", enclosureDir(i), "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0755,size="+tmpSize); err != nil {
			return fmt.Errorf("mount a temporary directory: %w", err)
		}
	}
	// Allow just the namespaces that bubblewrap will use: one as root, to mount /dev/pts, and
	// another within it for any other user. The supervisor checks that none is left over.
	namespaces := "2"
	if os.Getuid() == 0 && os.Getgid() == 0 {
		namespaces = "1"
	}
	if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte(namespaces), 0); err != nil {
		return err
	}
	// Bubblewrap refuses to run with capabilities that its user would not have.
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return err
	}
	return syscall.Exec(sandbox[0], sandbox, os.Environ())
}
