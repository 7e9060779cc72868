package vt

import (
	"fmt"
	"image"
	"unicode/utf8"
)

// A Mouse is a report of the mouse.
type Mouse struct {
	Code     int         // xterm's: the button, and bits for modifiers, motion and the wheel
	Cell     image.Point // from 0
	Released bool
}

const (
	mouseButtons   = 3
	mouseModifiers = 4 | 8 | 16
	mouseMoved     = 32
	mouseWheel     = 64

	oldMouseOffset = 33 // is added to a cell's column and row in the oldest encodings
)

// Moved reports whether the mouse has moved, with a button held or not.
func (m Mouse) Moved() bool { return m.Code&mouseMoved != 0 }

// Clicked reports whether the left button has gone down.
func (m Mouse) Clicked() bool { return m.Code&^mouseModifiers == 0 && !m.Released }

// Dragged reports whether the mouse has moved with the left button held.
func (m Mouse) Dragged() bool { return m.Code&^mouseModifiers == mouseMoved }

// Wheel is -1 for a notch up, 1 for a notch down, and otherwise 0.
func (m Mouse) Wheel() int {
	switch m.Code &^ mouseModifiers {
	case mouseWheel:
		return -1
	case mouseWheel + 1:
		return 1
	}
	return 0
}

// TracksMouse reports whether the program has asked for the mouse.
func (t *Terminal) TracksMouse() bool { return t.modes.has(mouseTracking) }

// AppendMouse appends the report that the program would get of m, if any.
func (t *Terminal) AppendMouse(dst []byte, m Mouse) []byte {
	switch hovers := m.Code&mouseButtons == mouseButtons; {
	case !t.TracksMouse(), m.Released && t.modes.has(modeMousePress),
		m.Moved() && !t.modes.has(modeMouseMotion) && (hovers || !t.modes.has(modeMouseDrag)):
		return dst
	case t.modes.has(modeMousePress):
		m.Code &^= mouseModifiers
	}
	x, y := clamp(m.Cell.X, 0, t.cols-1), clamp(m.Cell.Y, 0, t.rows-1)
	if t.modes.has(modeMousePixels) {
		x, y = x*max(t.display.CellWidth, 1), y*max(t.display.CellHeight, 1)
	}
	final := 'M'
	if t.modes.has(modeMouseSGR | modeMousePixels) {
		if m.Released {
			final = 'm'
		}
		return fmt.Appendf(dst, "\x1b[<%d;%d;%d%c", m.Code, x+1, y+1, final)
	}
	if m.Released {
		m.Code |= mouseButtons
	}
	switch {
	case t.modes.has(modeMouseURXVT):
		return fmt.Appendf(dst, "\x1b[%d;%d;%dM", m.Code+' ', x+1, y+1)
	case t.modes.has(modeMouseUTF8):
		return utf8.AppendRune(utf8.AppendRune(utf8.AppendRune(append(dst, "\x1b[M"...), rune(m.Code+' ')), rune(x+oldMouseOffset)), rune(y+oldMouseOffset))
	}
	return append(dst, esc, '[', 'M', byte(m.Code+' '), byte(min(x+oldMouseOffset, 0xff)), byte(min(y+oldMouseOffset, 0xff)))
}

// AppendFocus appends the report that the program would get of gaining or losing the focus, if any.
func (t *Terminal) AppendFocus(dst []byte, gained bool) []byte {
	switch {
	case !t.modes.has(modeFocus):
		return dst
	case gained:
		return append(dst, "\x1b[I"...)
	}
	return append(dst, "\x1b[O"...)
}
