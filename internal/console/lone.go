package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

// confirmTimeout is how long a caller has to show that it is there, and has seen all that it was sent.
const confirmTimeout = time.Second

// A lone is the stage for one session's own bytes, which go into the terminal's own scrollback.
type lone struct {
	*Console
	viewer   service.Viewer
	live     bool           // the program was running when the stage began
	scene    sessions.Scene // as the caller was last told
	missed   int64          // bytes in gaps
	board    board
	position sessions.Position // of the last output
	offsets  offsetEncoder

	// outputMu guards these.
	unfinished bool   // the last output ended inside a sequence
	signals    []byte // the latest notification, while it waits for a place
}

// showLone shows one session until it exits, the caller detaches, or the returned error.
func (c *Console) showLone(ctx context.Context, ref string) error {
	l, err := c.join(ctx, ref)
	if err != nil {
		return err
	}
	c.visit(l.viewer.ID())
	err = l.exchange(ctx)
	defer c.left(l.viewer)
	if _, switching := errors.AsType[*switchError](err); switching {
		c.keepAgent(l.viewer)
		if l.shown.Load() {
			c.beneath = beneath{l.viewer.ID(), l.position.String()}
		}
		_ = c.Send(l.viewer.MakeWay()) // A broken link fails the next stage too.
		return err
	}
	_ = c.Send(l.viewer.Leave()) // If the link is broken, err says so.
	switch {
	case errors.Is(err, errDetached):
		fmt.Fprintf(c.ErrOut, "[detached from %s]\n", Label(l.viewer.Session()))
		return nil
	case errors.Is(err, sessions.ErrExited):
		return l.afterExit(ctx)
	}
	return err
}

// afterExit returns the outcome, unless the caller has another session to go back to.
func (l *lone) afterExit(ctx context.Context) error {
	session := l.viewer.Session()
	if l.Terminal != nil && !l.live {
		fmt.Fprintf(l.ErrOut, "[%s]\n", exitNotice(session))
	}
	// A viewer on a sleeping laptop looks attached, but has not seen the result of its build.
	if l.Terminal != nil && l.pacer.Confirm(ctx, confirmTimeout) {
		l.viewer.Dismiss()
	}
	if l.options.Piped && l.missed > 0 {
		return fmt.Errorf("%d bytes of output fell in a gap, since they were not read in time", l.missed)
	}
	next := l.fallback()
	if next == "" {
		return service.Outcome(session)
	}
	if _, err := l.service.Describe(l.caller, session.ID); err == nil && service.KeepsPane(session) {
		return &switchError{to: session.ID, desk: true} // A failure stays in sight.
	}
	l.greeting = notice{exitNotice(session), greetingTime}
	return &switchError{to: next}
}

func (c *Console) join(ctx context.Context, ref string) (*lone, error) {
	options := c.options.ViewerOptions
	options.Size, options.Display, options.Scrollback = c.Terminal.Size(), c.caller.Display, &c.scrollback
	viewer, err := c.attach(ref, options)
	if err != nil {
		return nil, err
	}
	if c.options.Repaint {
		viewer.Repaint()
	}
	if err := viewer.Joined(ctx); err != nil {
		viewer.Leave()
		return nil, err
	}
	c.gaze.turnTo(viewer)
	c.shown.Store(false)
	return &lone{Console: c, viewer: viewer, live: viewer.Session().State == sessions.Running}, nil
}

