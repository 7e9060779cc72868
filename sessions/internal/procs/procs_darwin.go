package procs

import (
	"errors"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const zombie = 5 // SZOMB in sys/proc.h

// Directory returns the working directory of pid. It makes the system call behind proc_pidinfo, which would need cgo.
func Directory(pid int) (string, error) {
	// From sys/proc_info.h: PROC_INFO_CALL_PIDINFO, PROC_PIDVNODEPATHINFO and struct proc_vnodepathinfo.
	const aboutProcess, directories = 2, 9
	var info struct {
		working, root struct {
			_    [152]byte // struct vnode_info
			path [unix.PathMax]byte
		}
	}
	_, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, aboutProcess, uintptr(pid), directories, 0, uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	if errno != 0 {
		return "", os.NewSyscallError("proc_info", errno)
	}
	if info.working.path[0] == 0 {
		return "", os.ErrNotExist
	}
	return unix.ByteSliceToString(info.working.path[:]), nil
}

// Name returns the short command name of pid.
func Name(pid int) (string, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return "", err
	}
	return unix.ByteSliceToString(info.Proc.P_comm[:]), nil
}

// environment also holds the arguments, each ended by a NUL as the variables are.
func environment(pid int) []byte {
	entries, _ := unix.SysctlRaw("kern.procargs2", pid) // It may have gone, or be another user's.
	return entries
}

// An orphan is polled for, and its status stays unknown.

func orphanStatus(int, *os.File) int { return UnknownStatus }

func isRunning(pid int) bool { return !errors.Is(unix.Kill(pid, 0), unix.ESRCH) }

func list() (map[int]process, error) {
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make(map[int]process, len(infos))
	for _, info := range infos {
		pid := int(info.Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil && info.Proc.P_stat != zombie {
			table[pid] = process{parent: int(info.Eproc.Ppid), session: session}
		}
	}
	return table, err
}

// children looks only in the group that pid leads, which is far cheaper than the whole table.
func children(pid int) (pids []int) {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.pgrp", pid) // It may have gone.
	for _, info := range infos {
		if int(info.Eproc.Ppid) == pid {
			pids = append(pids, int(info.Proc.P_pid))
		}
	}
	return pids
}
