package sessions

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/panemux/panemux/internal/status"
	"github.com/panemux/panemux/internal/sys/pty"
	"github.com/panemux/panemux/internal/vt"
	"github.com/panemux/panemux/sessions/internal/procs"
	"github.com/panemux/panemux/sessions/internal/shell"
)

// maxFamily bounds the processes that are looked at for a program that a wrapper, such as npx, has started.
const maxFamily = 8

// Attention is a mark on a session, which stays until someone looks.
type Attention struct {
	Reason  string    `json:"reason"` // waiting, finished, exited, bell or notification
	Message string    `json:"message"`
	Time    time.Time `json:"time"`
}

// LearntOfExit returns when a server found that the program had exited, or zero. It is for panemux's other packages.
func (s *Session) LearntOfExit() time.Time { return s.exitTime() }

// A standing is what has been concluded about a session from outside.
type standing struct {
	status    status.Status
	attention *Attention
}

// SetStanding has the session listed with a status and a mark, which may be nil. It is for panemux's other packages.
func (s *Session) SetStanding(now status.Status, mark *Attention) {
	was := s.listing.standing.Swap(&standing{now, mark})
	if *was == (standing{now, mark}) {
		return
	}
	if mark != nil && mark != was.attention {
		s.publish(EventAttention, mark.Message)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.announceLocked()
}

// A Sighting is what Observe finds. It is for panemux's other packages.
type Sighting struct {
	status.Observation
	Statement *vt.Statement // new since the last sighting
	Collected bool          // the shell is starting, or the caller of Run has had its last command's result
	IsShell   bool          // the program in front is a shell, even a busy one
	Exited    bool
	Closing   bool
}

// Observe looks at the session. It reports false while that is being recovered or is exiting, and once the server stops.
func (s *Session) Observe() (seen Sighting, ready bool) {
	if !isClosed(s.ready) {
		return seen, false
	}
	if s.observeScreen(&seen) {
		ready = s.observeProcesses(&seen)
	}
	s.runner.mu.Lock()
	defer s.runner.mu.Unlock()
	seen.Collected = s.runner.dueAt.After(s.store.openedAt) // Keys may have come while an earlier server ran.
	return seen, ready || seen.Exited
}

func (s *Session) observeScreen(seen *Sighting) (running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.guardScreenLocked()
	seen.Closing, seen.Statement = s.closing, s.screen.TakeStatement()
	seen.Observation = status.Observation{
		Activity: s.screen.Activity(), Title: s.facts.Title, Screen: string(s.screen.AppendText(nil, false)),
		Cursor: s.screen.CursorLine(), AltScreen: s.screen.Modes().AltScreen, Quiet: time.Since(s.facts.LastActivity),
		Relayed: s.facts.Spec.Container != "",
	}
	seen.Exited = !s.facts.ExitedAt.IsZero()
	return !seen.Exited && s.failure == nil
}

func (s *Session) observeProcesses(o *Sighting) bool {
	defer inspectors.Take()()
	master := s.program.Master
	modes, err := pty.Modes(master)
	if _, exited := s.program.Status(); exited || err != nil {
		return false
	}
	group, _ := pty.Foreground(master)
	leader := procs.Member(group)
	process := shell.Inspect(leader)
	_, interactive := shell.Interactive(process.Argv)
	o.LineMode, o.Echo = modes.Lflag&unix.ICANON != 0, modes.Lflag&unix.ECHO != 0
	o.Reading, o.Asleep = pty.IsBeingRead(master), process.Asleep()
	o.Relayed, o.AtPrompt = o.Relayed || process.Relays(), interactive && process.AtPrompt(modes)
	if _, o.IsShell = shell.Interactive(process.Argv[:min(len(process.Argv), 1)]); o.IsShell {
		o.Shell = process.Asleep() // Otherwise it has left the terminal to a child.
	}
	for _, pid := range procs.Family(leader, maxFamily) {
		name, _ := procs.Name(pid)
		o.Programs = append(o.Programs, name)
		argv := process.Argv
		if pid != leader {
			argv = shell.Inspect(pid).Argv
		}
		o.Programs = append(o.Programs, scriptNames(argv)...)
	}
	return true
}

// interpreters are known by the scripts that they run. Their names may end in a version.
var interpreters = []string{"node", "bun", "deno", "python", "ruby", "perl", "sh", "bash", "dash", "zsh"}

// scriptNames returns the name that a program was called by, and if it is an interpreter, that of its script.
func scriptNames(argv []string) (names []string) {
	for _, arg := range argv {
		if len(names) > 0 && strings.HasPrefix(arg, "-") {
			continue
		}
		name := filepath.Base(arg)
		if names = append(names, strings.TrimSuffix(name, filepath.Ext(name))); len(names) > 1 || !slices.Contains(interpreters, strings.TrimRight(name, "0123456789.")) {
			break
		}
	}
	return names
}

// IsTyping reports whether input is keys, rather than what a terminal sends by itself.
func IsTyping(input []byte) bool {
	return len(input) > 0 && (input[0] != '\x1b' || !unprompted.Match(input))
}
