// Package pace keeps the output that is on its way to a caller to what their link carries in a moment.
package pace

import (
	"context"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/sys/wake"
)

const (
	// The window is the most output in flight. It grows while the link's queue stays short.
	minWindow = 16 << 10
	maxWindow = 1 << 20

	shortQueue = 20 * time.Millisecond
	longQueue  = 50 * time.Millisecond

	// The budget is what the link carries in budgetTime.
	budgetTime = 250 * time.Millisecond
	minBudget  = 32 << 10
	maxBudget  = 4 << 20

	// firstAnswerTime is how long a client has to show that it acknowledges at all.
	// Until it does, it is paced by its transport alone.
	firstAnswerTime = 2 * time.Second
)

// A Pacer bounds the output that a caller has been sent but has not yet shown. Without it,
// the answer to Ctrl-C would wait behind megabytes in socket buffers.
type Pacer struct {
	acknowledge func(context.Context) error
	due         chan struct{} // enough is in flight to ask about
	answered    chan struct{}
	mute        time.Time // when a client that has never answered is given up on

	mu      sync.Mutex
	written int64
	taken   int64
	window  int
	budget  int
	fastest time.Duration // the shortest round trip; zero before the first
	latest  time.Duration
	crowded bool // the window has been full since the last answer
}

// New takes a function that returns once the caller has taken all that was written before it was called. It may be nil.
func New(acknowledge func(context.Context) error) *Pacer {
	p := &Pacer{
		acknowledge: acknowledge, due: make(chan struct{}, 1), answered: make(chan struct{}, 1),
		window: 2 * minWindow, budget: maxBudget,
	}
	if acknowledge != nil {
		p.mute, p.budget = time.Now().Add(firstAnswerTime), minBudget
	}
	return p
}

// Run asks for acknowledgements, one at a time, until ctx ends. The first measures the idle link.
func (p *Pacer) Run(ctx context.Context) {
	for p.acknowledge != nil {
		p.mu.Lock()
		written := p.written
		p.mu.Unlock()
		asked := time.Now()
		if p.acknowledge(ctx) != nil {
			return
		}
		p.answer(written, time.Since(asked))
		select {
		case <-p.due:
		case <-ctx.Done():
			return
		}
	}
}

func (p *Pacer) answer(taken int64, roundTrip time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	roundTrip = max(roundTrip, time.Microsecond)
	if p.fastest == 0 || roundTrip < p.fastest {
		p.fastest = roundTrip
	}
	carried := int(min(max((taken-p.taken)*int64(budgetTime)/int64(roundTrip), minBudget), maxBudget))
	// Questions alternate between the head and the tail of a window's worth, so one short
	// round trip says little.
	switch {
	case roundTrip-p.fastest > longQueue:
		p.window, p.budget = max(p.window/2, minWindow), carried
	case max(roundTrip, p.latest)-p.fastest < shortQueue && p.crowded:
		p.window = min(p.window*3/2, maxWindow)
	}
	p.taken, p.latest, p.budget, p.crowded = taken, roundTrip, max(p.budget, carried), false
	wake.Up(p.answered)
}

// Sent counts n bytes that have been written.
func (p *Pacer) Sent(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.written += int64(n); p.written-p.taken >= minWindow/2 {
		wake.Up(p.due)
	}
}

// AwaitRoom blocks while the window is full, and returns the link's budget.
func (p *Pacer) AwaitRoom(ctx context.Context) (budget int, err error) {
	for {
		p.mu.Lock()
		full, heard := p.written-p.taken >= int64(p.window), p.fastest != 0
		p.crowded, budget = p.crowded || full, p.budget
		p.mu.Unlock()

		var givenUp <-chan time.Time
		switch {
		case !heard && !time.Now().Before(p.mute):
			return maxBudget, nil
		case !full:
			return budget, nil
		case !heard:
			givenUp = time.After(time.Until(p.mute))
		}
		select {
		case <-p.answered:
		case <-givenUp:
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
	}
}

// Confirm reports whether, within limit, the caller has taken all that was written.
func (p *Pacer) Confirm(ctx context.Context, limit time.Duration) bool {
	if p.acknowledge == nil {
		return true
	}
	p.mu.Lock()
	p.written++ // So that no earlier question can answer this one.
	target := p.written
	p.mu.Unlock()
	wake.Up(p.due)

	for expired := time.After(limit); ; {
		select {
		case <-p.answered:
		case <-expired:
			return false
		case <-ctx.Done():
			return false
		}
		p.mu.Lock()
		taken := p.taken
		p.mu.Unlock()
		if taken >= target {
			return true
		}
	}
}
