package sessions

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/panemux/panemux/internal/vt"
)

const (
	// eventBacklog is how many events a subscriber may be behind: above one for every session.
	eventBacklog = 8192

	updateInterval = 500 * time.Millisecond

	// Bells and notifications of one session, a second and in a burst. More are dropped.
	noticeRate  = 2
	noticeBurst = 20
)

// EventType says what happened to a session.
type EventType string

// The types of events. More may be added.
const (
	EventCreated      EventType = "created"
	EventUpdated      EventType = "updated" // anything in Info, output included; at most two a second
	EventExited       EventType = "exited"
	EventRemoved      EventType = "removed"
	EventBell         EventType = "bell"
	EventNotification EventType = "notification" // OSC 9 or OSC 777
	EventAttention    EventType = "attention"    // it has a new mark
)

// An Event is a change to one session.
type Event struct {
	Type    EventType `json:"type"`
	Time    time.Time `json:"time"`
	ID      string    `json:"id"`
	Session Info      `json:"session"`
	Message string    `json:"message,omitempty"`
	// Successor is the id of the session that replaces a removed one. Its EventCreated follows.
	Successor string `json:"successor,omitempty"`
}

// A Subscription receives the store's events, in order.
type Subscription struct {
	source *broadcaster
	events chan *Event
	err    error // why events was closed
}

// Subscribe starts collecting events. The caller must close the subscription.
func (st *Store) Subscribe() *Subscription {
	b := &st.events
	sub := &Subscription{source: b, events: make(chan *Event, eventBacklog)}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.subscribers == nil {
		b.subscribers = map[*Subscription]bool{}
	}
	b.subscribers[sub] = true
	return sub
}

// Next waits for an event. A subscriber that falls too far behind gets an error rather than a gap.
func (sub *Subscription) Next(ctx context.Context) (Event, error) {
	select {
	case event, ok := <-sub.events:
		if !ok {
			return Event{}, sub.err
		}
		return *event, nil
	case <-ctx.Done():
		return Event{}, context.Cause(ctx)
	}
}

// Waiting counts the events that Next has yet to return.
func (sub *Subscription) Waiting() int { return len(sub.events) }

// Close stops the collecting.
func (sub *Subscription) Close() {
	sub.source.mu.Lock()
	defer sub.source.mu.Unlock()
	delete(sub.source.subscribers, sub)
}

type broadcaster struct {
	mu          sync.Mutex
	subscribers map[*Subscription]bool
}

func (b *broadcaster) heard() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.subscribers) > 0
}

func (b *broadcaster) send(event *Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for sub := range b.subscribers {
		select {
		case sub.events <- event:
		default:
			b.dropLocked(sub, fmt.Errorf("%w: %d events were not read", ErrLimit, eventBacklog))
		}
	}
}

func (b *broadcaster) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for sub := range b.subscribers {
		b.dropLocked(sub, ErrShutdown)
	}
}

func (b *broadcaster) dropLocked(sub *Subscription, cause error) {
	sub.err = cause
	close(sub.events)
	delete(b.subscribers, sub)
}

// An announcer keeps one session's events in order, and few.
type announcer struct {
	mu        sync.Mutex
	removed   bool          // nothing follows EventRemoved
	successor string        // for EventRemoved
	notices   *rate.Limiter // `cat` of a binary rings thousands of bells
}

func (s *Session) publish(kind EventType, message string) {
	a := &s.announcer
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.removed && s.store.events.heard() {
		event := &Event{Type: kind, Time: time.Now(), ID: s.id, Session: s.describe(), Message: message}
		s.listing.foreground.Store(new(event.Session.Foreground))
		if kind == EventRemoved {
			event.Successor = a.successor
		}
		s.store.events.send(event)
	}
	a.removed = a.removed || kind == EventRemoved
}

func (a *announcer) setSuccessor(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.successor = id
}

func (s *Session) publishNotice(notice vt.Notice) {
	switch {
	case !s.announcer.notices.Allow():
	case notice.Bell:
		s.publish(EventBell, "")
	default:
		s.publish(EventNotification, notice.Message)
	}
}

// changedLocked lists the session as it is, and arranges for it to be saved and announced soon.
func (s *Session) changedLocked() {
	s.listLocked()
	s.saver.saved.Store(false)
	s.announceLocked()
}

// announceLocked arranges for an EventUpdated, unless one is due.
func (s *Session) announceLocked() {
	if s.updating {
		return
	}
	s.updating = true
	time.AfterFunc(updateInterval, func() {
		s.mu.Lock()
		if s.crowdChanged {
			s.scene++
			s.wakeAllLocked()
		}
		s.updating, s.crowdChanged = false, false
		s.mu.Unlock()
		s.publish(EventUpdated, "")
	})
}
