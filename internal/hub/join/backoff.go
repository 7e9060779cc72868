package join

import (
	"errors"
	"math/rand/v2"
	"time"
)

const (
	// The pause between tries doubles from firstPause to longestPause. Each is between half of that and all, so that a fleet does not come at once.
	firstPause   = 250 * time.Millisecond
	longestPause = 10 * time.Second
	// refusedPause follows a wrong token. A hub that is restored from a backup may yet take it.
	refusedPause = time.Minute
	// steadyTime is how long a link must last for the pauses to start short again.
	steadyTime = 2 * time.Second
)

// A Backoff says which of several hubs to try, and when.
type Backoff struct {
	hubs, first, tries int
	pause              time.Duration
}

// NewBackoff starts at any of so many hubs.
func NewBackoff(hubs int) *Backoff {
	return &Backoff{hubs: hubs, first: rand.IntN(hubs), pause: firstPause}
}

// Hub is the number of the one to try next.
func (b *Backoff) Hub() int { return (b.first + b.tries) % b.hubs }

// Failed takes how long that try had a link and why it has none, and returns the time to wait.
func (b *Backoff) Failed(lasted time.Duration, cause error) time.Duration {
	if b.tries++; lasted > steadyTime {
		b.pause = firstPause
	}
	wait := b.pause
	switch {
	case errors.Is(cause, ErrRefused):
		wait = refusedPause
	case b.tries%b.hubs == 0: // Each has had its turn.
		b.pause = min(2*b.pause, longestPause)
	}
	return wait/2 + rand.N(wait/2)
}
