package hold

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/hub/join"
	"github.com/panemux/panemux/internal/hub/link"
)

// A Link is what a job knows of its server's link to the hub.
type Link struct {
	mu  sync.Mutex
	now linkState
}

type linkState struct {
	tried   bool
	welcome link.Welcome  // the latest; zero until it has joined
	err     error         // nil while it is online
	changed chan struct{} // closed once this is out of date
}

func (s linkState) online() bool  { return s.err == nil }
func (s linkState) joined() bool  { return s.welcome.Name != "" }
func (s linkState) refused() bool { return errors.Is(s.err, join.ErrRefused) }

// NewLink returns one that has yet to be tried.
func NewLink() *Link {
	return &Link{now: linkState{err: errors.New("the hub has not answered"), changed: make(chan struct{})}}
}

// Tried is for [join.Config].
func (l *Link) Tried(welcome link.Welcome, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		welcome = l.now.welcome
	}
	close(l.now.changed)
	l.now = linkState{tried: true, welcome: welcome, err: err, changed: make(chan struct{})}
}

func (l *Link) state() linkState {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.now
}

// await returns the first state that is wanted, or the one that there is when ctx ends or, unless it is zero, limit has passed.
func (l *Link) await(ctx context.Context, limit time.Duration, wanted func(linkState) bool) linkState {
	var expired <-chan time.Time
	if limit > 0 {
		expired = time.After(limit)
	}
	for {
		now := l.state()
		if wanted(now) {
			return now
		}
		select {
		case <-now.changed:
		case <-expired:
			return now
		case <-ctx.Done():
			return now
		}
	}
}
