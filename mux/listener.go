package mux

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
)

// acceptPause lets descriptors come free when they have run out.
const acceptPause = 50 * time.Millisecond

// ServeListener is [Door.ServeListener] for this machine's verbs.
func ServeListener(ctx context.Context, listener net.Listener, runner *verbs.Service, caller verbs.Caller) error {
	return Door{runner, service.Caller(caller)}.ServeListener(ctx, listener, runner.Log)
}

// ServeListener calls Serve for each connection, until ctx ends.
// It suits a socket that only the door's caller can reach.
func (d Door) ServeListener(ctx context.Context, listener net.Listener, log *slog.Logger) error {
	var connections sync.WaitGroup
	defer connections.Wait()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			connections.Go(func() {
				if err := d.Serve(ctx, conn); err != nil {
					log.Debug("connection ended", "door", d.Caller.Door, "cause", err)
				}
			})
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			log.Warn("cannot accept a connection", "door", d.Caller.Door, "cause", err)
			time.Sleep(acceptPause)
		}
	}
}
