package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/panemux/panemux/internal/attention"
	"github.com/panemux/panemux/internal/console/overlay"
	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/wake"
	"github.com/panemux/panemux/internal/vt"
	"github.com/panemux/panemux/sessions"
)

// framePatience is how long a paint waits for a program to finish drawing a frame.
const framePatience = 50 * time.Millisecond

const statusInterrupted = 128 + int(syscall.SIGINT)

// A desk is the stage for all that is not one session's own bytes: a layout, the switcher, copy mode.
// It feeds each pane's stream to an emulator of its own, and paints what it composes from them.
type desk struct {
	*Console
	ctx     context.Context
	end     context.CancelCauseFunc
	workers sync.WaitGroup
	dirty   chan struct{} // the terminal is due to be painted
	wake    chan struct{} // the keyboard is due to settle

	// These belong to the keyboard.
	pointer    pointer
	lastResize time.Time
	settledBy  <-chan struct{} // stands for the layouts that it last followed
	announced  string          // the focus, as the caller was last told

	mu sync.Mutex
	scene
	settled bool   // nothing has happened since, but typing
	signals []byte // bells and clipboard writes that are yet to be sent
}

// A pane is a session in sight.
type pane struct {
	viewer   service.Viewer
	screen   *vt.Terminal
	copying  *copyMode
	heard    int64  // of the screen's signals
	notified string // the last notification among them
	closed   bool
}

// showDesk shows the place of a session, or with "" only the switcher, until there is no more need of a desk.
func (c *Console) showDesk(ctx context.Context, focus string) error {
	events, err := c.service.Subscribe(c.caller, time.Time{})
	if err != nil {
		return err
	}
	defer events.Close()
	d := &desk{Console: c, dirty: make(chan struct{}, 1), wake: make(chan struct{}, 1), announced: "none yet"}
	d.scene = scene{sessions: events.Sessions, panes: map[string]*pane{}, refused: map[string]error{}, zoomed: c.zoomed, display: inPane(c.caller.Display), hint: c.hint(), needHint: c.needHint()}
	d.ctx, d.end = context.WithCancelCause(ctx)
	c.shown.Store(false)
	c.loadLayouts()
	d.setFocusLocked(focus)
	d.tree = layout.Of(c.layouts, focus)
	if focus == "" {
		d.openSwitcherLocked()
	}
	c.Terminal.listen(d.resize)

	painter := vt.NewPainter(1, 1) // Each paint gives it the size.
	d.workers.Go(func() { d.end(d.follow(events)) })
	if err = d.settle(); err == nil {
		d.workers.Go(func() { d.end(d.paint(painter)) })
		d.workers.Go(func() { c.herald.run(d.ctx, d) })
		err = c.passKeys(d.ctx, d, d.wake)
	}
	c.Terminal.listen(nil)
	c.mouseLingers = true
	d.end(err)
	d.workers.Wait()
	return d.leave(painter, context.Cause(d.ctx))
}

func (d *desk) leave(painter *vt.Painter, cause error) error {
	_, switching := errors.AsType[*switchError](cause)
	for _, p := range d.panes {
		d.closeLocked(p)
	}
	d.closeLocked(d.preview)
	if switching {
		_ = d.Send(painter.MakeWay(d.signals)) // A broken link fails the next stage too.
		return cause
	}
	_ = d.Send(painter.Leave(d.signals))
	if !errors.Is(cause, errDetached) {
		return cause
	}
	if session, listed := d.session(d.scene.focus); listed {
		fmt.Fprintf(d.ErrOut, "[detached from %s]\n", Label(session))
	} else if len(d.visited) > 0 {
		fmt.Fprintln(d.ErrOut, "[the sessions that you were in have ended]")
	}
	return nil
}

