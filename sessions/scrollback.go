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
