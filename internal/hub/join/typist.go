package join

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/sys/wake"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/sessions"
)

const (
	// A typist whose stream has failed is remembered for lingerTime, while there are under maxTypists. One that is forgotten is told
	// that its last keys are in doubt.
	lingerTime = 10 * time.Minute
	maxTypists = 4 * link.MaxStreams

	// stuckTime is how long a program has to take input before a Ctrl-C discards that.
	stuckTime = 500 * time.Millisecond

	// maxQueued is above what a hub lets wait.
	maxQueued = 2 * (link.InputWindow + link.MaxInput)
)

var errReplaced = errors.New("the viewer has come back on another stream")

// typists are the hub's viewers, by a name that each keeps from one stream to the next.
type typists struct {
	workers sync.WaitGroup

	mu     sync.Mutex // before any typist's
	byName map[string]*typist
}

// claim makes w the one view whose parcels count. It returns how many have arrived.
func (all *typists) claim(name, who string, w *view) (t *typist, received int64) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if t = all.byName[name]; t != nil && t.ctx.Err() == nil {
		return t, t.handOver(w)
	}
	if all.byName == nil {
		all.byName = map[string]*typist{}
	}
	t = &typist{tally: rand.Text(), trail: &trail{who: who, began: time.Now()}, workers: &all.workers, view: w}
	t.ctx, t.stop = context.WithCancel(context.Background())
	all.byName[name] = t
	all.workers.Add(1)
	context.AfterFunc(t.ctx, func() {
		defer all.workers.Done()
		all.mu.Lock()
		defer all.mu.Unlock()
		if all.byName[name] == t {
			delete(all.byName, name)
		}
	})
	return t, 0
}

// release is for a view that has ended. What it has received is still delivered.
func (all *typists) release(t *typist, w *view) {
	all.mu.Lock()
	defer all.mu.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.view != w || t.ctx.Err() != nil:
	case len(all.byName) > maxTypists || w.viewer.Info().ReadOnly:
		t.stop()
	default:
		t.lapse = time.AfterFunc(lingerTime, t.stop)
		t.trail.lost.Store(new(time.Now()))
	}
}

// close is for when there are no more views.
func (all *typists) close() {
	all.mu.Lock()
	for _, t := range all.byName {
		t.stop()
	}
	all.mu.Unlock()
	all.workers.Wait()
}

// A typist gives one viewer's parcels to the program, in order, and counts them.
type typist struct {
	tally   string // the name of its count
	trail   *trail
	ctx     context.Context
	stop    context.CancelFunc // drops whatever waits
	workers *sync.WaitGroup
	paste   []byte // so far; it belongs to whoever is delivering

	mu        sync.Mutex
	view      *view // the latest
	lapse     *time.Timer
	queue     [][]byte // the first is being delivered
	queued    int
	delivered int64
	bulk      bool               // the last to be delivered was large, so the hub may be waiting for room
	giveUp    context.CancelFunc // ends a delivery that is stuck; nil if none is
	refusal   error
}

func (t *typist) handOver(w *view) (received int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lapse != nil {
		t.lapse.Stop()
	}
	t.view.end(errReplaced)
	t.view = w
	return t.delivered + int64(len(t.queue))
}

func (t *typist) receive(from *view, parcel []byte) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.view != from:
		return errReplaced
	case len(parcel) == 0 || t.queued > maxQueued:
		return fmt.Errorf("%w: an empty parcel, or too many", wire.ErrMalformed)
	}
	if len(t.queue) == 0 && link.ParcelKind(parcel[0]) == link.Typed && t.ctx.Err() == nil {
		// Most keys need no queue, whose goroutine would delay them.
		rest := parcel[1+from.viewer.Offer(parcel[1:]):]
		if len(rest) == 0 {
			t.delivered, t.bulk = t.delivered+1, false
			wake.Up(from.news)
			return nil
		}
		parcel = slices.Concat(parcel[:1], rest)
	}
	if t.queue, t.queued = append(t.queue, parcel), t.queued+link.Cost(parcel); len(t.queue) == 1 {
		t.workers.Go(t.deliverAll)
	}
	if t.giveUp != nil && interrupts(parcel) {
		t.giveUp()
	}
	return nil
}

func interrupts(parcel []byte) bool { return link.ParcelKind(parcel[0]).Interrupts(parcel[1:]) }

func (t *typist) deliverAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.queue) > 0 && t.ctx.Err() == nil {
		w, parcel := t.view, t.queue[0]
		ctx, giveUp := context.WithCancel(t.ctx)
		patience := time.AfterFunc(stuckTime, func() { t.stuck(ctx, giveUp) })
		t.mu.Unlock()
		err := t.deliver(ctx, w, link.ParcelKind(parcel[0]), parcel[1:])
		t.mu.Lock()

		done := 1
		if ctx.Err() != nil { // All before the interrupt goes.
			done, t.paste = 1+max(slices.IndexFunc(t.queue[1:], interrupts), 0), nil
		} else if errors.Is(err, sessions.ErrLimit) {
			t.refusal = err
		}
		patience.Stop()
		giveUp()
		for _, gone := range t.queue[:done] {
			t.queued -= link.Cost(gone)
		}
		clear(t.queue[:done])
		t.queue, t.delivered, t.giveUp, t.bulk = t.queue[done:], t.delivered+int64(done), nil, len(parcel) > link.InputWindow/64
		wake.Up(t.view.news)
	}
}

func (t *typist) stuck(delivery context.Context, giveUp context.CancelFunc) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if delivery.Err() != nil {
		return
	}
	if t.giveUp = giveUp; slices.ContainsFunc(t.queue[1:], interrupts) {
		giveUp()
	}
}

// deliver fails at the program's exit too, which the viewer is shown.
func (t *typist) deliver(ctx context.Context, w *view, kind link.ParcelKind, text []byte) error {
	switch kind {
	case link.Typed:
		if err := w.viewer.Type(ctx, text); err == nil || ctx.Err() != nil || !w.left.Load() || errors.Is(err, sessions.ErrKicked) {
			return err
		}
		return w.viewer.Send(ctx, text) // Its viewer has left since.
	case link.Late:
		return w.viewer.Send(ctx, text)
	case link.PastePart:
		t.paste = append(t.paste, text[:min(len(text), link.MaxInput-len(t.paste))]...)
	case link.PasteEnd:
		text, t.paste = append(t.paste, text...), nil
		return w.viewer.Paste(ctx, text)
	case link.InputEnd:
		t.workers.Go(func() { _ = w.viewer.EndInput(t.ctx) })
	}
	return nil
}

func (t *typist) progress() (delivered int64, bulk bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.delivered, t.bulk
}

func (t *typist) takeRefusal() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	err, t.refusal = t.refusal, nil
	return err
}