// follow keeps the list of sessions up to date.
func (d *desk) follow(events *service.Events) error {
	for {
		event, err := events.Next(d.ctx)
		d.mu.Lock()
		d.settled = false
		switch {
		case errors.Is(err, sessions.ErrLimit): // It has missed some, and starts afresh.
			err = &switchError{to: d.scene.focus, desk: true}
		case err != nil:
		case event.Type == sessions.EventRemoved:
			d.forget(event.ID)
		default:
			d.remember(event.Session)
		}
		d.mu.Unlock()
		if err != nil {
			return err
		}
		wake.Up(d.wake)
	}
}

// paint sends the terminal what has changed, as often as its link allows.
func (d *desk) paint(painter *vt.Painter) error {
	canvas := vt.NewCanvas()
	var frame []byte
	for {
		select {
		case <-d.dirty:
		case <-d.ctx.Done():
			return nil
		}
		if _, err := d.pacer.AwaitRoom(d.ctx); err != nil {
			return err
		}
		d.mu.Lock()
		d.compose(canvas)
		painter.Resize(d.size.Cols, d.size.Rows)
		frame, d.signals = append(painter.Paint(frame[:0], canvas.Terminal(), 0), d.signals...), nil
		position := deskPosition{screen: painter.Position(), covered: d.covered(), beneath: d.beneath}
		d.mu.Unlock()
		if len(frame) == 0 {
			continue
		}
		d.outputMu.Lock()
		d.resume = offsetEvent{Type: "offset", Position: position}
		err := d.Send(frame, d.resume)
		d.shown.Store(true)
		d.outputMu.Unlock()
		if err != nil {
			return err
		}
		d.pacer.Sent(len(frame))
	}
}

func (d *desk) resize(size sessions.Size) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.size = size
	d.arrangeLocked()
}

// settle follows the layouts and the sessions, and ends the desk once a lone session would do.
func (d *desk) settle() error {
	d.mu.Lock()
	err := d.settleLocked()
	hidden := d.switcher != nil || d.help != nil
	d.mu.Unlock()
	if hidden {
		d.gaze.turnTo(nil)
	} else if err == nil {
		d.gaze.turnTo(d.focus())
	}
	if err == nil && d.announced != d.scene.focus {
		err = d.announce()
	}
	return err
}

func (d *desk) settleLocked() error {
	if d.settled && d.settledBy == d.layoutsChanged {
		return nil // A needless paint would hold up the echo.
	}
	for _, p := range d.panes {
		d.resumeCopyLocked(p)
	}
	d.settled, d.settledBy = !d.aboutToOpen(), d.layoutsChanged
	present := func(id string) bool {
		session, listed := d.session(id)
		return listed && (service.KeepsPane(session) || d.copying(id))
	}
	layouts := layout.Keep(d.layouts, present)
	session, listed := d.session(d.scene.focus)
	if host := d.departedHostLocked(); !listed && host != "" && d.tree.IsSplit() {
		// Were the focus to move by itself, the next keys would run on another machine.
		d.setFocusLocked("")
		d.openSwitcherLocked()
		d.greeting = notice{"Host " + host + " has left the hub.", noticeTime}
	}
	if d.scene.focus != "" && (!listed || d.tree.IsSplit() && d.tree.Has(session.ID) && !present(session.ID)) {
		// Its room goes to its neighbours, and so does the focus.
		heir := ""
		if left := d.tree.Keep(present); left.Sessions() != nil {
			heir = d.entranceOf(left)
		}
		d.setFocusLocked(heir)
	}
	if d.scene.focus == "" && d.switcher == nil {
		if d.setFocusLocked(d.fallback()); d.scene.focus == "" {
			return errDetached
		}
	}
	d.tree, d.scene.places = layout.Of(layouts, d.scene.focus), d.Console.places(d.sessions, layouts, d.scene.focus)
	if d.pointer.dragged.IsSplit() && slices.Equal(d.pointer.dragged.Sessions(), d.tree.Sessions()) {
		d.tree = d.pointer.dragged
	}
	d.marked = slices.DeleteFunc(d.inNeed(d.sessions), func(other sessions.Info) bool { return other.ID == d.scene.focus })
	if !d.tree.IsSplit() {
		delete(d.scene.zoomed, d.scene.focus)
	}
	session, _ = d.session(d.scene.focus)
	if !d.tree.IsSplit() && isLive(session) && !d.covered() && !d.aboutToOpen() {
		return &switchError{to: session.ID}
	}
	d.arrangeLocked()
	return nil
}

