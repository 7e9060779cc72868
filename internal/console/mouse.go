package console

import (
	"bytes"
	"image"

	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/vt"
	"github.com/panemux/panemux/sessions"
)

// wheelKeys is how many cursor keys a notch of the wheel is to a full-screen program that has not asked for the mouse.
const wheelKeys = 3

// A pointer is what the mouse has hold of, from a press to its release.
type pointer struct {
	pressed vt.Mouse
	session string // whose pane it went down in
	divider *layout.Divider
	dragged layout.Tree // the layout with the divider where the mouse is
}

func (d *desk) pointLocked(m vt.Mouse) errand {
	held := d.pointer
	if m.Released {
		d.pointer = pointer{}
	}
	place := d.plan.PaneAt(m.Cell)
	switch {
	case held.divider != nil && m.Dragged():
		d.pointer.dragged = d.tree.Move(*held.divider, m.Cell)
		return nil
	case held.divider != nil && m.Released && held.dragged.IsSplit():
		return d.reshaping(func(tree layout.Tree, _ string) layout.Tree { return tree.Move(*held.divider, m.Cell) })
	case held.session != "" && (m.Moved() || m.Released):
		return d.pointAtLocked(d.plan.Pane(held.session), m, held.pressed)
	case m.Moved() && place.Session != d.scene.focus, m.Released:
		return nil
	case m.Wheel() != 0 || m.Moved():
		return d.pointAtLocked(place, m, m)
	}

	if _, area := d.call(); m.Cell.In(area) {
		return d.opening(func() (sessions.Info, error) { return d.nextInNeed(d.scene.focus) })
	}
	if tab := d.tabAt(m.Cell); tab.Sessions() != nil {
		session, _ := d.session(d.entranceOf(tab))
		return d.opening(func() (sessions.Info, error) { return session, nil })
	}
	d.pointer = pointer{pressed: m}
	if divider, ok := d.plan.DividerAt(m.Cell); ok && m.Clicked() {
		d.pointer.divider = &divider
	}
	focusing := d.focusLocked(place.Session)
	if !m.Cell.In(place.Content()) {
		return focusing
	}
	d.pointer.session = place.Session
	return inTurn(focusing, d.pointAtLocked(place, m, m))
}

// pointAtLocked gives a report to a pane's program, or else uses it to scroll or to select from where the button was pressed.
func (d *desk) pointAtLocked(place layout.Pane, m, pressed vt.Mouse) errand {
	p := d.panes[place.Session]
	if p == nil {
		return nil
	}
	session, _ := d.session(place.Session)
	reachable := session.State == sessions.Running && !p.viewer.Info().ReadOnly
	switch modes := p.screen.Modes(); {
	case p.copying != nil:
		return d.copyLocked(place, true, hotkey.Press{Mouse: &m})
	case reachable && p.screen.TracksMouse():
		m.Cell = m.Cell.Sub(place.Content().Min)
		return d.typing(p, p.screen.AppendMouse(nil, m))
	case reachable && modes.AltScreen && m.Wheel() != 0:
		key := []byte{'\x1b', '[', map[int]byte{-1: 'A', 1: 'B'}[m.Wheel()]}
		if modes.AppCursor {
			key[1] = 'O'
		}
		return d.typing(p, bytes.Repeat(key, wheelKeys))
	case m.Wheel() < 0:
		return d.copyLocked(place, true, hotkey.Press{Mouse: &m})
	case m.Dragged() && pressed.Clicked():
		return d.copyLocked(place, true, hotkey.Press{Mouse: &pressed}, hotkey.Press{Mouse: &m})
	}
	return nil
}

// tabAt returns the place whose name is on a cell of the status line, or an empty tree.
func (s *scene) tabAt(cell image.Point) layout.Tree {
	for _, tab := range s.tabs() {
		if cell.In(tab.area) {
			return tab.place
		}
	}
	return layout.Tree{}
}

// afterMouse returns what follows the mouse reports that text starts with.
func afterMouse(text []byte) []byte {
	for press := range hotkey.Presses(text) {
		if press.Mouse == nil {
			break
		}
		text = text[len(press.Sent):]
	}
	return text
}

// endsClick reports whether a stroke only moves the mouse or lets go of it. That must not take away what the click has to say.
func endsClick(stroke hotkey.Stroke) bool {
	for press := range hotkey.Presses(stroke.Text) {
		if press.Mouse == nil || !press.Mouse.Released && !press.Mouse.Moved() {
			return false
		}
	}
	return stroke.Key == ""
}
