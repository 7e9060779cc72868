package attention

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/panemux/panemux/internal/status"
	"github.com/panemux/panemux/sessions"
)

// longCommand is how long a command must run untouched for its end to be marked.
const longCommand = 5 * time.Second

// A stint is a shell's time away from its prompt. Commands that were typed ahead make one stint, since no look falls between them.
type stint struct {
	since   time.Time // zero at a prompt
	command string    // the latest
	program string    // the latest in front, other than the shell

	known   int // the number of the last failure from before the stint, or before its last key
	knownAt time.Time
}

func (w *watch) followCommandLocked(verdict status.Verdict, seen *sessions.Sighting) {
	if w.Said.Status != "" {
		return
	}
	s := &w.stint
	if !verdict.Prompt && s.since.IsZero() {
		s.since = time.Now().Add(-min(seen.Quiet, status.Lull))
	}
	isLong := !s.since.IsZero() && min(time.Since(s.since), time.Since(w.typedAt)) >= longCommand
	if !verdict.Prompt {
		if s.follow(seen, w.typedAt); isLong {
			w.Long = s.command
		}
		return
	}
	if (isLong || w.Long != "") && !seen.Collected {
		w.markLocked(Finished, s.outcome(seen, w.Long))
	}
	w.stint, w.Long = stint{}, ""
}

func (s *stint) follow(seen *sessions.Sighting, typedAt time.Time) {
	if !s.knownAt.After(typedAt) {
		s.known, s.knownAt = seen.Failure.Number, time.Now()
	}
	if s.program == "" || !seen.IsShell {
		s.program = seen.Program()
	}
	if s.command = s.program; seen.Running && seen.Command != "" {
		s.command = seen.Command
	}
}

// outcome tells of the stint's last failure, or else of its last command. After a restart, only long may be left of that.
func (s *stint) outcome(seen *sessions.Sighting, long string) string {
	switch failure := seen.Failure; {
	case seen.Running: // The marks are of a nested shell's start, and it sends none of its own.
		return outcome(cmp.Or(s.program, long), nil)
	case failure.Number != s.known && failure.Command != "" && !s.knownAt.IsZero():
		return outcome(failure.Command, &failure.Status)
	}
	return outcome(cmp.Or(seen.Command, long, s.command), seen.Status)
}

func outcome(command string, code *int) string {
	if command = fmt.Sprintf("%.200s", strings.TrimSpace(command)); code == nil {
		return command
	}
	return fmt.Sprintf("%s (status %d)", command, *code)
}
