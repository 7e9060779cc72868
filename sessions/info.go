package sessions

import (
	"cmp"
	"time"

	"github.com/panemux/panemux/internal/sys/pty"
	"github.com/panemux/panemux/sessions/internal/procs"
)

// State says whether a session's program is alive.
type State string

// The states of a session.
const (
	Running State = "running"
	Exited  State = "exited"
)

// Info describes a session at one moment.
type Info struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	State State  `json:"state"`
	// ExitCode is nil while the program runs, and if nobody saw it exit, as in a reboot.
	ExitCode     *int         `json:"exit_code"`
	Command      string       `json:"command"`
	Dir          string       `json:"cwd"`
	Title        string       `json:"title"`
	Cols         int          `json:"cols"`
	Rows         int          `json:"rows"`
	SizePinned   bool         `json:"size_pinned"`
	PID          int          `json:"pid"`
	Viewers      []ViewerInfo `json:"viewers"`
	CreatedAt    time.Time    `json:"created_at"`
	LastActivity time.Time    `json:"last_activity"`
	Offset       int64        `json:"offset"` // bytes of output so far
	Recording    bool         `json:"recording"`
	Sandbox      bool         `json:"sandbox"`
	Container    string       `json:"container"`
	PairedWith   string       `json:"paired_with"`
}

// ViewerInfo describes a viewer to the others.
type ViewerInfo struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Door     string `json:"door"`
	ReadOnly bool   `json:"read_only"`
}

// Info describes the session as it is now.
func (s *Session) Info() Info {
	s.refreshDir()
	s.mu.Lock()
	defer s.mu.Unlock()
	f := &s.facts
	state := Running
	if !f.ExitedAt.IsZero() {
		state = Exited
	}
	return Info{
		ID: s.id, Name: f.Spec.Name, State: state, ExitCode: f.ExitCode,
		Command: f.Command,
		Dir:     f.Dir, Title: f.Title, Cols: f.Size.Cols, Rows: f.Size.Rows, SizePinned: f.Pinned, PID: f.PID,
		Viewers: s.viewerInfosLocked(), CreatedAt: f.CreatedAt, LastActivity: f.LastActivity, Offset: s.journal.End(),
		Recording: f.Spec.Record, Sandbox: f.Spec.Sandbox, Container: f.Spec.Container, PairedWith: f.Spec.PairedWith,
	}
}

func (s *Session) viewerInfosLocked() []ViewerInfo {
	infos := make([]ViewerInfo, len(s.viewers))
	for i, v := range s.viewers {
		infos[i] = v.info
	}
	return infos
}

// refreshDir prefers the system's word on the directory to the shell's (OSC 7), which goes
// stale when the shell stops reporting, and may be another host's. In a container the
// system knows only the engine's client.
func (s *Session) refreshDir() {
	dir := s.programDir()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.facts.Spec.Container != "" {
		dir = ""
	}
	if s.facts.ExitedAt.IsZero() {
		s.facts.Dir = cmp.Or(dir, s.screen.Directory(), s.facts.Dir)
	}
}

// programDir is the directory of the foreground process, or failing that of the program.
func (s *Session) programDir() string {
	if s.program == nil {
		return ""
	}
	if _, exited := s.program.Status(); exited {
		return ""
	}
	foreground, _ := pty.Foreground(s.program.Master)
	for _, pid := range []int{foreground, s.program.PID} {
		if dir, err := procs.Directory(pid); err == nil {
			return dir
		}
	}
	return ""
}
