package hub

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

const (
	// A feed is read at feedRate bytes a second, after a burst that is above any whole list. An event counts for at least updateCost,
	// or eventCost unless it is an update: those merge while they wait for a subscriber, and the others do not.
	feedRate   = 2 << 20
	feedBurst  = 32 << 20
	updateCost = 1 << 10
	eventCost  = 8 << 10

	// syncTime is the longest that a call waits for the roster to show what it has done.
	syncTime = 2 * time.Second
)

// A feed keeps the roster up to date with one host.
type feed struct {
	stream atomic.Pointer[stream] // nil before it has begun
	echoes echoes
}

// follow returns when the link has to end.
func (f *feed) follow(ctx context.Context, up *uplink) error {
	conn, err := up.open(ctx, keys.Owner)
	if err != nil {
		return err
	}
	s, err := greet(ctx, up.name, conn, link.Greeting{Purpose: link.Feed, As: keys.Voucher{Name: "hub", Role: keys.Watcher, Can: []keys.Action{keys.View}}})
	if err != nil {
		return err
	}
	defer s.close()
	f.stream.Store(s)

	for allowance := rate.NewLimiter(feedRate, feedBurst); ; {
		frame, err := s.receive()
		if err != nil {
			return err
		}
		cost := updateCost
		switch frame.Type {
		case wire.Event:
			cost, err = apply(up, s, frame)
		case wire.Mark:
			err = f.answered(s, frame)
		case wire.Exit:
			if err = s.outcome(frame); err == nil {
				err = s.lost()
			}
		}
		if err == nil {
			err = allowance.WaitN(ctx, max(cost, len(frame.Payload)))
		}
		if err != nil {
			return err
		}
		s.conn.Shrink()
	}
}

func apply(up *uplink, s *stream, frame wire.Frame) (cost int, err error) {
	var event sessions.Event
	if err := s.decode(frame, &event); err != nil {
		return 0, err
	}
	var news bool
	switch event.Type {
	case link.Listed:
		news = up.seat.Add(event.Session)
	case link.Complete:
		up.seat.Complete()
		_ = s.conn.SetWriteDeadline(time.Now().Add(syncTime))
		if s.WriteJSON(wire.Mark, link.Sync{Number: link.FirstSync}) != nil {
			return 0, s.lost()
		}
		news = true
	default:
		news = up.seat.Apply(event)
	}
	if news {
		return eventCost, nil
	}
	return updateCost, nil
}

func (f *feed) answered(s *stream, frame wire.Frame) error {
	var answer link.Sync
	if err := s.decode(frame, &answer); err != nil {
		return err
	}
	f.echoes.hear(answer.Number)
	return nil
}

func (up *uplink) sync(ctx context.Context, session string) {
	s := up.feed.stream.Load()
	if s == nil { // The roster is a moment behind a link that has been replaced.
		return
	}
	up.feed.echoes.await(ctx, up.ended, func(number int64) {
		_ = s.conn.SetWriteDeadline(time.Now().Add(syncTime))
		if err := s.WriteJSON(wire.Mark, link.Sync{Number: number, Session: session}); err != nil {
			up.end(s.lost())
		}
	})
}
