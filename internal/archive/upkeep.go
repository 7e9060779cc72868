package archive

import (
	"context"
	"iter"
	"maps"
	"os"
	"time"

	"github.com/panemux/panemux/internal/archive/segment"
	"github.com/panemux/panemux/internal/sys/atomicfile"
)

const (
	// Segments are sealed after a calmPeriod with less than calmBytes of output, which leaves a flood the processor.
	calmPeriod = 250 * time.Millisecond
	calmBytes  = 2 << 20

	syncInterval   = 3 * time.Second
	expiryInterval = time.Hour
)

func (st *Store) nudge() {
	select {
	case st.wake <- struct{}{}:
	default:
	}
}

// Keep seals segments, syncs them, and drops those that are too old, until ctx ends. It sleeps while there is no output.
func (st *Store) Keep(ctx context.Context) {
	if st == nil {
		return
	}
	done := inBackground(func() { st.keep(ctx) })
	<-ctx.Done()
	awaitClose(done, Patience) // A stalled disk must not hold up a shutdown.
}

func (st *Store) keep(ctx context.Context) {
	expiries := time.NewTicker(expiryInterval)
	defer expiries.Stop()
	st.expire(time.Now())
	for _, l := range st.all() { // The quotas may have been lowered.
		st.trim(l)
	}
	var syncDue <-chan time.Time
	for st.nudge(); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-expiries.C:
			st.expire(now)
		case <-syncDue:
			syncDue = nil
			st.sync(ctx)
		case <-st.wake:
			if syncDue == nil {
				syncDue = time.After(syncInterval)
			}
			st.sealWhileCalm(ctx)
		}
	}
}

// sealWhileCalm seals for a second at most. In a flood it does nothing, and the next write wakes the store again.
func (st *Store) sealWhileCalm(ctx context.Context) {
	before := st.appended.Load()
	awaitClose(ctx.Done(), calmPeriod)
	for began := time.Now(); st.appended.Load()-before < calmBytes; {
		if time.Since(began) > time.Second {
			st.nudge()
			return
		}
		release, err := takeTurn(ctx)
		if err != nil {
			return
		}
		sealed := st.sealOne()
		if release(); !sealed {
			return
		}
	}
}

// sealOne reports whether there was a segment to seal.
func (st *Store) sealOne() bool {
	st.mu.Lock()
	l, e := claimLocked(maps.Values(st.logs))
	st.mu.Unlock()
	if e != nil {
		l.seal(e)
	}
	return e != nil && !st.closed.Load()
}

// claimLocked picks a raw segment that will not grow.
func claimLocked(logs iter.Seq[*Log]) (*Log, *entry) {
	for l := range logs {
		for i, e := range l.entries {
			if !e.sealed && !e.claimed && (l.finished || i+1 < len(l.entries)) {
				e.claimed = true
				return l, e
			}
		}
	}
	return nil, nil
}

// seal replaces a raw segment. One that cannot be read or written stays as it is.
func (l *Log) seal(e *entry) {
	l.files.Lock() // Any write that began before the claim has ended after this.
	s, err := l.read(e.start)
	l.files.Unlock()
	if err != nil || len(s.raw.Data) == 0 {
		return
	}
	file := segment.Seal(&s.raw)

	l.files.Lock()
	defer l.files.Unlock()
	l.store.mu.Lock()
	wanted, modified := l.hasLocked(e) && !l.store.closed.Load(), time.Unix(0, e.modified)
	l.store.mu.Unlock()
	if !wanted {
		return
	}
	path := l.path(e.start, sealedSuffix)
	if err := atomicfile.Write(path, file); err != nil {
		l.store.log.Warn("cannot seal a segment of the archive", "file", path, "cause", err)
		return
	}
	_ = os.Chtimes(path, modified, modified) // At worst it seems newer after a restart.
	_ = os.Remove(l.path(e.start, rawSuffix))
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	l.resizeLocked(e, int64(len(file)))
	e.sealed, e.dirty = true, false
}

// sync makes what has been written outlast a power cut.
func (st *Store) sync(ctx context.Context) {
	var paths []string
	st.mu.Lock()
	for _, l := range st.logs {
		for _, e := range l.entries {
			if e.dirty {
				paths, e.dirty = append(paths, l.path(e.start, rawSuffix)), false
			}
		}
	}
	st.mu.Unlock()
	for _, path := range paths {
		if ctx.Err() != nil {
			return
		}
		if file, err := os.Open(path); err == nil { // It may have been sealed or dropped since.
			_ = file.Sync()
			file.Close()
		}
	}
}
