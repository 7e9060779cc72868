package console

import "github.com/panemux/panemux/internal/service"

// A gaze is where the caller's user is looking: at the session that has the focus, or away.
type gaze struct {
	looking bool
	at      service.Viewer // nil if no session has the focus
}

func (g *gaze) set(looking bool) {
	if g.looking = looking; g.at != nil {
		g.at.SetLooking(looking)
	}
}

func (g *gaze) turnTo(v service.Viewer) {
	if v == g.at {
		return
	}
	if g.at != nil {
		g.at.SetLooking(false)
	}
	g.at = v
	g.set(g.looking)
}
