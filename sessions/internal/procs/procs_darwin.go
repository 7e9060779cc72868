package procs

import (
	"errors"

	"golang.org/x/sys/unix"
)

const zombie = 5 // SZOMB in sys/proc.h

// Directory is not available on macOS without cgo; shells there report theirs with OSC 7.
func Directory(int) (string, error) { return "", errors.ErrUnsupported }

// Name returns the short command name of pid.
func Name(pid int) (string, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return "", err
	}
	return unix.ByteSliceToString(info.Proc.P_comm[:]), nil
}

// AwaitOrphan blocks until pid, which is not our child, exits. Its status stays unknown.
func AwaitOrphan(pid int) int { return pollOrphan(pid) }

func list() map[int]process {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make(map[int]process, len(infos))
	for _, info := range infos {
		pid := int(info.Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil && info.Proc.P_stat != zombie {
			table[pid] = process{parent: int(info.Eproc.Ppid), session: session}
		}
	}
	return table
}
