package verbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// dismissTimeout is how long a caller has to confirm that it saw a session exit.
const dismissTimeout = time.Second

var errDetached = errors.New("detached")

// A switchError ends one view in order to begin another.
type switchError struct{ to *sessions.Session }

func (e *switchError) Error() string { return "switching to session " + e.to.ID() }

// An attachment is a caller's stay at a terminal, during which it views one session after another.
type attachment struct {
	*request
	flags  viewFlags
	prefix hotkey.Key
	pacer  *pacer
	colors colorProbe

	// outputMu keeps what is written in whole pieces, and guards resume.
	outputMu sync.Mutex
	resume   offsetEvent
}

func newAttachment(r *request, flags viewFlags) (a *attachment, err error) {
	a = &attachment{request: r, flags: flags, pacer: newPacer(r.Acknowledge)}
	if a.prefix, err = hotkey.Parse(cmp.Or(flags.Prefix, r.service.Prefix, hotkey.Default)); err != nil {
		return nil, err
	}
	if r.Terminal == nil {
		a.prefix = hotkey.None
	}
	if flags.Colors != "" {
		colors, err := sessions.ParseColors(flags.Colors)
		if err != nil {
			return nil, err
		}
		a.colors.known = &colors
	}
	if flags.Since == nil && flags.Position != "" {
		return nil, errors.New("--position needs --since")
	}
	return a, nil
}

// run views s, and any session that the caller switches to.
func (a *attachment) run(ctx context.Context, s *sessions.Session) error {
	var pacing sync.WaitGroup
	defer pacing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pacing.Go(func() { a.pacer.run(ctx) })
	defer a.colors.settle()

	for {
		err := a.view(ctx, s)
		if next, ok := errors.AsType[*switchError](err); ok {
			s, a.flags.Since, a.flags.Position = next.to, nil, ""
			continue
		}
		if errors.Is(err, errDetached) {
			fmt.Fprintf(a.errOut, "[detached from %s]\n", label(s.Info()))
			return nil
		}
		return err
	}
}

// view shows one session until it exits, or until the returned error.
func (a *attachment) view(ctx context.Context, s *sessions.Session) error {
	wasRunning := s.Info().State == sessions.Running
	v, err := a.join(s)
	if err != nil {
		return err
	}
	err = a.exchange(ctx, v)
	_ = a.deliver(v.Leave()) // If the link is broken, err says so.
	if !errors.Is(err, sessions.ErrExited) {
		return err
	}

	if a.Terminal != nil && !wasRunning {
		fmt.Fprintf(a.errOut, "[%s has exited]\n", label(s.Info()))
	}
	// A viewer on a sleeping laptop looks attached, but has not seen the result of its build.
	if a.Terminal != nil && a.pacer.confirm(ctx, dismissTimeout) {
		v.Dismiss()
	}
	return exitAs(s)
}

// A view is an attachment's time with one session.
type view struct {
	*sessions.Viewer
	session *sessions.Session
	exact   bool
	scene   sessions.Scene // as the caller was last told
}

func (a *attachment) join(s *sessions.Session) (*view, error) {
	if s.ID() == a.Inside && a.Terminal != nil {
		return nil, errors.New("this terminal is that session; showing it in itself would never end")
	}
	f := a.flags
	readOnly := f.ReadOnly || !a.may(keys.Type, s.ID())
	options := sessions.ViewerOptions{
		Name: a.Name, Door: a.Door, Size: a.Terminal.Size(), FollowSize: f.FollowSize, Passive: f.Passive,
		ReadOnly: readOnly, Exact: f.Exact && !readOnly, Keep: f.Keep, Since: f.Since, Position: f.Position,
	}
	detail := "read-only"
	if !readOnly {
		options.AgentSocket, detail = a.agentSocket(), ""
	}
	viewer, err := s.Attach(options)
	if err != nil {
		return nil, err
	}
	a.record("attach", s.ID(), detail)
	if f.Repaint {
		viewer.Repaint()
	}
	if a.colors.known != nil {
		viewer.SetColors(*a.colors.known)
	}
	return &view{Viewer: viewer, session: s, exact: options.Exact}, nil
}

// exchange passes output one way and keys the other, each at its own pace, until either ends.
func (a *attachment) exchange(ctx context.Context, v *view) error {
	attached := attachedEvent{
		Type: "attached", ID: v.session.ID(), Viewer: v.Info().ID, ReadOnly: v.Info().ReadOnly,
		Resume: a.flags.resumeArgs(v.session.ID()), End: v.session.Info().Offset,
	}
	events := []any{attached}
	if a.flags.Since != nil {
		// Should the link fail before any output, the caller still knows where it is.
		events = append(events, map[string]any{"type": "offset", "offset": *a.flags.Since, "position": a.flags.Position})
	}
	if err := a.deliver(nil, events...); err != nil {
		return err
	}
	if a.Terminal != nil {
		a.Terminal.listen(func(size sessions.Size) { _ = v.Resize(size) }) // A bad size is ignored.
		defer a.Terminal.listen(nil)
	}

	var typing sync.WaitGroup
	defer typing.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	typing.Go(func() {
		if err := a.passKeys(ctx, v); err != nil {
			cancel(err)
		}
	})
	for ctx.Err() == nil {
		if err := a.passOutput(ctx, v); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (a *attachment) passOutput(ctx context.Context, v *view) error {
	// An exact viewer has nothing to gain from a short queue: it cannot skip.
	if !v.exact {
		budget, err := a.pacer.awaitRoom(ctx)
		if err != nil {
			return err
		}
		v.SetBudget(budget)
	}
	output, err := v.Next(ctx)
	if errors.Is(err, io.EOF) {
		return sessions.ErrExited
	}
	if err != nil {
		return err
	}

	a.outputMu.Lock()
	defer a.outputMu.Unlock()
	if events := v.news(output); len(events) > 0 {
		if err := a.deliver(nil, events...); err != nil {
			return err
		}
	}
	if output.Gap != (sessions.Gap{}) {
		a.warnGap(output.Gap)
	}
	a.resume = offsetEvent{Type: "offset", Offset: output.Offset, Position: output.Position}
	if err := a.deliver(output.Data, a.resume); err != nil {
		return err
	}
	if !v.exact {
		a.pacer.sent(len(output.Data))
	}
	return nil
}

// news returns the events that come before output's data.
func (v *view) news(output sessions.Output) (events []any) {
	if now, was := output.Scene, v.scene; now != nil {
		if now.Size != was.Size || now.Yours != was.Yours || now.Pinned != was.Pinned {
			events = append(events, sizeEvent{Type: "size", Size: now.Size, Yours: now.Yours, Pinned: now.Pinned})
		}
		if now.Title != was.Title {
			events = append(events, titleEvent{Type: "title", Title: now.Title})
		}
		if !slices.Equal(now.Viewers, was.Viewers) {
			events = append(events, viewersEvent{Type: "viewers", Viewers: now.Viewers})
		}
		v.scene = *now
	}
	if output.Gap != (sessions.Gap{}) {
		events = append(events, gapEvent{Type: "gap", Gap: output.Gap})
	}
	return events
}
