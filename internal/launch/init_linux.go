package launch

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// guardSupervisor keeps the sandbox's programs from tracing the supervisor, which
// has no limits, and asks for orphanSignal when its parent ends.
func guardSupervisor() error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(orphanSignal), 0, 0, 0)
}

// canMakeUserNamespace forks into one, and takes the failure of an exec of nothing for success.
func canMakeUserNamespace() bool {
	_, err := syscall.ForkExec("", nil, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER}})
	return errors.Is(err, syscall.ENOENT)
}
