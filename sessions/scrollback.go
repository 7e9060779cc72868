package sessions

import "github.com/panemux/panemux/internal/vt"

// maxRemembered bounds the sessions in a Scrollback. One more makes it forget them all.
const maxRemembered = DefaultMaxSessions

// A Scrollback remembers how much of each session's history one terminal has, as it switches
// between them. It serves one viewer at a time. The zero value is ready to use.
type Scrollback struct {
	left    map[string]vt.Position // by session id
	entered vt.Position            // of the session that is shown
}

// Recall starts from a terminal that was made way on at position, from an Output of the session with this id.
// Text that is no position is ignored, and the history sent again.
func (b *Scrollback) Recall(id, position string) {
	if at, err := parsePosition(position); err == nil {
		b.left = map[string]vt.Position{id: at.screen}
	}
}

func (b *Scrollback) enterLocked(v *Viewer) {
	b.entered = v.session.screen.Position()
	if at, ok := b.left[v.session.id]; ok {
		v.painter.Revisit(at)
	}
}

// MakeWay is Leave for a terminal that is to show another session next. It erases the screen too.
func (v *Viewer) MakeWay() (goodbye []byte) {
	return v.leave(func(painter *vt.Painter, dst []byte) []byte {
		if b, s := v.options.Scrollback, v.session; b != nil {
			// A program that wipes its history wipes that of every session from the terminal.
			if b.left == nil || len(b.left) >= maxRemembered || s.screen.WipedSince(b.entered) {
				b.left = map[string]vt.Position{}
			}
			b.left[s.id] = painter.Position()
		}
		return painter.MakeWay(dst)
	})
}
