package sessions

import "github.com/panemux/panemux/internal/vt"

// maxRemembered bounds the sessions in a Scrollback. One more makes it forget them all.
const maxRemembered = DefaultMaxSessions

// A Scrollback remembers how much of each session's history one terminal has, as it switches
// between them. It serves one viewer at a time. The zero value is ready to use.
type Scrollback struct {
	left    map[string]Position // by session id
	entered vt.Position         // of the session that is shown
}

// Recall starts from a terminal that was made way on at position, from an Output of the session with this id.
// Text that is no position is ignored, and the history sent again.
func (b *Scrollback) Recall(id, position string) {
	if at, err := parsePosition(position); err == nil {
		b.left = map[string]Position{id: at}
	}
}

func (b *Scrollback) enterLocked(v *Viewer) {
	b.entered = v.session.screen.Position()
	if at, ok := b.left[v.session.id]; ok {
		v.painter.Revisit(at.screen)
	}
}

// MakeWay is Leave for a terminal that is to show another session next. It erases the screen too.
func (v *Viewer) MakeWay() (goodbye []byte) {
	return v.leave(func(painter *vt.Painter, dst []byte) []byte {
		if b, s := v.options.Scrollback, v.session; b != nil {
			b.leave(s.id, Position{size: v.size, screen: painter.Position()}, s.screen.WipedSince(b.entered))
		}
		return painter.MakeWay(dst)
	})
}

// leave forgets the others after a wipe: a program that wipes its history wipes that of every session from the terminal.
func (b *Scrollback) leave(id string, at Position, wiped bool) {
	if b.left == nil || len(b.left) >= maxRemembered || wiped {
		b.left = map[string]Position{}
	}
	b.left[id] = at
}

// LeftAt returns the position for [Scrollback.Recall] on the machine that has a session, or "" if the terminal has none of its history.
func (b *Scrollback) LeftAt(id string) string {
	if at, ok := b.left[id]; ok {
		return at.String()
	}
	return ""
}

// MakeWay is [Viewer.MakeWay] for a session on another machine, of which the terminal has shown the output from first to last.
func (b *Scrollback) MakeWay(id string, first, last Position) (goodbye []byte) {
	b.leave(id, last, last.screen.WipedSince(first.screen))
	return last.painter().MakeWay(nil)
}