// departedHostLocked returns the focus's host, if the hub has forgotten that.
func (d *desk) departedHostLocked() string {
	if host, _, remote := strings.Cut(d.scene.focus, "/"); remote && !d.service.HasHost(d.caller, host) {
		return host
	}
	return ""
}

// announce tells the caller how to come back to the focus, should the link fail.
func (d *desk) announce() error {
	d.announced = d.scene.focus
	events := []any{typeOnlyEvent{"prompt"}, map[string]any{"type": "resume", "resume": d.resumeArgs("")}}
	if v := d.focus(); v != nil {
		events = []any{d.attachedTo(v)}
	}
	d.outputMu.Lock()
	defer d.outputMu.Unlock()
	if d.shown.Load() {
		events = append(events, d.resume)
	}
	return d.Send(nil, events...)
}

func (d *desk) setFocusLocked(id string) {
	place := layout.Of(d.layouts, id)
	maps.DeleteFunc(d.scene.zoomed, func(other string, _ bool) bool { return other != id && place.Has(other) })
	if d.scene.focus = id; id != "" {
		d.visit(id)
	}
}

// arrangeLocked gives each session in sight a pane of its size, and lets the others go.
func (d *desk) arrangeLocked() {
	defer wake.Up(d.dirty)
	d.replan()
	maps.DeleteFunc(d.panes, func(id string, p *pane) bool {
		if d.plan.Pane(id).Session == "" {
			d.closeLocked(p)
		}
		return p.closed
	})
	for _, place := range d.plan.Panes {
		if p := d.fitLocked(d.panes[place.Session], place.Session, place.Content(), false); p != nil {
			if d.panes[place.Session] = p; p.copying != nil {
				p.copying.Fit(place.Content().Size())
			}
		}
	}
	var previewed overlay.Entry
	var area image.Rectangle
	if d.switcher != nil {
		d.switcher.SetEntries(d.entries())
		previewed, _ = d.switcher.Selected()
		area = d.switcher.Preview(areaOf(d.size))
	}
	d.preview = d.fitLocked(d.preview, previewed.ID, area, true)
}

// fitLocked returns a pane that shows a session at the size of area: p, if that will do. It is nil if there can be none.
func (d *desk) fitLocked(p *pane, id string, area image.Rectangle, preview bool) *pane {
	size := sizeOf(area)
	if p != nil && p.viewer.ID() == id && !area.Empty() {
		if cols, rows := p.screen.Size(); cols != size.Cols || rows != size.Rows {
			p.screen.Resize(size.Cols, size.Rows)
			_ = p.viewer.Resize(size) // It is no larger than the terminal.
		}
		return p
	}
	if d.closeLocked(p); id == "" || area.Empty() || d.refused[id] != nil {
		return nil
	}
	options := sessions.ViewerOptions{Size: size, Display: d.display, ReadOnly: d.options.ReadOnly || preview, Passive: d.options.Passive, Keep: d.options.Keep}
	viewer, err := d.attach(id, options)
	if errors.Is(err, sessions.ErrNotReady) && !preview {
		d.end(err) // A client tries again.
	}
	if err != nil {
		d.refused[id] = err
		return nil
	}
	p = &pane{viewer: viewer, screen: vt.New(size.Cols, size.Rows, 0)}
	d.workers.Go(func() {
		switch err := d.feed(p, !preview); {
		case err == nil || preview:
		case viewer.Session().Host != "" && d.ctx.Err() == nil && !errors.Is(err, sessions.ErrKicked):
			d.unsettle(func() { // One host's failure is no reason to take the other panes away.
				d.refused[id] = err
				d.closeLocked(p)
			})
		default:
			d.end(err)
		}
	})
	return p
}

