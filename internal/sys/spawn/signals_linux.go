package spawn

import (
	"fmt"
	"os"
	"strings"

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
