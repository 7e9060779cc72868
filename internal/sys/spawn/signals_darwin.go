package spawn

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

type signalMask struct{ bits uint32 }

func setSignalMask(mask signalMask) (previous signalMask) {
	const replace = 3 // SIG_SETMASK in sys/signal.h
	_, _, _ = syscall.RawSyscall(syscall.SYS___PTHREAD_SIGMASK, replace, uintptr(unsafe.Pointer(&mask)), uintptr(unsafe.Pointer(&previous)))
	return previous
}

// ignoredSignals has bit N-1 set if signal N is ignored. Package signal does not know of those that stop a job.
func ignoredSignals() uint64 {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", os.Getpid())
	if err != nil {
		return 0
	}
	return uint64(info.Proc.P_sigignore)
}

// resetReservedSignals has none to reset here.
func resetReservedSignals() {}