// feed passes a session's stream to its pane until one of them ends. With audible, its signals go on to the terminal.
func (d *desk) feed(p *pane, audible bool) error {
	var lastWait time.Time
	for {
		output, err := p.viewer.Next(d.ctx)
		d.mu.Lock()
		closed := p.closed
		news, interrupted := errors.AsType[*service.InterruptionError](err)
		if interrupted && !news.Away {
			d.notice = news.Text + "."
		}
		if output.Scene != nil {
			d.own(p.viewer)
		}
		p.screen.Write(output.Data)
		for _, notice := range p.screen.TakeNotices() {
			p.notified = cmp.Or(notice.Message, p.notified)
		}
		if audible && len(d.signals) < maxSignals {
			d.signals, p.heard = p.screen.AppendSignals(d.signals, p.heard)
		}
		midFrame := p.screen.Modes().Synchronized
		d.mu.Unlock()
		switch {
		case closed:
			return nil
		case errors.Is(err, io.EOF):
			// A shell that is left after Ctrl-C has this status, and has not failed.
			if code := p.viewer.Session().ExitCode; code != nil && *code == statusInterrupted {
				p.viewer.Dismiss()
			}
			return nil
		case err != nil && !interrupted:
			return err
		case !midFrame:
			wake.Up(d.dirty)
		case time.Since(lastWait) > framePatience:
			lastWait = time.Now()
			time.AfterFunc(framePatience, func() { wake.Up(d.dirty) })
		}
	}
}

// maxSignals bounds the bytes of signals that wait for a slow link. Later ones wait in their panes, which keep the latest.
const maxSignals = 2 << 20

// hasTold knows that a pane in sight passes on its program's own bells and notifications.
func (d *desk) hasTold(session sessions.Info) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	p, mark := d.panes[session.ID], session.Attention
	return session.ID == d.scene.focus || p != nil && (mark.Reason == attention.Bell ||
		mark.Reason == attention.Notification && mark.Message != "" && strings.HasPrefix(p.notified, mark.Message))
}

func (d *desk) signal(sequence []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.signals) < maxSignals {
		d.signals = append(d.signals, sequence...)
	}
	wake.Up(d.dirty)
}

func (d *desk) closeLocked(p *pane) {
	if p == nil || p.closed {
		return
	}
	if p.closed = true; p.copying != nil {
		p.copying.abandon()
	}
	d.keepAgent(p.viewer)
	p.viewer.Leave()
	d.left(p.viewer)
	if !service.KeepsPane(p.viewer.Session()) {
		p.viewer.Dismiss()
	}
}

func (d *desk) focus() service.Viewer {
	d.mu.Lock()
	defer d.mu.Unlock()
	if p := d.panes[d.scene.focus]; p != nil {
		return p.viewer
	}
	return nil
}

func (d *desk) notify(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.notice = text
	wake.Up(d.dirty)
}

func (d *desk) setDisplay(display sessions.Display) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.caller.Display, d.display = display, inPane(display)
	for _, p := range d.panes {
		p.viewer.SetDisplay(d.display)
	}
}

// inPane is what a program in a pane can use of a terminal: no images reach it from there.
func inPane(display sessions.Display) sessions.Display {
	display.Sixel = false
	return display
}

func (c *Console) hint() string {
	if c.options.Prefix == hotkey.None {
		return ""
	}
	return c.howTo("help") + " for help"
}

func (c *Console) needHint() string {
	if c.options.Prefix == hotkey.None || c.options.Bindings.keysOf("attention") == "" {
		return ""
	}
	return ": " + c.howTo("attention")
}
