package service

import (
	"context"
	"math"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/vt"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// maxForeignHistory bounds the lines that another machine can have this one draw for a sheet.
const maxForeignHistory = 50_000

// A Viewer is a caller's attachment to a session, here or on a host. Its methods are those of [sessions.Viewer] unless they say otherwise.
type Viewer interface {
	// ID is the session's.
	ID() string
	// Session describes the session, even once it has been removed.
	Session() sessions.Info
	// Joined waits until it is attached, which on a host takes a round trip. Info has no id until then.
	Joined(context.Context) error
	Info() sessions.ViewerInfo
	Exact() bool

	// Next may also return an *InterruptionError, after which the viewer goes on.
	Next(context.Context) (sessions.Output, error)
	TracksMouse() bool
	SetBudget(bytes int)
	Repaint()
	Resize(sessions.Size) error
	SetDisplay(sessions.Display)
	// SetLooking says whether its user has the session before their eyes. Only an owner's look counts.
	SetLooking(bool)
	// SetSummons, before it types, gives it a channel for the id of each session that Summon sends it to.
	SetSummons(chan<- string)

	Type(context.Context, []byte) error
	Offer([]byte) (taken int)
	// Send is Type for keys that have been kept waiting. They go even if the viewer has left since, and leave the size alone.
	Send(context.Context, []byte) error
	// Paste sends text as a terminal would paste it.
	Paste(context.Context, []byte) error
	EndInput(context.Context) error
	// InTransit reports whether it has taken input that may not have reached the session. That goes on after Leave, until Settle.
	InTransit() bool
	// Settle is for a viewer that has left. It waits for its input to arrive, and gives that up when ctx ends.
	Settle(context.Context) (arrived bool)

	Leave() (goodbye []byte)
	MakeWay() (goodbye []byte)
	Dismiss()
	// LeaveAgent lets the session keep the viewer's SSH agent after the viewer has gone, until takeBack is called.
	LeaveAgent() (takeBack func())
}

// An InterruptionError is news of the link to a viewer's host, for its user.
type InterruptionError struct {
	Text string
	// Away says that it holds until the next output, which paints the screen again.
	Away bool
}

func (e *InterruptionError) Error() string { return e.Text }

// Attach adds c as a viewer, who is read-only unless c may type. The caller must call its Leave.
func (sv *Service) Attach(c Caller, ref string, options sessions.ViewerOptions) (Viewer, error) {
	if host, err := sv.Locate(c, ref); err != nil {
		return nil, err
	} else if host != "" {
		return sv.attachOn(c, host, ref, options)
	}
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
	v := &localViewer{Viewer: viewer, exact: options.Exact, session: s, agent: options.AgentSocket, typists: &sv.typists, unnest: unnest, board: sv.Attention}
	if c.Role == keys.Owner {
		v.gaze = sv.Attention.Gaze(s)
	}
	return v, nil
}

func (sv *Service) attachOn(c Caller, name, ref string, options sessions.ViewerOptions) (Viewer, error) {
	session, err := sv.findOn(c, keys.View, name, ref)
	if err != nil {
		return nil, err
	}
	host, _ := sv.Roster.Host(name)
	options.ReadOnly = options.ReadOnly || host.ReadOnly || !sv.May(c, keys.Type, session.ID)
	options.Exact = options.Exact && !options.ReadOnly
	sv.Record(c, "attach", session.ID, "on "+name)
	return sv.Links.View(c, session, options), nil
}

// A checkpoint is a session's history and screen, between its offsets just before that was taken and just after.
type checkpoint struct {
	State []byte        `json:"state"`
	Taken archive.Range `json:"taken"`
}

func checkpointOf(s *sessions.Session) checkpoint {
	before := s.Info().Offset
	state := s.Checkpoint()
	return checkpoint{state, archive.Range{From: before, To: s.Info().Offset}}
}

// Sheet returns the history and screen of a viewer's session as they are now, wrapped to a size, and the output within which they end.
func (sv *Service) Sheet(c Caller, v Viewer, size sessions.Size) (_ *vt.Sheet, taken archive.Range, err error) {
	var now checkpoint
	lines := maxForeignHistory
	if local, ok := v.(*localViewer); ok {
		now, lines = checkpointOf(local.session), math.MaxInt32
	} else if err := sv.ask(c, v.Session().Host, "capture", v.ID(), Question{Checkpoint: v.ID()}, &now); err != nil {
		return nil, taken, err
	}
	copied := vt.New(1, 1, lines)
	if err := copied.Restore(now.State); err != nil {
		return nil, taken, err
	}
	copied.Resize(size.Cols, size.Rows)
	return copied.Sheet(), now.Taken, nil
}

// Archives reports whether a viewer's session has its output kept on disk. A host's is taken to, unless it has been told not to.
func (sv *Service) Archives(v Viewer) bool {
	session := v.Session()
	return !session.NoArchive && (session.Host != "" || sv.Archive.Limits().Total > 0)
}
