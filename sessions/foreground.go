package sessions

import (
	"time"

	"github.com/panemux/panemux/internal/sys/pty"
	"github.com/panemux/panemux/internal/sys/threads"
	"github.com/panemux/panemux/sessions/internal/procs"
)

var inspectors = make(threads.Quota, 4)

// inFront asks the system about the foreground process, or failing that about the program.
// Both answers are empty after the exit.
func (s *Session) inFront() (name, dir string) {
	if s.program == nil {
		return "", ""
	}
	if _, exited := s.program.Status(); exited {
		return "", ""
	}
	defer inspectors.Take()()
	group, _ := pty.Foreground(s.program.Master)
	for _, pid := range []int{procs.Member(group), s.program.PID} {
		if name == "" {
			name, _ = procs.Name(pid)
		}
		if dir == "" { // That of sudo, for one, is hidden.
			dir, _ = procs.Directory(pid)
		}
	}
	return name, dir
}

// noticeForeground announces a change that came with no output, as in `sleep 9; ./quiet`.
// The system sends no word of one, so it is found by whoever looks next.
func (s *Session) noticeForeground(name string) {
	if told := s.listing.foreground.Swap(&name); told == nil || *told == name || !s.store.events.heard() {
		return
	}
	time.AfterFunc(0, func() { // A look-up never waits for the session's lock.
		s.mu.Lock()
		defer s.mu.Unlock()
		s.changedLocked()
	})
}
