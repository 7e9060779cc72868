package hub

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

var errUpward = errors.New("it opened a stream, which only a hub may")

// An uplink is one host's link.
type uplink struct {
	name     string
	instance string
	seat     *roster.Seat
	end      context.CancelCauseFunc
	ended    <-chan struct{}

	opened  chan struct{} // closed once session is set
	session *yamux.Session
	feed    feed
}

// serve returns why the link has to end.
func (up *uplink) serve(ctx context.Context) error {
	close(up.opened)
	var feeding sync.WaitGroup
	defer feeding.Wait()
	feeding.Go(func() {
		// If the link has failed, it has the better reason.
		if err := up.feed.follow(ctx, up); !errors.Is(err, roster.ErrOffline) || !up.endsSoon() {
			up.end(err)
		}
	})
	_, err := up.session.AcceptStreamWithContext(ctx)
	if err == nil {
		err = errUpward
	}
	up.end(err)
	return context.Cause(ctx)
}

func (up *uplink) endsSoon() bool {
	select {
	case <-up.ended:
		return true
	case <-time.After(challengeTime):
		return false
	}
}

// answers reports whether the host is there, within limit.
func (up *uplink) answers(limit time.Duration) bool {
	answered := make(chan bool, 1)
	go func() { // It ends with the link, at the latest.
		select {
		case <-up.opened:
			_, err := up.session.Ping()
			answered <- err == nil
		case <-up.ended:
			answered <- false
		}
	}()
	select {
	case alive := <-answered:
		return alive
	case <-time.After(limit):
		return false
	}
}

// open starts a stream, which ends with ctx. The caller must close it.
func (up *uplink) open(ctx context.Context, greeting link.Greeting) (*stream, error) {
	most := link.MaxStreams
	if greeting.As.Role != keys.Owner {
		most /= 2 // Guests must not shut an owner out.
	}
	if up.session.NumStreams() >= most {
		return nil, fmt.Errorf("%w: the link to host %s has %d streams open", sessions.ErrLimit, up.name, most)
	}
	opened := make(chan *yamux.Stream)
	go func() { // It waits if the host has stopped taking streams, and ends with the link.
		raw, err := up.session.OpenStream()
		select {
		case opened <- raw:
		case <-ctx.Done():
			if err == nil {
				raw.Close()
			}
		}
	}()
	select {
	case raw := <-opened:
		if raw == nil {
			return nil, lostLink(up.name)
		}
		return greet(ctx, up.name, raw, greeting)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
