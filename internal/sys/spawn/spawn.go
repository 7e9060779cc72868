// Package spawn keeps what this process inherited from reaching the programs that it starts.
//
// Ignored signals, blocked signals and open descriptors all survive exec. Under nohup a program
// would outlive its hang-up, and one that held a stray pipe would keep the pipe's reader waiting.
package spawn

import (
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"syscall"
)

// Cleanly calls start, which must fork on the calling goroutine, as [os/exec.Cmd.Start] does.
// The child has every signal at its default and unblocked, and only the descriptors that it is given.
func Cleanly(start func() error) error {
	shedInheritance()
	runtime.LockOSThread() // a child gets the mask of the thread that forks
	defer runtime.UnlockOSThread()
	defer setSignalMask(setSignalMask(signalMask{}))
	return start()
}

var shedInheritance = sync.OnceFunc(func() {
	resetReservedSignals()
	// To catch a signal and drop it is the same for us, but exec resets a handler.
	dropped := make(chan os.Signal, 1)
	for number, ignored := 1, ignoredSignals(); ignored != 0; number, ignored = number+1, ignored>>1 {
		if ignored&1 != 0 {
			signal.Notify(dropped, syscall.Signal(number))
		}
	}
	descriptors, _ := os.ReadDir("/dev/fd") // without it, nothing says which are open
	for _, entry := range descriptors {
		if fd, _ := strconv.Atoi(entry.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
})
