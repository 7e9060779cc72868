package mux

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/verbs"
)

// acceptPause lets descriptors come free when they have run out.
const acceptPause = 50 * time.Millisecond

// ServeListener calls Serve for each connection, all as one caller, until ctx ends.
// It suits a socket that only that caller can reach.
func ServeListener(ctx context.Context, listener net.Listener, service *verbs.Service, caller verbs.Caller) error {
	var connections sync.WaitGroup
	defer connections.Wait()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			connections.Go(func() {
				if err := Serve(ctx, conn, service, caller); err != nil {
					service.Log.Debug("connection ended", "door", caller.Door, "cause", err)
				}
			})
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			service.Log.Warn("cannot accept a connection", "door", caller.Door, "cause", err)
			sleep(ctx, acceptPause)
		}
	}
}
