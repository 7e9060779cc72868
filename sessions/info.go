package sessions

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panemux/panemux/internal/status"
)

// State says whether a session's program is alive.
type State string

// The states of a session.
const (
	Running State = "running"
	Exited  State = "exited"
	// Archived is that of a session which has left the list. Only its output can be read.
	Archived State = "archived"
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
	Offset       int64        `json:"offset"`               // bytes of output so far
	Recording    bool         `json:"recording"`            // false once a limit or the disk has cut the recording short
	Recorded     bool         `json:"recorded"`             // there is a recording, whole or not
	NoArchive    bool         `json:"no_archive,omitempty"` // none of its output goes to disk
	Sandbox      bool         `json:"sandbox"`
	Container    string       `json:"container"`
	PairedWith   string       `json:"paired_with"`
	// Foreground names the program that has the terminal. It is empty after the exit, and in a container.
	Foreground string `json:"foreground"`
	// Status is working, waiting, idle or exited.
	Status string `json:"status"`
	// Attention is nil unless the session needs someone.
	Attention *Attention `json:"attention"`
	// Host is empty, unless a hub tells of a session on another machine. ID then starts with it and a slash.
	Host string `json:"host"`
	// Offline says that the hub has lost its link to that machine. The rest is as it was last told.
	Offline bool `json:"offline,omitempty"`
	// ExitedAt is zero while the program runs. If nobody saw it exit, it is when it was found gone.
	ExitedAt time.Time `json:"exited_at,omitzero"`
	// ListedAt orders the list. It is CreatedAt, or that of the first session that this one descends from.
	ListedAt time.Time `json:"listed_at"`
	// Earlier holds the ids of the sessions that this one has replaced, the latest first. They name their recordings.
	Earlier []string `json:"earlier,omitempty"`
}

// On returns the session as the users of a hub know it, to whom this machine is host. An empty host changes nothing.
func (info Info) On(host string) Info {
	if host == "" {
		return info
	}
	info.Host, info.ID, info.Earlier = host, host+"/"+info.ID, slices.Clone(info.Earlier)
	if info.PairedWith != "" {
		info.PairedWith = host + "/" + info.PairedWith
	}
	for i, id := range info.Earlier {
		info.Earlier[i] = host + "/" + id
	}
	return info
}

// Label is what a person calls the session: its name after any host's, or else its id.
func (info Info) Label() string {
	if info.Host != "" && info.Name != "" {
		return info.Host + "/" + info.Name
	}
	return cmp.Or(info.Name, info.ID)
}

// ViewerInfo describes a viewer to the others.
type ViewerInfo struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Door     string    `json:"door"`
	ReadOnly bool      `json:"read_only"`
	Since    time.Time `json:"since"`
}

// Info describes the session as it is now.
func (s *Session) Info() Info {
	info := s.describe()
	s.noticeForeground(info.Foreground)
	return info
}

func (s *Session) describe() Info {
	foreground, dir := s.inFront()
	s.listing.refreshDir(dir)
	f := s.listing.read()
	if f.Spec.Container != "" {
		foreground = "" // The system knows only the engine's client.
	}
	state, standing := Running, *s.listing.standing.Load()
	if !f.ExitedAt.IsZero() {
		state, standing.status = Exited, status.Exited
	}
	return Info{
		ID: s.id, Name: f.Spec.Name, State: state, ExitCode: f.ExitCode, Command: f.Command, Foreground: foreground,
		Dir: f.Dir, Title: f.Title, Cols: f.Size.Cols, Rows: f.Size.Rows, SizePinned: f.Pinned, PID: f.PID,
		Viewers: slices.Clone(*s.listing.viewers.Load()), CreatedAt: f.CreatedAt, LastActivity: f.LastActivity, Offset: f.End,
		Recording: f.Spec.Record && !s.recorder.cut.Load(), Recorded: f.Spec.Record, NoArchive: f.Spec.NoArchive,
		Sandbox: f.Spec.Sandbox, Container: f.Spec.Container, PairedWith: f.Spec.PairedWith,
		Status: string(cmp.Or(standing.status, status.Working)), Attention: standing.attention,
		ExitedAt: cmp.Or(f.EndedAt, f.ExitedAt), ListedAt: s.listedAt, Earlier: slices.Clone(f.Earlier),
	}
}

func (s *Session) viewerInfosLocked() []ViewerInfo {
	infos := make([]ViewerInfo, len(s.viewers))
	for i, v := range s.viewers {
		infos[i] = v.info
	}
	return infos
}

// A listing is a copy of what is known of a session, so that no look-up waits for output or a paint.
type listing struct {
	viewers    atomic.Pointer[[]ViewerInfo]
	standing   atomic.Pointer[standing]
	foreground atomic.Pointer[string] // as last told to anyone

	mu       sync.Mutex
	facts    facts
	shellDir string // from OSC 7
}

// listLocked gives the listing the session's facts, and takes the directory from it.
func (s *Session) listLocked() {
	l := &s.listing
	l.mu.Lock()
	defer l.mu.Unlock()
	s.facts.Dir, s.facts.End = l.facts.Dir, s.journal.End()
	l.facts, l.shellDir = s.facts, s.screen.Directory()
}

func (l *listing) read() facts {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.facts
}

// refreshDir prefers programDir, the system's word on the directory, to the shell's, which goes stale when the
// shell stops reporting, and may be another host's. In a container the system knows only the engine's client.
func (l *listing) refreshDir(programDir string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.facts.Spec.Container != "" {
		programDir = ""
	}
	if l.facts.ExitedAt.IsZero() {
		l.facts.Dir = cmp.Or(programDir, l.shellDir, l.facts.Dir)
	}
}
