package procs

import (
	"os"
	"time"

	"github.com/panemux/panemux/internal/sys/pidfd"
)

// orphanInterval is how often an orphan is looked for where there is no event for its exit.
const orphanInterval = 500 * time.Millisecond

// An Orphan is a process that is not our child, but whose exit we want to learn of.
type Orphan struct {
	pid    int
	handle *os.File // nil if the system gave none
}

// WatchOrphan may take a descriptor, until Await returns or Release is called.
func WatchOrphan(pid int) *Orphan { return &Orphan{pid: pid, handle: pidfd.Open(pid)} }

// Release gives up the descriptor. Await then polls, and is unlikely to learn the status.
func (o *Orphan) Release() {
	if o.handle != nil {
		o.handle.Close()
	}
}

// Await blocks until the process exits, and returns its status.
func (o *Orphan) Await() int {
	defer o.Release()
	if pidfd.Await(o.handle) != nil {
		for isRunning(o.pid) {
			time.Sleep(orphanInterval)
		}
	}
	return orphanStatus(o.pid, o.handle)
}
