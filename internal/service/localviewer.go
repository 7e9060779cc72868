package service

import (
	"bytes"
	"context"
	"sync/atomic"

	"github.com/panemux/panemux/internal/attention"
	"github.com/panemux/panemux/sessions"
)

// A localViewer is the Viewer of a session on this machine.
type localViewer struct {
	*sessions.Viewer
	exact   bool
	summons atomic.Pointer[chan<- string]

	session *sessions.Session
	agent   string
	typists *typists
	unnest  func()
	board   *attention.Board
	gaze    *attention.Gaze // nil unless it is an owner's
}

func (v *localViewer) Leave() []byte {
	defer v.release()
	return v.Viewer.Leave()
}

func (v *localViewer) MakeWay() []byte {
	defer v.release()
	return v.Viewer.MakeWay()
}

func (v *localViewer) release() {
	v.SetLooking(false)
	v.unnest()
	v.typists.forget(v)
}

func (v *localViewer) Type(ctx context.Context, p []byte) error {
	v.announce(p)
	return v.Viewer.Type(ctx, p)
}

func (v *localViewer) Offer(p []byte) int {
	v.announce(p)
	return v.Viewer.Offer(p)
}

// announce comes before the keys, since the program may answer them at once.
func (v *localViewer) announce(p []byte) {
	if v.summons.Load() != nil && bytes.ContainsAny(p, "\r\n") && !v.Info().ReadOnly {
		v.typists.note(v)
	}
	v.typed(p)
}

func (v *localViewer) Send(ctx context.Context, p []byte) error {
	if v.Info().ReadOnly {
		return sessions.ErrReadOnly
	}
	v.typed(p)
	return v.session.Send(ctx, p)
}

func (v *localViewer) Paste(ctx context.Context, text []byte) error {
	if v.Info().ReadOnly {
		return sessions.ErrReadOnly
	}
	v.typed(text)
	return v.session.Paste(ctx, text, false)
}

// Dismiss is for a session that is listed as exited, which is a little before its viewers have been told.
func (v *localViewer) Dismiss() {
	if exited(v.session) {
		v.Viewer.Dismiss()
	}
}

func (v *localViewer) ID() string { return v.session.ID() }

func (v *localViewer) LeaveAgent() (takeBack func()) { return v.session.LendAgent(v.agent) }

func (v *localViewer) Session() sessions.Info { return v.session.Info() }

func (v *localViewer) Exact() bool { return v.exact }

func (v *localViewer) SetSummons(summons chan<- string) {
	if summons != nil {
		v.summons.Store(&summons)
	}
}

func (*localViewer) Joined(context.Context) error { return nil }

func (*localViewer) InTransit() bool { return false }

func (*localViewer) Settle(context.Context) (arrived bool) { return true }
