package roster

import (
	"fmt"
	"time"

	"github.com/panemux/panemux/internal/sys/wake"
	"github.com/panemux/panemux/sessions"
)

// maxBacklog is how many events a subscriber may be behind. Updates count once for each session.
const maxBacklog = 200_000

// A Subscription receives the events of every host's sessions, in order. An update takes the place of one that is still waiting.
type Subscription struct {
	roster *Roster
	news   chan struct{}

	// The roster's lock guards these.
	queue   []*slot
	updates map[string]*slot // of queue, by session: an update that no other event follows
	err     error
}

type slot struct{ event *sessions.Event }

// Subscribe starts collecting events. The caller must close the subscription.
func (r *Roster) Subscribe() *Subscription {
	sub := &Subscription{roster: r, news: make(chan struct{}, 1), updates: map[string]*slot{}}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.subscriptions[sub] = true
	return sub
}

// News is ready when there may be something to take.
func (sub *Subscription) News() <-chan struct{} { return sub.news }

// Take returns the next event, or nil if there is none. A subscriber that has fallen too far behind gets an error rather than a gap.
func (sub *Subscription) Take() (*sessions.Event, error) {
	sub.roster.mu.Lock()
	defer sub.roster.mu.Unlock()
	if len(sub.queue) == 0 {
		return nil, sub.err
	}
	next := sub.queue[0]
	if sub.queue[0], sub.queue = nil, sub.queue[1:]; sub.updates[next.event.ID] == next {
		delete(sub.updates, next.event.ID)
	}
	if len(sub.queue) > 0 {
		wake.Up(sub.news)
	}
	return next.event, nil
}

// Close stops the collecting.
func (sub *Subscription) Close() {
	sub.roster.mu.Lock()
	defer sub.roster.mu.Unlock()
	delete(sub.roster.subscriptions, sub)
}

func (r *Roster) publishLocked(event sessions.Event) {
	event.ID, event.Time = event.Session.ID, time.Now()
	for sub := range r.subscriptions {
		sub.addLocked(&event)
		wake.Up(sub.news)
	}
}

func (sub *Subscription) addLocked(event *sessions.Event) {
	waiting := sub.updates[event.ID]
	switch {
	case waiting != nil && event.Type == sessions.EventUpdated:
		waiting.event = event
		return
	case len(sub.queue) >= maxBacklog:
		sub.queue, sub.updates, sub.err = nil, nil, fmt.Errorf("%w: %d events were not read", sessions.ErrLimit, maxBacklog)
		delete(sub.roster.subscriptions, sub)
		return
	}
	added := &slot{event}
	sub.queue = append(sub.queue, added)
	if delete(sub.updates, event.ID); event.Type == sessions.EventUpdated {
		sub.updates[event.ID] = added
	}
}
