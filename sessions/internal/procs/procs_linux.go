package procs

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/panemux/panemux/internal/sys/pty"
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

func environment(pid int) []byte {
	entries, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // It may have gone, or be another user's.
	return entries
}

func isRunning(pid int) bool {
	fields, err := stat(pid)
	return err != nil || fields != nil && fields[statState] != "Z"
}

// orphanStatus is in /proc until init reaps the process, and after that (Linux 6.15) in the pidfd.
func orphanStatus(pid int, handle *os.File) int {
	if fields, _ := stat(pid); fields != nil && fields[statState] == "Z" {
		return Status(syscall.WaitStatus(number(fields[statExitCode])))
	}
	info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
	ask := func(fd int) error { return unix.IoctlPidfdInfo(fd, &info) }
	if handle != nil && pty.Control(handle, ask) == nil && info.Mask&unix.PIDFD_INFO_EXIT != 0 {
		return Status(syscall.WaitStatus(info.Exit_code))
	}
	return UnknownStatus
}

func list() (map[int]process, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	table := make(map[int]process, len(entries))
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		fields, err := stat(pid)
		if err != nil {
			return nil, err
		}
		if fields != nil && fields[statState] != "Z" {
			table[pid] = process{parent: number(fields[statParent]), session: number(fields[statSession])}
		}
	}
	return table, nil
}

// stat returns no fields for a process that has gone or is hidden, and fails only for want of a descriptor.
func stat(pid int) ([]string, error) {
	line, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return nil, err
	}
	// The name before the last bracket may hold anything, brackets and spaces too.
	fields := strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:]))
	if len(fields) <= statExitCode {
		return nil, nil
	}
	return fields, nil
}

func number(field string) int {
	n, _ := strconv.Atoi(field) // The kernel wrote it.
	return n
}

// children lists those that the main thread of pid has started.
func children(pid int) (pids []int) {
	list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid)) // It may have gone.
	for field := range strings.FieldsSeq(string(list)) {
		pids = append(pids, number(field))
	}
	return pids
}
