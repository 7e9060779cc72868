package console

import (
	"time"

	"github.com/panemux/panemux/internal/hotkey"
)

const (
	// pourSize is the least text in one piece that counts as pasted, without brackets to say so.
	pourSize = 512
	// pourPause ends a pour. It is longer than a switch of session takes.
	pourPause = 2 * confirmTimeout
	// dripTime is how soon after the rest the last piece of a pour comes, which may be short.
	dripTime = 200 * time.Millisecond
)

// A pour is pasted text on its way to one session. Should that end meanwhile, the rest must
// not run in whichever has the focus next.
type pour struct {
	session  string
	last     time.Time
	spilling bool
}

// spills reports whether a stroke that would go to session is the rest of a pour into another.
func (p *pour) spills(session string, stroke hotkey.Stroke, now time.Time) bool {
	pause := now.Sub(p.last)
	if session == p.session || stroke.StartsPaste() {
		return false
	}
	if p.spilling = pours(stroke) && pause < pourPause || p.spilling && pause < dripTime; p.spilling {
		p.last = now
	}
	return p.spilling
}

// taken notes that a stroke has gone to session.
func (p *pour) taken(session string, stroke hotkey.Stroke, now time.Time) {
	if pours(stroke) {
		*p = pour{session: session, last: now}
	}
}

func pours(stroke hotkey.Stroke) bool { return stroke.Pasted || len(stroke.Text) >= pourSize }
