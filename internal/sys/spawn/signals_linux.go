package spawn

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

type signalMask = unix.Sigset_t

func setSignalMask(mask signalMask) (previous signalMask) {
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &mask, &previous) // it fails only for bad arguments
	return previous
}

// ignoredSignals has bit N-1 set if signal N is ignored. Package signal does not know of those that stop a job.
func ignoredSignals() (set uint64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "\nSigIgn:")
	_, _ = fmt.Sscanf(rest, "%x", &set)
	return set
}

// resetReservedSignals is for the two that libc keeps for itself, which package signal will not touch.
// A parent that uses posix_spawn, as make does, leaves them ignored.
func resetReservedSignals() {
	var defaultAction [4]uint64
	for number := uintptr(32); number <= 33; number++ {
		if ignoredSignals()&(1<<(number-1)) != 0 {
			_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, number, uintptr(unsafe.Pointer(&defaultAction)), 0, unsafe.Sizeof(uint64(0)), 0, 0)
		}
	}
}
