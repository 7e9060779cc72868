package sessions

import (
	"bytes"
	"fmt"

	"github.com/panemux/panemux/internal/vt"
)

// A Bookmark is a place in a session's history. The zero Bookmark has nothing before it.
type Bookmark struct {
	at      vt.Bookmark
	opening string // of the store that gave it out: the next rebuilds the history, and numbers its lines anew
}

// MarshalText makes a Bookmark a short word, which is empty for the zero one.
func (b Bookmark) MarshalText() ([]byte, error) {
	text, err := b.at.MarshalText()
	if len(text) == 0 {
		return nil, err
	}
	return fmt.Appendf(text, "_%s", b.opening), nil
}

// UnmarshalText reads what MarshalText wrote, perhaps on another machine.
func (b *Bookmark) UnmarshalText(text []byte) error {
	at, opening, _ := bytes.Cut(text, []byte("_"))
	b.opening = string(opening)
	return b.at.UnmarshalText(at)
}

func (s *Session) bookmark(at vt.Bookmark) Bookmark {
	if at == (vt.Bookmark{}) {
		return Bookmark{}
	}
	return Bookmark{at, s.store.opening}
}

// Earlier draws a piece of the history that ends at before, and returns where it begins. The drawing is for a blank
// terminal that is cols wide, and leaves the cursor on the row after it. It is empty if those lines have gone,
// or the server has restarted.
func (s *Session) Earlier(before Bookmark, cols int) (drawing []byte, start Bookmark) {
	if before.opening != s.store.opening {
		return nil, Bookmark{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.guardScreenLocked()
	drawing, at := s.screen.Earlier(nil, before.at, cols)
	return drawing, s.bookmark(at)
}

// greetLocked paints a viewer for the first time.
func (v *Viewer) greetLocked() step {
	var earlier Bookmark
	if v.options.ScreenFirst {
		earlier = v.session.bookmark(v.painter.ScreenFirst(v.session.screen))
	}
	next := v.paintLocked(vt.AllHistory)
	next.Earlier = earlier
	return next
}
