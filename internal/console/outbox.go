package console

import (
	"context"
	"sync"
	"time"
)

const (
	// outboxPatience is how long the keyboard waits for a program to take input, before it goes on without it.
	outboxPatience = 500 * time.Millisecond
	// maxOutbox bounds the input that waits for one program. Past it, the keyboard waits too.
	maxOutbox = 4 << 20
	// parcelOverhead is what a parcel counts for besides its text.
	parcelOverhead = 64
)

// A parcel is input for a program.
type parcel struct {
	size int
	// deliver is told whether the parcel has had to wait, by when its viewer may have left.
	deliver func(ctx context.Context, late bool) error
}

// An outbox keeps input, in order, for a program that is not reading, so that the prefix and
// the other panes still work. Only the keyboard calls it.
type outbox struct {
	cancel context.CancelFunc
	done   chan struct{}
	err    error // of the first parcel, once done

	mu      sync.Mutex
	parcels []parcel // the first is being delivered
	size    int
}

// newOutbox starts to deliver first, and any parcels that are added before that is over.
func newOutbox(ctx context.Context, first parcel) *outbox {
	o := &outbox{done: make(chan struct{}), parcels: []parcel{first}, size: first.size}
	ctx, o.cancel = context.WithCancel(ctx)
	go func() {
		defer close(o.done)
		defer o.cancel()
		o.err = first.deliver(ctx, false)
		for ctx.Err() == nil {
			next, more := o.advance()
			if !more {
				return
			}
			_ = next.deliver(ctx, true) // It fails at the program's exit, which is shown.
		}
	}()
	return o
}

func (o *outbox) advance() (next parcel, more bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.size -= o.parcels[0].size
	if o.parcels[0], o.parcels = (parcel{}), o.parcels[1:]; len(o.parcels) == 0 {
		return next, false
	}
	return o.parcels[0], true
}

// add reports whether p was taken. It is not by an outbox that is full, or has finished.
func (o *outbox) add(p parcel) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.parcels) == 0 || o.size+len(o.parcels)*parcelOverhead > maxOutbox {
		return false
	}
	o.parcels, o.size = append(o.parcels, p), o.size+p.size
	return true
}

// discard stops delivery, and reports whether any input was still waiting.
func (o *outbox) discard() bool {
	o.cancel()
	<-o.done
	return o.size > 0
}

// outboxes are those of the sessions whose programs are behind, by id.
type outboxes struct {
	ctx  context.Context // of the caller's whole stay, since input outlasts a switch
	held map[string]*outbox
}

// post returns once p has been delivered, or is in an outbox.
func (b *outboxes) post(ctx context.Context, id string, p parcel) error {
	if o := b.held[id]; o != nil {
		if o.add(p) {
			return nil
		}
		select {
		case <-o.done:
			delete(b.held, id)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	o := newOutbox(b.ctx, p)
	select {
	case <-o.done:
		return o.err
	case <-time.After(outboxPatience):
		b.held[id] = o
		return nil
	}
}

// busy reports whether any input is waiting.
func (b *outboxes) busy() bool {
	for id := range b.held {
		if !b.isClear(id) {
			return true
		}
	}
	return false
}

// isClear reports whether no input waits for a session.
func (b *outboxes) isClear(id string) bool {
	o := b.held[id]
	if o == nil {
		return true
	}
	select {
	case <-o.done:
		return true
	default:
		return false
	}
}

// discard drops the input that waits for a session, and reports whether there was any.
func (b *outboxes) discard(id string) bool {
	o := b.held[id]
	delete(b.held, id)
	return o != nil && o.discard()
}
