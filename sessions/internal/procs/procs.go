// Package procs finds, watches and ends the processes of a session.
package procs

import (
	"bytes"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// UnknownStatus stands for an exit status that nobody was there to collect.
const UnknownStatus = -1

const (
	hangUpGrace = time.Second // between SIGHUP and SIGKILL
	killGrace   = time.Second // for processes that we may not signal, or that are stuck in the kernel
)

// A process is one live entry of the system's process table.
type process struct{ parent, session int }

// Status is what a shell would report for status: the exit code, or 128 plus the signal.
func Status(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// End hangs up on the Unix sessions that leaders lead and on their descendants, kills what
// stays, and waits for them to go. A daemon that has left both its session and its parent is spared.
// It fails if it cannot see which processes there are, as when descriptors have run out.
func End(leaders ...int) error {
	doomed := family{}
	for _, leader := range leaders {
		doomed[leader] = true
	}
	pids, err := doomed.members()
	if err != nil {
		return err
	}
	signalAll(pids, syscall.SIGHUP, syscall.SIGCONT)
	if gone, _ := doomed.await(hangUpGrace); gone {
		return nil
	}
	_, err = doomed.await(killGrace, syscall.SIGKILL)
	return err
}

// Outlived returns the leaders, which have exited, whose Unix sessions still have a process that was
// started with the leader's setting, NAME=VALUE. Without that proof, the number may be a stranger's by now.
func Outlived(settings map[int]string) (leaders []int, err error) {
	table, err := list()
	for pid, p := range table {
		if setting, ok := settings[p.session]; ok && has(pid, setting) {
			leaders = append(leaders, p.session)
		}
	}
	return leaders, err
}

// AnyHas reports whether a process was started with setting, NAME=VALUE, in its environment.
func AnyHas(setting string) bool {
	table, _ := list() // Then none is known.
	for pid := range table {
		if has(pid, setting) {
			return true
		}
	}
	return false
}

func has(pid int, setting string) bool {
	for entry := range bytes.SplitSeq(environment(pid), []byte{0}) {
		if string(entry) == setting {
			return true
		}
	}
	return false
}

// AwaitExit waits a short while for pid, and its Unix session, to go.
func AwaitExit(pid int) {
	if session, err := unix.Getsid(pid); err == nil {
		_, _ = family{session: true}.await(killGrace)
	}
}

// A family is a set of Unix sessions. It grows to take in those that its members' children start.
type family map[int]bool

func (f family) members() ([]int, error) {
	table, err := list()
	for grew := true; grew; {
		grew = false
		for _, p := range table {
			if parent, ok := table[p.parent]; ok && f[parent.session] && !f[p.session] {
				f[p.session], grew = true, true
			}
		}
	}
	var pids []int
	for pid, p := range table {
		if f[p.session] && pid != os.Getpid() { // Whoever closes a session from inside has work left.
			pids = append(pids, pid)
		}
	}
	return pids, err
}

// await reports whether the family died out in time, and why the last look failed. It polls, since most members are
// not our children, and signals at each look, since they may still be forking.
func (f family) await(limit time.Duration, signals ...syscall.Signal) (gone bool, err error) {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; time.Now().Before(deadline); pause = min(2*pause, 100*time.Millisecond) {
		time.Sleep(pause)
		var pids []int
		if pids, err = f.members(); err == nil && len(pids) == 0 {
			return true, nil
		}
		signalAll(pids, signals...)
	}
	return false, err
}

func signalAll(pids []int, signals ...syscall.Signal) {
	for _, pid := range pids {
		for _, signal := range signals {
			_ = syscall.Kill(pid, signal) // It may have gone, or belong to root.
		}
	}
}
