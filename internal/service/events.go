package service

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/sessions"
)

// Events are the changes to the sessions that one caller may see.
type Events struct {
	Sessions []sessions.Info // as they were at the start
	Told     time.Time       // up to which Next has told all

	subscription *sessions.Subscription
	fleet        *roster.Subscription
	visible      func(id string) bool
	missed       []sessions.Event // from before the start, oldest first
	told         int              // of missed
}

// Subscribe starts collecting events, which the caller must close. Unless since is zero, they begin with
// each creation and exit after it: the rest is not kept.
func (sv *Service) Subscribe(c Caller, since time.Time) (e *Events, err error) {
	e = &Events{Told: time.Now(), subscription: sv.Sessions.Subscribe(), fleet: sv.Roster.Subscribe()}
	e.visible = func(id string) bool { return sv.sees(c, id) }
	if e.Sessions, err = sv.List(c); err != nil {
		e.Close()
		return nil, err
	}
	if since.IsZero() {
		return e, nil
	}
	e.Told = since
	for _, s := range e.Sessions {
		for _, event := range []sessions.Event{{Type: sessions.EventCreated, Time: s.CreatedAt}, {Type: sessions.EventExited, Time: s.ExitedAt}} {
			if event.ID, event.Session = s.ID, s; event.Time.After(since) {
				e.missed = append(e.missed, event)
			}
		}
	}
	slices.SortStableFunc(e.missed, func(a, b sessions.Event) int { return a.Time.Compare(b.Time) })
	return e, nil
}

// Next waits for an event.
func (e *Events) Next(ctx context.Context) (event sessions.Event, err error) {
	if e.told < len(e.missed) {
		event, e.told = e.missed[e.told], e.told+1
		e.Told = event.Time
		return event, nil
	}
	repeats := func(missed sessions.Event) bool { return missed.Type == event.Type && missed.ID == event.ID }
	for {
		if event, err = e.nextOfAny(ctx); err != nil {
			return event, err
		}
		if e.visible(event.ID) && !slices.ContainsFunc(e.missed, repeats) {
			e.Told = event.Time
			return event, nil
		}
	}
}

// nextOfAny takes this machine's events before those of hosts, which can wait: their updates merge.
func (e *Events) nextOfAny(ctx context.Context) (sessions.Event, error) {
	for e.subscription.Waiting() == 0 && ctx.Err() == nil {
		if event, err := e.fleet.Take(); err != nil {
			return sessions.Event{}, err
		} else if event != nil {
			return *event, nil
		}
		if event, err := e.awaitEither(ctx); !errors.Is(err, errFleetNews) {
			return event, err
		}
	}
	return e.subscription.Next(ctx)
}

var errFleetNews = errors.New("a host may have an event")

func (e *Events) awaitEither(ctx context.Context) (sessions.Event, error) {
	var watching sync.WaitGroup
	defer watching.Wait() // Left behind, it could take news that is meant for the next wait.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	watching.Go(func() {
		select {
		case <-e.fleet.News():
			stop(errFleetNews)
		case <-ctx.Done():
		}
	})
	return e.subscription.Next(ctx)
}

// Waiting counts this machine's events that Next has yet to return or pass over.
func (e *Events) Waiting() int { return e.subscription.Waiting() }

// Close stops the collecting.
func (e *Events) Close() {
	e.subscription.Close()
	e.fleet.Close()
}
