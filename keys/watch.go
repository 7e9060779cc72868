package keys

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// pollInterval is how often files and the wall clock are looked at, while a
	// connection depends on them. A timer would not notice a clock that is set or a suspend.
	pollInterval = 400 * time.Millisecond
	// maxReadingAge spares each permission check a look at the files.
	maxReadingAge = 50 * time.Millisecond
	// settleTime lets an editor finish saving: half a file must not end connections.
	settleTime = 50 * time.Millisecond
)

type watches struct {
	wake chan struct{}

	mu  sync.Mutex
	set map[*watch]struct{}
}

type watch struct {
	who    Identity
	cancel context.CancelCauseFunc
}

// Watch returns a context that ends, with the cause [ErrRevoked], within a second of the
// time when who's credential expires, is removed, or has its role or restrictions changed.
func (s *Store) Watch(ctx context.Context, who Identity) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watch{who, cancel}
	// Checking after joining leaves no moment in which a revocation could be missed.
	s.watches.add(w)
	context.AfterFunc(ctx, func() { s.watches.remove(w) })
	if g, err := s.grantOf(who); err != nil {
		cancel(s.orCutOff(ErrRevoked))
	} else if who.login.credential.canLapse(g) {
		s.watches.recheck()
	}
	return ctx, func() { cancel(nil) }
}

// sweep ends the watches whose credentials have lapsed. It sleeps while none can.
func (s *Store) sweep(ctx context.Context) {
	var poll <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.watches.wake:
		case <-poll:
		}
		poll = nil
		lapsed, mayLapse := s.partition(s.watches.all())
		if len(lapsed) > 0 {
			time.Sleep(settleTime)
			s.files.current(0)
			lapsed, _ = s.partition(lapsed)
			mayLapse = true
		}
		for _, w := range lapsed {
			w.cancel(s.orCutOff(ErrRevoked))
		}
		if mayLapse {
			poll = time.After(pollInterval)
		}
	}
}

// partition returns the watches that have lapsed, and whether any of the others can.
func (s *Store) partition(all []*watch) (lapsed []*watch, mayLapse bool) {
	for _, w := range all {
		if g, err := s.grantOf(w.who); err != nil {
			lapsed = append(lapsed, w)
		} else if w.who.login.credential.canLapse(g) {
			mayLapse = true
		}
	}
	return lapsed, mayLapse
}

func (ws *watches) recheck() {
	select {
	case ws.wake <- struct{}{}:
	default:
	}
}

func (ws *watches) add(w *watch) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.set == nil {
		ws.set = map[*watch]struct{}{}
	}
	ws.set[w] = struct{}{}
}

func (ws *watches) remove(w *watch) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	delete(ws.set, w)
}

func (ws *watches) all() []*watch {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return slices.Collect(maps.Keys(ws.set))
}
