// Package attention follows each session's status, and marks those that need someone while nobody is looking.
//
// It looks at a session when that changes, and a few more times as it stays quiet. After that a session costs nothing.
// Locks are taken in this order: watch.mu; then Board.mu, listeners.mu, or any of a session's.
package attention

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/status"
	"github.com/panemux/panemux/sessions"
)

// The reasons for a mark.
const (
	Waiting      = "waiting"
	Finished     = "finished" // a long command, or an agent's turn
	Exited       = "exited"
	Bell         = "bell"
	Notification = "notification"
)

// Config configures a Board.
type Config struct {
	Dir      string // the state directory
	Sessions *sessions.Store
	Rules    *status.Rules
	Log      *slog.Logger
	// Started is a time before Sessions was opened. An exit that was learnt of since then is news.
	Started time.Time
	// Unmarked are reasons for which no session is marked.
	Unmarked []string
	// Marked, if set, is told of each new mark, and of the function that says whether it still stands. It must not block.
	Marked func(session sessions.Info, stands func() bool)
}

// A Board holds the status and mark of every session.
type Board struct {
	config  Config
	memory  *memory
	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	listeners listeners

	mu      sync.Mutex
	watches map[string]*watch
}

// Open takes up the marks that the last server left, and follows the sessions until Close.
func Open(config Config) *Board {
	b := &Board{config: config, memory: openMemory(config.Dir, config.Log), watches: map[string]*watch{}}
	b.ctx, b.stop = context.WithCancel(context.Background())
	events := config.Sessions.Subscribe()
	for _, s := range config.Sessions.List() {
		b.watch(s)
	}
	b.memory.retain(func(id string) bool { return b.find(id) != nil })
	b.workers.Go(func() { b.follow(events) })
	b.workers.Go(func() { b.memory.keep(b.ctx) })
	return b
}

// Close stops following, and saves the marks.
func (b *Board) Close() {
	b.mu.Lock()
	b.stop()
	b.mu.Unlock()
	b.workers.Wait()
}

// enter makes Close wait until the caller marks itself done with b.workers. It fails once Close has begun.
func (b *Board) enter() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ctx.Err() == nil {
		b.workers.Add(1)
	}
	return b.ctx.Err() == nil
}

func (b *Board) follow(events *sessions.Subscription) {
	for {
		b.catchUp()
		event, err := events.Next(b.ctx)
		for ; err == nil; event, err = events.Next(b.ctx) {
			b.hear(event)
		}
		if events.Close(); !errors.Is(err, sessions.ErrLimit) {
			return
		}
		events = b.config.Sessions.Subscribe()
	}
}

// catchUp does without the events that came before the subscription.
func (b *Board) catchUp() {
	listed := map[string]bool{}
	for _, s := range b.config.Sessions.List() {
		listed[s.ID()] = true
		b.watch(s).review()
	}
	var gone []string
	b.mu.Lock()
	for id, w := range b.watches {
		if !listed[id] && w.hasExited() {
			gone = append(gone, id)
		}
	}
	b.mu.Unlock()
	for _, id := range gone {
		b.remove(id)
	}
}

func (b *Board) hear(event sessions.Event) {
	w := b.find(event.ID)
	if w == nil && event.Type == sessions.EventCreated {
		if s, err := b.config.Sessions.Find(event.ID); err == nil {
			w = b.watch(s)
		}
	}
	switch {
	case w == nil, event.Type == sessions.EventAttention:
	case event.Type == sessions.EventRemoved:
		b.remove(event.ID)
	case event.Type == sessions.EventBell:
		w.alert(Bell, "")
	case event.Type == sessions.EventNotification:
		w.alert(Notification, event.Message)
	case event.Type == sessions.EventUpdated:
		w.changed(event.Session)
	default:
		w.review()
	}
}

func (b *Board) find(id string) *watch {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.watches[id]
}

// watch returns that of s, which it starts if need be.
func (b *Board) watch(s *sessions.Session) *watch {
	b.mu.Lock()
	w, known := b.watches[s.ID()]
	if !known {
		w = &watch{board: b, session: s, record: b.memory.get(s.ID())}
		b.watches[s.ID()] = w
	}
	b.mu.Unlock()
	if !known {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.publishLocked()
	}
	return w
}

func (b *Board) remove(id string) {
	b.mu.Lock()
	w := b.watches[id]
	delete(b.watches, id)
	b.mu.Unlock()
	if w != nil {
		w.end()
	}
}

// of is watch for a caller's session, which may just have been removed.
func (b *Board) of(s *sessions.Session) *watch {
	if w := b.find(s.ID()); w != nil {
		return w
	}
	w := b.watch(s)
	if _, err := b.config.Sessions.Find(s.ID()); errors.Is(err, sessions.ErrNotFound) {
		b.remove(s.ID())
	}
	return w
}
