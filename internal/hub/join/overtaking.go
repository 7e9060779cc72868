package join

import (
	"sync/atomic"
	"time"
)

// unnoticedTime is above the time for which a stream can be dead before the host knows.
const unnoticedTime = 15 * time.Second

// A trail is when someone has typed in a session, by one viewer. It tells when they have given that viewer up for another:
// keys that come by it after that, as from a hub that thaws, are stale.
type trail struct {
	who   string // and in which session
	began time.Time
	typed atomic.Pointer[time.Time] // nil before the first key
	lost  atomic.Pointer[time.Time] // when its stream ended; nil while it has one
	// successor is a trail of the same person that began after the last key of this one.
	successor atomic.Pointer[trail]
}

// noteTyping is for each key that arrives by t.
func (all *typists) noteTyping(t *typist) {
	t.trail.successor.Store(nil)
	if first := t.trail.typed.Swap(new(time.Now())) == nil; !first {
		return
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, other := range all.byName {
		typed := other.trail.typed.Load()
		if other.trail.who == t.trail.who && other.trail.began.Before(t.trail.began) && (typed == nil || typed.Before(t.trail.began)) {
			other.trail.successor.Store(t.trail)
		}
	}
}

// resume is for a viewer that has come back. It reports whether its person has typed by a later one while it was cut off.
func (t *trail) resume() (overtaken bool) {
	lost, successor := t.lost.Swap(nil), t.successor.Load()
	if lost == nil {
		lost = new(time.Now())
	}
	return successor != nil && successor.typed.Load().After(lost.Add(-unnoticedTime))
}
