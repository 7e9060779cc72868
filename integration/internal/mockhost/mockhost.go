// Package mockhost speaks a host's side of the link, with no sessions behind it. A process can hold thousands, or one that misbehaves.
package mockhost

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/panemux/panemux/internal/hub/join"
	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/sys/websock"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/sessions"
)

const dialTime = 10 * time.Second

// A Host is not changed once it has dialled.
type Host struct {
	Token    string
	Version  string
	Sessions []sessions.Info

	// Feed, if set, takes the place of Tell.
	Feed func(context.Context, wire.Stream) error
	// Serve, if set, takes each other stream. Its error is told to the hub.
	Serve func(context.Context, wire.Stream, link.Greeting) error
	// Wrap, if set, comes between the link and its WebSocket.
	Wrap func(io.ReadWriteCloser) io.ReadWriteCloser

	instance string
}

// Sessions returns descriptions of the size that real ones have.
func Sessions(count int) []sessions.Info {
	all, now := make([]sessions.Info, count), time.Now()
	for i := range all {
		all[i] = sessions.Info{
			ID: fmt.Sprintf("%016x", i), Name: fmt.Sprint("job-", i), State: sessions.Running, Command: "/bin/bash -l",
			Dir: "/home/build/src/project", Title: "build@runner: ~/src/project", Cols: 120, Rows: 40, PID: 1000 + i,
			CreatedAt: now, LastActivity: now, ListedAt: now, Offset: 123456, Foreground: "make", Status: "working",
		}
	}
	return all
}

// Dial opens a WebSocket to the hub at a web address, and says nothing on it.
func (h *Host) Dial(ctx context.Context, hub string) (io.ReadWriteCloser, error) {
	address, err := websock.Address(hub)
	if err != nil {
		return nil, err
	}
	if h.instance == "" {
		h.instance = rand.Text()
	}
	header := link.Header(link.Hello{Link: link.Version, Version: h.Version, Instance: h.instance})
	header.Set("Authorization", "Bearer "+h.Token)
	conn, response, err := websock.Dial(ctx, address.JoinPath(link.Route), header, dialTime)
	if response == nil {
		return nil, err
	}
	defer response.Body.Close()
	if err != nil {
		reason, _ := io.ReadAll(response.Body) // The library has kept only its start.
		return nil, fmt.Errorf("%s: %s", response.Status, reason)
	}
	return websock.NewStream(conn), nil
}

// Visit serves one link, until it fails or ctx ends. It returns an error only if there was none.
func (h *Host) Visit(ctx context.Context, hub string) error {
	conn, err := h.Dial(ctx, hub)
	if err != nil {
		return err
	}
	if h.Wrap != nil {
		conn = h.Wrap(conn)
	}
	defer conn.Close()
	_ = link.Serve(ctx, conn, h.serve)
	return nil
}

// Start keeps a link to one of hubs until the test ends, and comes back after the pauses that a real host makes.
func (h *Host) Start(t testing.TB, hubs ...string) {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		for ctx, backoff := t.Context(), join.NewBackoff(len(hubs)); ctx.Err() == nil; {
			began := time.Now()
			err := h.Visit(ctx, hubs[backoff.Hub()])
			if err != nil {
				began = time.Now()
			}
			select {
			case <-time.After(backoff.Failed(time.Since(began), err)):
			case <-ctx.Done():
			}
		}
	})
}

func (h *Host) serve(ctx context.Context, stream wire.Stream, greeting link.Greeting) error {
	switch {
	case greeting.Purpose == link.Feed && h.Feed != nil:
		return h.Feed(ctx, stream)
	case greeting.Purpose == link.Feed:
		return Tell(ctx, stream, h.Sessions)
	case h.Serve != nil:
		return h.Serve(ctx, stream, greeting)
	}
	return errors.New("a mock host has only a list")
}

// Tell serves a feed on which nothing happens after the list.
func Tell(ctx context.Context, feed wire.Stream, list []sessions.Info) error {
	frames := wire.NewWriter(feed)
	if err := List(frames, list); err != nil {
		return err
	}
	ctx, stop := feed.Listen(ctx, func(_ context.Context, sync wire.Frame) error { return frames.Write(wire.Mark, sync.Payload) })
	defer stop()
	<-ctx.Done()
	return context.Cause(ctx)
}

// List sends a whole list, after which the host is online.
func List(frames *wire.Writer, list []sessions.Info) error {
	for _, session := range list {
		if err := frames.WriteJSON(wire.Event, sessions.Event{Type: link.Listed, Session: session}); err != nil {
			return err
		}
	}
	return frames.WriteJSON(wire.Event, sessions.Event{Type: link.Complete})
}
