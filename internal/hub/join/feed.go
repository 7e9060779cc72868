package join

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/sessions"
)

// maxMessage is as many characters of a notification as a hub keeps.
const maxMessage = 1024

// A feed tells the hub of this host's sessions.
type feed struct {
	*visit
	caller service.Caller
	frames *wire.Writer
	syncs  chan link.Sync

	mu        sync.Mutex
	interrupt context.CancelFunc // ends the wait for an event
}

func (v *visit) feed(ctx context.Context, stream wire.Stream, caller service.Caller) error {
	f := &feed{visit: v, caller: caller, frames: wire.NewWriter(stream), syncs: make(chan link.Sync, 1), interrupt: func() {}}
	ctx, stop := stream.Listen(ctx, f.hear)
	defer stop()
	for {
		// One that has fallen behind starts again: the hub works out what has changed.
		if err := f.follow(ctx); !errors.Is(err, sessions.ErrLimit) {
			return err
		}
	}
}

func (f *feed) hear(ctx context.Context, frame wire.Frame) error {
	if frame.Type != wire.Mark {
		return nil
	}
	var asked link.Sync
	if err := frame.Decode("MARK", &asked); err != nil {
		return err
	}
	select {
	case f.syncs <- asked:
	case <-ctx.Done():
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.interrupt()
	return nil
}

func (f *feed) follow(ctx context.Context) error {
	events, err := f.Service.Subscribe(f.caller, time.Time{})
	if err != nil {
		return err
	}
	defer events.Close()
	for _, session := range events.Sessions {
		if err := f.send(sessions.Event{Type: link.Listed, Session: session}); err != nil {
			return err
		}
	}
	events.Sessions = nil
	for err = f.send(sessions.Event{Type: link.Complete}); err == nil; {
		err = f.step(ctx, events)
	}
	return err
}

// step answers a sync, or passes on an event, or returns because a sync has come.
func (f *feed) step(ctx context.Context, events *service.Events) error {
	waiting, interrupt := context.WithCancel(ctx)
	defer interrupt()
	f.mu.Lock()
	f.interrupt = interrupt
	f.mu.Unlock()
	select {
	case asked := <-f.syncs:
		return f.catchUp(ctx, events, asked)
	default:
	}
	if err := f.pass(waiting, events); !errors.Is(err, context.Canceled) {
		return err
	}
	return context.Cause(ctx)
}

func (f *feed) catchUp(ctx context.Context, events *service.Events, asked link.Sync) error {
	for range events.Waiting() {
		if err := f.pass(ctx, events); err != nil {
			return err
		}
	}
	if asked.Session != "" {
		if session, err := f.Service.Describe(f.caller, asked.Session); err == nil {
			_ = f.send(sessions.Event{Type: sessions.EventUpdated, Session: session}) // The next write fails too.
		}
	}
	if err := f.frames.WriteJSON(wire.Mark, link.Sync{Number: asked.Number}); err != nil || asked.Number != link.FirstSync {
		return err
	}
	f.tell(f.welcome, nil)
	return nil
}

func (f *feed) pass(ctx context.Context, events *service.Events) error {
	event, err := events.Next(ctx)
	if err != nil {
		return err
	}
	return f.send(event)
}

func (f *feed) send(event sessions.Event) error {
	event.Session, event.Message = roster.Brief(event.Session), roster.Text(event.Message, maxMessage)
	return f.frames.WriteJSON(wire.Event, event)
}
