// Package threads lets a process outlive the limit on processes (ulimit -u), which counts threads too.
package threads

import (
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// A Quota bounds how many threads one kind of work can hold. Each system call that blocks holds one,
// and even open does, in every thread at once, while the kernel grows the table of descriptors.
type Quota chan struct{}

// Take waits for a turn.
func (q Quota) Take() (release func()) {
	q <- struct{}{}
	return func() { <-q }
}

// Reserve starts a thread for each processor, and spare more for system calls that block.
// Go's runtime dies if it is refused a thread, but it reuses idle ones and never ends them.
// A quarter of the limit is the most that is taken.
func Reserve(spare int) {
	n := uint64(runtime.GOMAXPROCS(0) + spare)
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NPROC, &limit) == nil {
		n = min(n, limit.Cur/4)
	}
	var started, finished sync.WaitGroup
	started.Add(int(n))
	for range n {
		finished.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			started.Done()
			started.Wait()
		})
	}
	finished.Wait()
}
