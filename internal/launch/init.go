package launch

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A sandbox starts as `init supervise LIMITS PATH ARGV...`, which runs `init exec` with the same
// arguments. There are two stages because the limits must bind the program but not its supervisor.
// After an upgrade an old server may start a new executable, so these arguments only grow.
const (
	superviseStage = "supervise"
	execStage      = "exec"
)

const (
	// orphanSignal tells the supervisor that bubblewrap, the process that the outside holds, is gone.
	orphanSignal = syscall.SIGALRM
	// hangupGrace is how long the programs then have to save their work.
	hangupGrace = 2 * time.Second

	statusCannotStart = 126
)

// SandboxInit must be called first in main. It returns at once, unless this process
// was started to run a sandbox's program, in which case it never returns.
func SandboxInit() {
	if os.Args[0] == enclosurePath && len(os.Args) > 2 {
		fmt.Fprintf(os.Stderr, "panemux: cannot prepare the sandbox: %v\n", execEnclosed(os.Args[1], os.Args[2:]))
		os.Exit(statusCannotStart)
	}
	if os.Args[0] != initPath || len(os.Args) < 5 {
		return
	}
	var err error
	if stage, args := os.Args[1], os.Args[2:]; stage == superviseStage {
		err = supervise(args)
	} else {
		err = execLimited(args[0], args[1], args[2:])
	}
	fmt.Fprintf(os.Stderr, "panemux: cannot start %s in the sandbox: %v\n", os.Args[3], err)
	os.Exit(statusCannotStart)
}

// supervise is the sandbox's process 1. It exits with the program's status, upon which
// the kernel kills whatever is left inside. It returns only if the program cannot be started.
func supervise(args []string) error {
	runtime.LockOSThread() // the orphan signal is a setting of this thread
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, orphanSignal, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2)
	if err := guardSupervisor(); err != nil {
		return err
	}
	if canMakeUserNamespace() {
		return errors.New("bubblewrap has left it able to make user namespaces")
	}
	// In a foreground group of its own the program gets Ctrl-C, and bubblewrap does not.
	_, noTerminal := unix.IoctlGetInt(syscall.Stdin, unix.TIOCGPGRP)
	pid, err := syscall.ForkExec(initPath, append([]string{initPath, execStage}, args...), &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Setpgid: true, Foreground: noTerminal == nil},
	})
	if err != nil {
		return err
	}
	go forward(signals, pid)
	os.Exit(reap(pid))
	return nil
}

// forward passes signals on to the program's group, and ends the sandbox once it is orphaned.
func forward(signals <-chan os.Signal, pid int) {
	for received := range signals {
		sig, _ := received.(syscall.Signal)
		if sig == orphanSignal {
			sig = syscall.SIGHUP
			time.AfterFunc(hangupGrace, func() { os.Exit(128 + int(syscall.SIGKILL)) })
		}
		_ = syscall.Kill(-pid, sig) // the group may have ended already
	}
}

// reap collects every child until pid ends, and returns its status as a shell would.
func reap(pid int) int {
	for {
		var status syscall.WaitStatus
		child, _ := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil) // while pid lives, only EINTR can fail it
		switch {
		case child != pid:
		case status.Exited():
			return status.ExitStatus()
		case status.Signaled():
			return 128 + int(status.Signal())
		case status.StopSignal() == syscall.SIGTSTP:
			// No shell is there to resume it. On the host the kernel ignores Ctrl-Z for the same reason.
			_ = syscall.Kill(-pid, syscall.SIGCONT)
		}
	}
}

// execLimited replaces this process with the program, under the limits and with its own environment.
func execLimited(encodedLimits, path string, argv []string) error {
	var limits Limits
	if err := json.Unmarshal([]byte(encodedLimits), &limits); err != nil {
		return err
	}
	env := environment{}
	for _, pair := range os.Environ() {
		env.add([]string{strings.TrimPrefix(pair, envPrefix)})
	}
	// This process may itself be over the limit on memory, so all that exec needs is allocated first.
	file, fileErr := syscall.BytePtrFromString(path)
	args, argsErr := syscall.SlicePtrFromStrings(argv)
	pairs, pairsErr := syscall.SlicePtrFromStrings(env.list())
	if err := errors.Join(fileErr, argsErr, pairsErr); err != nil {
		return err
	}
	for _, bound := range []struct {
		resource int
		most     uint64
	}{
		{unix.RLIMIT_NOFILE, limits.OpenFiles},
		{unix.RLIMIT_FSIZE, limits.FileSize},
		{unix.RLIMIT_NPROC, limits.Processes},
		{unix.RLIMIT_DATA, limits.Memory}, // RLIMIT_AS would stop Node, Java and Go, which reserve far more than they use
	} {
		var limit syscall.Rlimit
		if err := syscall.Getrlimit(bound.resource, &limit); err != nil {
			return err
		}
		most := min(bound.most, limit.Max)
		if err := syscall.Setrlimit(bound.resource, &syscall.Rlimit{Cur: most, Max: most}); err != nil {
			return err
		}
	}
	_, _, errno := syscall.RawSyscall(syscall.SYS_EXECVE, uintptr(unsafe.Pointer(file)), uintptr(unsafe.Pointer(&args[0])), uintptr(unsafe.Pointer(&pairs[0])))
	return errno
}
