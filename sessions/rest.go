package sessions

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/archive"
)

const (
	// restAfter is how long a busy session must be quiet to be put to rest.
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
	spare, awaited := s.spareOutput()
	if awaited {
		s.store.busy.add(s) // It may be quiet only because that reader holds it back.
		return
	}
	s.archive.Flush()
	shed := !s.exited() && !spare.IsEmpty() && s.archive.Covers(spare) && s.saver.saveAll()

	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.guardScreenLocked()
	if shed && !s.isAwaitedLocked(spare) {
		s.writeNoteLocked() // The last may be followed by output that is about to go.
		s.journal.Shed(spare.To)
	}
	s.screen.Compact()
}

// spareOutput is what a journal at rest would shed. It is awaited if a reader has yet to take some.
func (s *Session) spareOutput() (spare archive.Range, awaited bool) {
	keepFrom := s.runner.unfinishedAt()
	s.mu.Lock()
	defer s.mu.Unlock()
	spare = archive.Range{From: s.journal.Start(), To: s.settled.offset - restingJournal}
	if keepFrom >= spare.From {
		spare.To = min(spare.To, keepFrom)
	}
	return spare, s.isAwaitedLocked(spare)
}

func (s *Session) isAwaitedLocked(output archive.Range) bool {
	return slices.ContainsFunc(s.readers, func(r *reader) bool { return output.From <= r.offset && r.offset < output.To })
}
