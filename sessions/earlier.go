package sessions

import "github.com/panemux/panemux/internal/vt"

// A Bookmark is a place in a session's history. The zero Bookmark has nothing before it.
type Bookmark struct{ at vt.Bookmark }

// MarshalText makes a Bookmark a short word, which is empty for the zero one.
func (b Bookmark) MarshalText() ([]byte, error) { return b.at.MarshalText() }

// UnmarshalText reads what MarshalText wrote, perhaps on another machine.
func (b *Bookmark) UnmarshalText(text []byte) error { return b.at.UnmarshalText(text) }

// Earlier draws a piece of the history that ends at before, and returns where it begins. The drawing is for a blank
// terminal that is cols wide, and leaves the cursor on the row after it. It is empty if those lines have gone.
func (s *Session) Earlier(before Bookmark, cols int) (drawing []byte, start Bookmark) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.guardScreenLocked()
	drawing, start.at = s.screen.Earlier(nil, before.at, cols)
	return drawing, start
}

// greetLocked paints a viewer for the first time.
func (v *Viewer) greetLocked() step {
	var earlier Bookmark
	if v.options.ScreenFirst {
		earlier.at = v.painter.ScreenFirst(v.session.screen)
	}
	next := v.paintLocked(vt.AllHistory)
	next.Earlier = earlier
	return next
}
