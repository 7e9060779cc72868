package mux

import (
	"context"
	"io"
	"time"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/internal/wire"
)

const (
	// maxStreams is the most verbs that run at once on a connection. More are refused.
	maxStreams = 256

	// A peer is dropped if it does not answer a heartbeat, or take a write, in silenceLimit.
	// The interval is well under the 60 s after which proxies drop an idle connection.
	heartbeatInterval = 20 * time.Second
	silenceLimit      = 70 * time.Second
)

// A Door serves connections as one caller.
type Door struct {
	Runner verbs.Runner
	Caller service.Caller
}

// Serve is [Door.Serve] for this machine's verbs.
func Serve(ctx context.Context, conn io.ReadWriteCloser, runner *verbs.Service, caller verbs.Caller) error {
	return Door{runner, service.Caller(caller)}.Serve(ctx, conn)
}

// Serve runs the verbs that a client asks for on conn, until the client goes or ctx ends.
// It then closes conn; on a WebSocket, with the close code of ctx's cause.
func (d Door) Serve(ctx context.Context, conn io.ReadWriteCloser) error {
	config := wire.Config()
	config.KeepAliveInterval, config.ConnectionWriteTimeout = heartbeatInterval, silenceLimit
	return wire.Serve(ctx, conn, config, maxStreams, func(ctx context.Context, stream wire.Stream) {
		wire.ServeCall(ctx, stream, d.Runner, d.Caller)
	})
}
