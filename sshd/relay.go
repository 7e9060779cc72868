package sshd

import (
	"context"
	"fmt"

	"github.com/panemux/panemux/internal/sys/relay"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/mux"
)

// serveRelay speaks the mux protocol on the channel, as whoever has logged in.
func (ch *channel) serveRelay(ctx context.Context) (exit, error) {
	if err := relay.Greet(ch.stream); err != nil {
		return exit{}, err
	}
	r := relayed{ch}
	return exit{}, mux.Door{Runner: r, Caller: ch.caller}.Serve(ctx, r)
}

// refuseRelay is for a key with a forced command. To run that would start or join a session that nobody can see.
func refuseRelay(context.Context) (exit, error) {
	return exit{}, fmt.Errorf("%w: this key may only run its forced command, which takes ssh itself", keys.ErrDenied)
}

// relayed is a channel as mux sees it: a connection, and the runner of the verbs on it.
type relayed struct{ ch *channel }

func (r relayed) Read(p []byte) (int, error)  { return r.ch.stream.Read(p) }
func (r relayed) Write(p []byte) (int, error) { return r.ch.stream.Write(p) }

// Close cannot leave the channel to finish, since only closing it ends a Read or a Write.
func (r relayed) Close() error {
	r.ch.report(exit{})
	return r.ch.stream.raw.Close()
}

// Run gives a verb what it would have on a channel of its own.
func (r relayed) Run(ctx context.Context, call *verbs.Call) verbs.Exit {
	call.Env, call.AgentSocket = append(call.Env, r.ch.environment()...), r.ch.agent
	if call.Terminal != nil && r.ch.service.Authorize(call.Caller, keys.Terminal, "") != nil {
		call.Terminal = nil
	}
	return r.ch.server.config.Runner.Run(ctx, call)
}
