package procs

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Places in /proc/PID/stat, counted from the field after the command's name. See proc_pid_stat(5).
const (
	statState    = 0
	statParent   = 1
	statSession  = 3
	statExitCode = 49
)

// Directory returns the working directory of pid.
func Directory(pid int) (string, error) {
	return os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
}

// Name returns the short command name of pid.
func Name(pid int) (string, error) {
	name, err := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	return strings.TrimSuffix(string(name), "\n"), err
}

// AwaitOrphan blocks until pid, which is not our child, exits, and returns its status.
func AwaitOrphan(pid int) int {
	fd, err := unix.PidfdOpen(pid, unix.O_NONBLOCK)
	if err != nil {
		return pollOrphan(pid)
	}
	file := os.NewFile(uintptr(fd), "pidfd")
	defer file.Close()
	conn, err := file.SyscallConn()
	if err == nil {
		err = conn.Read(func(uintptr) bool {
			ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			return ready > 0
		})
	}
	if err != nil {
		return pollOrphan(pid)
	}

	// The status is in /proc until init reaps the process, and after that (Linux 6.15) in the pidfd.
	if fields := stat(pid); fields != nil && fields[statState] == "Z" {
		return Status(syscall.WaitStatus(number(fields[statExitCode])))
	}
	info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
	if unix.IoctlPidfdInfo(fd, &info) == nil && info.Mask&unix.PIDFD_INFO_EXIT != 0 {
		return Status(syscall.WaitStatus(info.Exit_code))
	}
	return UnknownStatus
}

func list() map[int]process {
	entries, _ := os.ReadDir("/proc")
	table := make(map[int]process, len(entries))
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if fields := stat(pid); fields != nil && fields[statState] != "Z" {
			table[pid] = process{parent: number(fields[statParent]), session: number(fields[statSession])}
		}
	}
	return table
}

// stat returns nil for a process that has gone.
func stat(pid int) []string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The name before the last bracket may hold anything, brackets and spaces too.
	fields := strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:]))
	if len(fields) <= statExitCode {
		return nil
	}
	return fields
}

func number(field string) int {
	n, _ := strconv.Atoi(field) // The kernel wrote it.
	return n
}
