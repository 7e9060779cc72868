package sessions

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/archive"
)

const (
	// restAfter is how long a busy session must be quiet to be put to rest. By then the archive has all its output.
	restAfter = 2 * time.Second
	// restingJournal is the output that a session at rest keeps in memory.
	restingJournal = 32 << 10
)

// busySessions are those that have printed a noteInterval or so since they last rested.
type busySessions struct {
	mu  sync.Mutex
	set map[*Session]bool
}

func (b *busySessions) add(s *Session) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.set == nil {
		b.set = map[*Session]bool{}
	}
	b.set[s] = true
}

// takeQuiet removes and returns those that are due to rest.
func (b *busySessions) takeQuiet(now time.Time) []*Session {
	b.mu.Lock()
	defer b.mu.Unlock()
	quiet := slices.DeleteFunc(slices.Collect(maps.Keys(b.set)), func(s *Session) bool {
		return now.Sub(s.listing.read().LastActivity) < restAfter
	})
	for _, s := range quiet {
		delete(b.set, s)
	}
	return quiet
}

// rest gives back the memory that a quiet session can do without: its history is compressed, and the journal sheds
// what the archive has. After a crash the history would have been rebuilt from that, so it is saved first.
func (s *Session) rest() {
	keepFrom := s.runner.unfinishedAt()
	s.mu.Lock()
	spare := archive.Range{From: s.journal.Start(), To: s.settled.offset - restingJournal}
	if keepFrom >= spare.From {
		spare.To = min(spare.To, keepFrom)
	}
	s.mu.Unlock()
	shed := !s.exited() && !spare.IsEmpty() && s.archive.Covers(spare) && s.saver.saveAll()

	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.guardScreenLocked()
	if shed {
		s.journal.Shed(spare.To)
	}
	s.screen.Compact()
}
