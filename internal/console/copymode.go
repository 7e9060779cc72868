package console

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/console/overlay"
	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/sys/wake"
)

const (
	// noticeableWait is how long copy mode reads before it says so.
	noticeableWait = 200 * time.Millisecond
	// maxHeld bounds the bytes of input that wait for copy mode to end. Any more are dropped, with a complaint.
	maxHeld = 64 << 10
)

// A copyMode is a pane's copy mode, and the reading that is being done for it. The desk's lock guards it.
// Outcomes are acted on by the keyboard, so that they keep their order with keys.
type copyMode struct {
	*overlay.Copy
	running *overlay.Job // until its outcome has been taken, even if it has been abandoned
	cancel  context.CancelFunc
	outcome *overlay.Outcome
	since   time.Time // when it began to wait, for however many jobs

	held     []hotkey.Stroke // they follow a key that may end it
	heldSize int
}

func (m *copyMode) abandon() {
	if m.running != nil {
		m.cancel()
	}
}

// copyLocked gives presses to a pane's copy mode, which it enters if need be.
func (d *desk) copyLocked(place layout.Pane, byMouse bool, presses ...hotkey.Press) errand {
	p := d.panes[place.Session]
	if p == nil {
		return nil
	}
	if p.copying == nil {
		sheet, taken, err := d.service.Sheet(d.caller, p.viewer, sizeOf(place.Content()))
		if err != nil {
			return complaining(err.Error())
		}
		p.copying = &copyMode{Copy: overlay.NewCopy(sheet, d.olderOf(p, taken), byMouse)}
	}
	for _, press := range presses {
		p.copying.Press(press, place.Content())
	}
	d.followCopyLocked(p)
	return nil
}

func (d *desk) olderOf(p *pane, taken archive.Range) *overlay.Older {
	if !d.service.Archives(p.viewer) {
		return nil
	}
	caller := d.caller
	return overlay.NewOlder(func() (archive.Source, error) { return d.service.Browse(caller, p.viewer) }, taken)
}

// resumeCopyLocked tells a pane's copy mode how its job is getting on.
func (d *desk) resumeCopyLocked(p *pane) {
	m := p.copying
	if m == nil || m.running == nil {
		return
	}
	if m.outcome != nil {
		m.Finish(*m.outcome)
		m.running, m.outcome = nil, nil
	}
	if m.Job() != nil && time.Since(m.since) >= noticeableWait {
		m.ShowWait()
	}
	if m.running == nil || m.GaveUp() {
		if !m.GaveUp() && p == d.panes[d.scene.focus] {
			d.strokes = slices.Concat(m.held, d.strokes)
		}
		m.held, m.heldSize = nil, 0
	}
	d.followCopyLocked(p)
}

// followCopyLocked does what a pane's copy mode now calls for.
func (d *desk) followCopyLocked(p *pane) {
	m := p.copying
	if copied := m.Copied; copied != "" {
		d.copied = copied
		d.signals = append(base64.StdEncoding.AppendEncode(append(d.signals, "\x1b]52;c;"...), []byte(copied)), '\a')
		d.greeting = notice{fmt.Sprintf("Copied %d characters.", utf8.RuneCountInString(copied)), greetingTime}
	}
	job := m.Job()
	if job != m.running {
		m.abandon()
	}
	switch {
	case m.Done:
		p.copying = nil
	case job == nil:
		m.since = time.Time{}
	case m.since.IsZero():
		m.since = time.Now()
		time.AfterFunc(noticeableWait, func() { d.unsettle(func() {}) })
	}
	if job != nil && m.running == nil {
		ctx, cancel := context.WithCancel(d.ctx)
		m.running, m.cancel = job, cancel
		d.workers.Go(func() {
			defer cancel()
			outcome := job.Run(ctx)
			d.unsettle(func() { m.outcome = &outcome })
		})
	}
}

// unsettle makes a change that the keyboard has to follow.
func (d *desk) unsettle(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
	d.settled = false
	wake.Up(d.wake)
}

func (d *desk) mayLeaveCopyLocked() bool {
	return d.copying(d.scene.focus) && d.panes[d.scene.focus].copying.MayLeave()
}

// hold keeps whatever follows a key that waits in copy mode and may end it, until it is known who that is for.
// Detaching and stopping the job never wait.
func (d *desk) hold(stroke hotkey.Stroke) (bool, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.copying(d.scene.focus) || d.switcher != nil || d.prompt != nil || d.help != nil || d.options.Bindings[stroke.Key] == "detach" {
		return false, nil
	}
	m := d.panes[d.scene.focus].copying
	if m.Job() == nil || !m.MayLeave() && !stroke.Pasted && len(m.held) == 0 {
		return false, nil
	}
	if stroke.Key == "" && !stroke.Pasted {
		rest := stroke.Text
		for press := range hotkey.Presses(stroke.Text) {
			if m.Stops(press) { // What came before it goes with the rest.
				m.held, m.heldSize = nil, 0
				if len(rest) == len(stroke.Text) {
					return false, nil
				}
				d.strokes = slices.Insert(d.strokes, 0, hotkey.Stroke{Text: rest})
				return true, nil
			}
			rest = rest[len(press.Sent):]
		}
	}
	if m.heldSize += len(stroke.Text) + 1; m.heldSize > maxHeld {
		return true, complaintError("Some keys were dropped, since copy mode is still reading. Esc stops it.")
	}
	stroke.Text = slices.Clone(stroke.Text)
	m.held = append(m.held, stroke)
	return true, nil
}
