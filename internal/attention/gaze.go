package attention

import (
	"time"

	"github.com/panemux/panemux/sessions"
)

// GazeTime is how long someone who gives no sign counts as looking. A terminal stays attached when its owner walks away.
const GazeTime = 2 * time.Minute

// An audience is the owners who have a session before their eyes.
type audience struct {
	gazes map[*Gaze]time.Time // when each last gave a sign
	owed  *sessions.Attention // a question that came while they looked, to be marked if they give no more
}

func (a *audience) lastSign() (last time.Time) {
	for _, sign := range a.gazes {
		if sign.After(last) {
			last = sign
		}
	}
	return last
}

func (a *audience) isLooking() bool { return time.Since(a.lastSign()) < GazeTime }

// untilLapse is how long until the owed mark is due, or zero if there is none.
func (a *audience) untilLapse() time.Duration {
	if a.owed == nil {
		return 0
	}
	return max(GazeTime-time.Since(a.lastSign()), time.Millisecond)
}

// A Gaze is one owner's view of a session. It starts turned away.
type Gaze struct{ watch *watch }

// Gaze returns a new one, which the caller must leave turned away.
func (b *Board) Gaze(s *sessions.Session) *Gaze { return &Gaze{b.of(s)} }

// Set says that the owner is looking, which clears the mark, or that they have turned away.
func (g *Gaze) Set(looking bool) {
	w := g.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	_, was := w.audience.gazes[g]
	switch {
	case looking && w.audience.gazes == nil:
		w.audience.gazes = map[*Gaze]time.Time{}
	case !looking && was && w.audience.isLooking():
		w.reviewLocked() // What has just happened was seen, though it was not yet judged.
		w.audience.owed = nil
	}
	if !looking {
		delete(w.audience.gazes, g)
		return
	}
	w.audience.gazes[g] = time.Now()
	w.seenLocked()
	w.publishLocked()
}

// Renew takes a sign that the owner is still there, if they were looking.
func (g *Gaze) Renew() {
	w := g.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, looking := w.audience.gazes[g]; looking {
		w.audience.gazes[g] = time.Now()
	}
}
