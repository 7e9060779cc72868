package sessions

import (
	"slices"

	"github.com/panemux/panemux/internal/vt"
)

// maxCellPixels is above any real cell's width or height.
const maxCellPixels = 1000

// A Display is what a terminal has said of itself. Programs that ask are told of the typist's.
type Display struct {
	Colors                *Colors // nil if unknown
	Sixel                 bool    // it shows sixel images
	CellWidth, CellHeight int     // in pixels; 0 if unknown
}

// SetDisplay replaces what the session knows of the viewer's terminal.
func (v *Viewer) SetDisplay(display Display) {
	v.changeDisplay(func(d *Display) { *d = display })
}

// TracksMouse reports whether the program has asked for the mouse.
func (v *Viewer) TracksMouse() bool {
	v.session.mu.Lock()
	defer v.session.mu.Unlock()
	return v.session.screen.TracksMouse()
}

// SetColors tells the session the viewer's colours. Programs that ask are told the latest typist's.
func (v *Viewer) SetColors(colors Colors) {
	v.changeDisplay(func(d *Display) { d.Colors = &colors })
}

func (v *Viewer) changeDisplay(change func(*Display)) {
	v.session.mu.Lock()
	defer v.session.mu.Unlock()
	change(&v.display)
	v.session.lendDisplayLocked()
}

// lendDisplayLocked gives the emulator the typist's display. Images are never painted, so they
// are offered only while every viewer would get them raw, and show them.
func (s *Session) lendDisplayLocked() {
	var display Display
	if s.typist != nil {
		display = s.typist.display
	}
	display.Sixel = display.Sixel && !slices.ContainsFunc(s.viewers, func(v *Viewer) bool {
		return !v.display.Sixel || v.size != s.facts.Size && !v.options.FollowSize
	})
	s.showOnLocked(display)
}

// showOnLocked keeps the colours that the emulator has, if the display's are unknown.
func (s *Session) showOnLocked(d Display) {
	s.screen.SetDisplay(vt.Display{
		Sixel:      d.Sixel,
		CellWidth:  min(max(d.CellWidth, 0), maxCellPixels),
		CellHeight: min(max(d.CellHeight, 0), maxCellPixels),
	})
	if d.Colors != nil && s.failure == nil {
		s.screen.SetColors(d.Colors.Foreground, d.Colors.Background)
		s.keyboard.queueReplies(s.screen.TakeReplies())
	}
}
