package service

import (
	"bytes"
	"context"
	"math"

	"github.com/panemux/panemux/internal/attention"
	"github.com/panemux/panemux/internal/vt"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// A Viewer is a caller's attachment to a session.
type Viewer struct {
	*sessions.Viewer
	Exact bool
	// Summons, if set before the viewer types, takes the id of each session that Summon sends it to.
	Summons chan<- string

	session *sessions.Session
	agent   string
	typists *typists
	unnest  func()
	board   *attention.Board
	gaze    *attention.Gaze // nil unless it is an owner's
}

// Leave detaches the viewer, and returns the bytes that undo every mode on its terminal.
func (v *Viewer) Leave() []byte {
	defer v.release()
	return v.Viewer.Leave()
}

// MakeWay is Leave for a terminal that is to show another session next.
func (v *Viewer) MakeWay() []byte {
	defer v.release()
	return v.Viewer.MakeWay()
}

func (v *Viewer) release() {
	v.SetLooking(false)
	v.unnest()
	v.typists.forget(v)
}

// Type passes the viewer's keys to the program, and blocks while the program does not read.
func (v *Viewer) Type(ctx context.Context, p []byte) error {
	if v.Summons != nil && bytes.ContainsAny(p, "\r\n") && !v.Info().ReadOnly {
		v.typists.note(v)
	}
	v.typed(p)
	return v.Viewer.Type(ctx, p)
}

// Send is Type for keys that have been kept waiting. They go even if the viewer has left since, and leave the size alone.
func (v *Viewer) Send(ctx context.Context, p []byte) error {
	if v.Info().ReadOnly {
		return sessions.ErrReadOnly
	}
	v.typed(p)
	return v.session.Send(ctx, p)
}

// Paste sends text as a terminal would paste it.
func (v *Viewer) Paste(ctx context.Context, text []byte) error {
	if v.Info().ReadOnly {
		return sessions.ErrReadOnly
	}
	v.typed(text)
	return v.session.Paste(ctx, text, false)
}

// Sheet returns the session's history and screen as they are now, wrapped to a size.
func (v *Viewer) Sheet(size sessions.Size) (*vt.Sheet, error) {
	copied := vt.New(1, 1, math.MaxInt32)
	if err := copied.Restore(v.session.Checkpoint()); err != nil {
		return nil, err
	}
	copied.Resize(size.Cols, size.Rows)
	return copied.Sheet(), nil
}

// Archives reports whether a viewer's session has its output kept on disk.
func (sv *Service) Archives(v *Viewer) bool {
	return !v.Session().NoArchive && sv.Archive.Limits().Total > 0
}

// Dismiss is for a session that is listed as exited, which is a little before its viewers have been told.
func (v *Viewer) Dismiss() {
	if exited(v.session) {
		v.Viewer.Dismiss()
	}
}

// ID is the session's.
func (v *Viewer) ID() string { return v.session.ID() }

// LeaveAgent lets the session keep the viewer's SSH agent after the viewer has gone, until takeBack is called.
func (v *Viewer) LeaveAgent() (takeBack func()) { return v.session.LendAgent(v.agent) }

// Session describes the session, even once it has been removed.
func (v *Viewer) Session() sessions.Info { return v.session.Info() }

// Attach adds c as a viewer, who is read-only unless c may type. The caller must call its Leave.
func (sv *Service) Attach(c Caller, ref string, options sessions.ViewerOptions) (*Viewer, error) {
	s, err := sv.find(c, keys.View, ref)
	if err != nil {
		return nil, err
	}
	options.Name, options.Door = c.Name, c.Door
	options.ReadOnly = options.ReadOnly || !sv.May(c, keys.Type, s.ID())
	options.Exact = options.Exact && !options.ReadOnly
	detail := "read-only"
	if !options.ReadOnly {
		if err := sv.permit(c, keys.Type, s); err != nil {
			return nil, err
		}
		options.AgentSocket, detail = sv.agentOf(c), ""
	}
	if options.Size == (sessions.Size{}) {
		c.Inside = "" // Its output goes to a pipe or a file.
	}
	unnest, err := sv.Nest(c, s.ID())
	if err != nil {
		return nil, err
	}
	viewer, err := s.Attach(options)
	if err != nil {
		unnest()
		return nil, err
	}
	sv.Record(c, "attach", s.ID(), detail)
	v := &Viewer{Viewer: viewer, Exact: options.Exact, session: s, agent: options.AgentSocket, typists: &sv.typists, unnest: unnest, board: sv.Attention}
	if c.Role == keys.Owner {
		v.gaze = sv.Attention.Gaze(s)
	}
	return v, nil
}