// exchange passes output one way and keys the other, each at its own pace, until either ends.
func (l *lone) exchange(ctx context.Context) error {
	events := []any{l.attachedTo(l.viewer)}
	if l.options.Since != nil {
		// Should the link fail before any output, the caller still knows where it is.
		events = append(events, map[string]any{"type": "offset", "offset": *l.options.Since, "position": l.options.Position})
	}
	if err := l.Send(nil, events...); err != nil {
		return err
	}
	if l.Terminal != nil {
		l.Terminal.listen(func(size sessions.Size) { _ = l.viewer.Resize(size) }) // A bad size is ignored.
		defer l.Terminal.listen(nil)
	}

	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	workers.Go(func() { l.herald.run(ctx, l) })
	if l.live {
		workers.Go(func() {
			if err := l.passKeys(ctx, l, nil); err != nil {
				cancel(err)
			}
		})
	}
	for ctx.Err() == nil {
		unchanged, text := l.board.read(ctx)
		if text != "" && l.shown.Load() {
			l.cover(unchanged, text)
		} else if err := l.passOutput(unchanged); err != nil && unchanged.Err() == nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// cover shows a notice on the top row until ctx ends. Output waits, or the notice would scroll into history.
func (l *lone) cover(ctx context.Context, text string) {
	l.showBanner(text)
	<-ctx.Done()
	l.viewer.Repaint()
}

// interrupt tells the caller what has become of the link to the session's host.
func (l *lone) interrupt(ctx context.Context, news *service.InterruptionError) {
	switch {
	case l.Terminal == nil || l.viewer.Exact() || !l.shown.Load():
		l.outputMu.Lock()
		defer l.outputMu.Unlock()
		if l.Warnf("%s", news.Text); l.shown.Load() {
			_ = l.Send(nil, l.resume) // A client shows nothing until it is told how to resume.
		}
	case news.Away:
		text := news.Text + "."
		if l.options.Prefix != hotkey.None {
			text += " " + l.howTo("detach") + " detaches."
		}
		l.showBanner(text)
	default:
		ctx, cancel := context.WithTimeout(ctx, noticeTime)
		defer cancel()
		l.cover(ctx, news.Text+".")
	}
}

func (l *lone) showBanner(text string) {
	l.outputMu.Lock()
	defer l.outputMu.Unlock()
	_ = l.Send(hotkey.Banner(text), l.resume) // A broken link fails the next output too.
}

func (l *lone) passOutput(ctx context.Context) error {
	v := l.viewer
	// An exact viewer has nothing to gain from a short queue: it cannot skip.
	if !v.Exact() {
		budget, err := l.pacer.AwaitRoom(ctx)
		if err != nil {
			return err
		}
		v.SetBudget(budget)
	}
	output, err := v.Next(ctx)
	if errors.Is(err, io.EOF) {
		return sessions.ErrExited
	}
	if news, ok := errors.AsType[*service.InterruptionError](err); ok {
		if news.Away && l.options.NoWait {
			return fmt.Errorf("host %s is %w", v.Session().Host, roster.ErrOffline)
		}
		l.interrupt(ctx, news)
		return nil
	}
	if err != nil {
		return err
	}

	l.outputMu.Lock()
	defer l.outputMu.Unlock()
	if events := l.news(output); len(events) > 0 {
		if err := l.Send(nil, events...); err != nil {
			return err
		}
	}
	if output.Gap != (sessions.Gap{}) {
		l.WarnGap(output.Gap)
		l.missed += output.Gap.To - output.Gap.From
	}
	l.position, l.unfinished = output.Position, output.Unfinished
	l.resume = offsetEvent{Type: "offset", Offset: output.Offset, Position: output.Position}
	if err := l.Send(output.Data, l.offsets.after(output)); err != nil {
		return err
	}
	if !l.shown.Swap(true) && l.options.Hint != "" {
		l.Warnf("%s", l.options.Hint)
	}
	if !v.Exact() {
		l.pacer.Sent(len(output.Data))
	}
	l.sendSignalsLocked()
	return nil
}

func (l *lone) hasTold(session sessions.Info) bool { return session.ID == l.viewer.ID() }

func (l *lone) signal(sequence []byte) {
	l.outputMu.Lock()
	defer l.outputMu.Unlock()
	l.signals = sequence
	l.sendSignalsLocked()
}

// sendSignalsLocked repeats the last offset, since they are no part of the session's output.
func (l *lone) sendSignalsLocked() {
	if l.signals != nil && l.shown.Load() && !l.unfinished {
		_ = l.Send(l.signals, l.resume) // A broken link fails the next output too.
		l.signals = nil
	}
}

// news returns the events that come before output's data.
func (l *lone) news(output sessions.Output) (events []any) {
	if now, was := output.Scene, l.scene; now != nil {
		if now.Size != was.Size || now.Yours != was.Yours || now.Pinned != was.Pinned {
			events = append(events, sizeEvent{Type: "size", Size: now.Size, Yours: now.Yours, Pinned: now.Pinned})
		}
		if now.Title != was.Title {
			events = append(events, titleEvent{Type: "title", Title: now.Title})
		}
		if !slices.Equal(now.Viewers, was.Viewers) {
			events = append(events, viewersEvent{Type: "viewers", Viewers: now.Viewers})
		}
		l.scene = *now
	}
	if output.Gap != (sessions.Gap{}) {
		events = append(events, gapEvent{Type: "gap", Gap: output.Gap})
	}
	return events
}

func (l *lone) focus() service.Viewer { return l.viewer }

func (l *lone) goTo(session sessions.Info) error {
	if session.ID == l.viewer.ID() {
		return nil
	}
	return &switchError{to: session.ID, desk: !isLive(session)}
}

func (l *lone) hold(hotkey.Stroke) (bool, error) { return false, nil }

func (l *lone) takeText(ctx context.Context, stroke hotkey.Stroke) error {
	text := stroke.Text
	if l.mouseLingers && !stroke.Pasted && !l.viewer.TracksMouse() {
		if text = afterMouse(text); len(text) == 0 {
			return nil
		}
	}
	l.mouseLingers = false
	return l.typeInto(ctx, l.viewer, text)
}

func (l *lone) obey(context.Context, string) error { return complaintError(l.onlyOnePane()) }

func (l *lone) settle() error {
	if l.aboutToOpen() || layout.Of(l.layouts, l.viewer.ID()).IsSplit() {
		return &switchError{to: l.viewer.ID(), desk: true}
	}
	return nil
}

func (l *lone) notify(text string) { l.board.post(text) }

func (l *lone) setDisplay(display sessions.Display) {
	l.caller.Display = display
	l.viewer.SetDisplay(display)
}
