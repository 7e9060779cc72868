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

// An uplink is the link of a host that has joined this hub. It is a route.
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

// newUplink returns one with the context that it lasts for. The caller must end it.
func newUplink(ctx context.Context, hello link.Hello) (context.Context, *uplink) {
	ctx, end := context.WithCancelCause(ctx)
	return ctx, &uplink{instance: hello.Instance, end: end, opened: make(chan struct{}), ended: ctx.Done()}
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

func (up *uplink) answers() bool {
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
	case <-time.After(challengeTime):
		return false
	}
}

func (up *uplink) open(ctx context.Context, role keys.Role) (link.Conn, error) {
	return openStream(ctx, up.session, up.name, role, link.MaxStreams)
}

// openStream starts one on the way to a host, on a link that carries at most so many.
func openStream(ctx context.Context, session *yamux.Session, host string, role keys.Role, most int) (link.Conn, error) {
	if role != keys.Owner {
		most /= 2 // Guests must not shut an owner out.
	}
	if session.NumStreams() >= most {
		return link.Conn{}, fmt.Errorf("%w: the link to host %s has %d streams open", sessions.ErrLimit, host, most)
	}
	opened := make(chan *yamux.Stream)
	go func() { // It waits if the other end has stopped taking streams, and ends with the link.
		raw, err := session.OpenStream()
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
			return link.Conn{}, lostLink(host)
		}
		return link.Conn{Stream: raw}, nil
	case <-ctx.Done():
		return link.Conn{}, context.Cause(ctx)
	}
}
