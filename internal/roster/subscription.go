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
	forHub bool // it is Reports

	// The roster's lock guards these.
	queue   []*Report
	updates map[string]*Report // of queue, by session: an update that nothing else of that session follows
	err     error
}

// Subscribe starts collecting events. The caller must close the subscription.
func (r *Roster) Subscribe() *Subscription {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.subscribeLocked(false)
}

func (r *Roster) subscribeLocked(forHub bool) *Subscription {
	sub := &Subscription{roster: r, news: make(chan struct{}, 1), forHub: forHub, updates: map[string]*Report{}}
	r.subscriptions[sub] = true
	return sub
}

// News is ready when there may be something to take.
func (sub *Subscription) News() <-chan struct{} { return sub.news }

// Take returns the next event, or nil if there is none. A subscriber that has fallen too far behind gets an error rather than a gap.
func (sub *Subscription) Take() (*sessions.Event, error) {
	next, err := sub.take()
	if next == nil {
		return nil, err
	}
	return next.Event, nil
}

func (sub *Subscription) take() (*Report, error) {
	sub.roster.mu.Lock()
	defer sub.roster.mu.Unlock()
	if len(sub.queue) == 0 {
		return nil, sub.err
	}
	next := sub.queue[0]
	if sub.queue[0], sub.queue = nil, sub.queue[1:]; next.Event != nil && sub.updates[next.Event.ID] == next {
		delete(sub.updates, next.Event.ID)
	}
	if len(sub.queue) > 0 {
		wake.Up(sub.news)
	}
	return next, nil
}

// Close stops the collecting.
func (sub *Subscription) Close() {
	sub.roster.mu.Lock()
	defer sub.roster.mu.Unlock()
	delete(sub.roster.subscriptions, sub)
}

func (r *Roster) publishLocked(event sessions.Event) {
	event.ID, event.Time = event.Session.ID, time.Now()
	e := r.entries[event.Session.Host]
	for sub := range r.subscriptions {
		if !sub.forHub || e != nil && e.reported {
			sub.addEventLocked(&event)
		}
	}
}

func (sub *Subscription) addEventLocked(event *sessions.Event) {
	if waiting := sub.updates[event.ID]; waiting != nil && event.Type == sessions.EventUpdated {
		waiting.Event = event
		return
	}
	added := &Report{Event: event}
	if delete(sub.updates, event.ID); sub.addLocked(added) && event.Type == sessions.EventUpdated {
		sub.updates[event.ID] = added
	}
}

func (sub *Subscription) addLocked(report *Report) (added bool) {
	defer wake.Up(sub.news)
	if sub.err == nil && len(sub.queue) >= maxBacklog {
		sub.queue, sub.updates, sub.err = nil, nil, fmt.Errorf("%w: %d events were not read", sessions.ErrLimit, maxBacklog)
		delete(sub.roster.subscriptions, sub)
	}
	if sub.err == nil {
		sub.queue = append(sub.queue, report)
	}
	return sub.err == nil
}
