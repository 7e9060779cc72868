package jobs

import (
	"slices"
	"time"

	"github.com/panemux/panemux/sessions"
)

const (
	// A spare shell is kept for spareLife after its job, in case its caller comes back for it.
	spareLife = time.Hour
	// maxSpares is how many are kept, unless that is over a quarter of the sessions that there may be.
	maxSpares = 64
)

// Expire takes s to have been started for j alone. Some time after j, it calls closeSession, unless
// the shell has been claimed, or something runs in it.
func (b *Board) Expire(s *sessions.Session, j *Job, closeSession func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	shell := b.shellLocked(s)
	shell.spare = true
	b.follow(func() {
		<-j.done
		crowdedOut := b.queueSpare()
		select {
		case <-time.After(spareLife):
		case <-crowdedOut:
		case <-b.ctx.Done():
			return
		}
		vacant := s.Vacant()
		b.mu.Lock()
		b.spares = slices.DeleteFunc(b.spares, func(other chan struct{}) bool { return other == crowdedOut })
		spare := shell.spare
		b.mu.Unlock()
		if spare && vacant {
			closeSession()
		}
	})
}

// queueSpare returns a channel that is closed once too many spare shells are newer.
func (b *Board) queueSpare() chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.spares) >= max(1, min(maxSpares, b.store.MaxSessions()/4)) {
		close(b.spares[0])
		b.spares = b.spares[1:]
	}
	b.spares = append(b.spares, make(chan struct{}))
	return b.spares[len(b.spares)-1]
}

// Claim says that someone has a use for s, which then never expires.
func (b *Board) Claim(s *sessions.Session) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if shell := b.shells[s]; shell != nil {
		shell.spare = false
	}
}
