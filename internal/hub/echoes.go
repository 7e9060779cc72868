package hub

import (
	"context"
	"sync"
	"time"
)

// echoes are numbers that have been sent to the other end of a feed, which sends each back behind all that it had to tell.
type echoes struct {
	mu      sync.Mutex
	last    int64
	waiting map[int64]chan struct{}
}

// await has a new number sent, and waits up to syncTime to hear it.
func (e *echoes) await(ctx context.Context, ended <-chan struct{}, send func(number int64)) {
	heard := make(chan struct{})
	e.mu.Lock()
	if e.waiting == nil {
		e.waiting = map[int64]chan struct{}{}
	}
	e.last++
	number := e.last
	e.waiting[number] = heard
	e.mu.Unlock()
	defer e.hear(number)

	send(number)
	select {
	case <-heard:
	case <-ended:
	case <-ctx.Done():
	case <-time.After(syncTime):
	}
}

func (e *echoes) hear(number int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if heard := e.waiting[number]; heard != nil {
		close(heard)
		delete(e.waiting, number)
	}
}
