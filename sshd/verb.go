package sshd

import (
	"context"
	"slices"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/verbs"
)

// verb returns the program that runs a verb on this channel.
func (ch *channel) verb(args []string) program {
	return func(ctx context.Context) (exit, error) {
		stderr, _ := ch.errorOutput()
		link := console.Link{Stdin: ch.stream, Stdout: ch.stream, Stderr: stderr, Acknowledge: ch.acknowledger()}
		call := &verbs.Call{Caller: ch.caller, Link: link, Args: args}
		call.Env, call.AgentSocket = ch.environment(), ch.agent
		if ch.terminal != nil {
			call.Terminal, call.Term = ch.terminal.Terminal, ch.terminal.name
		}
		// A layout, like the prefix key, would lead to sessions that a forced command does not name.
		_, forced := ch.caller.ForcedCommand()
		if call.Layouts = !forced; forced && (args[0] == "attach" || args[0] == "new") {
			call.Args = slices.Insert(args, 1, "--prefix=none")
		}
		return exit{status: ch.server.config.Runner.Run(ctx, call).Status}, nil
	}
}

// acknowledger returns a function that waits until the client has taken all that
// was written before: a client handles packets in order, and any reply counts.
func (ch *channel) acknowledger() func(context.Context) error {
	// A request cannot be withdrawn, so one that its caller gave up on holds up the next.
	outstanding := make(chan struct{}, 1)
	return func(ctx context.Context) error {
		select {
		case outstanding <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		var err error
		replied := ch.tasks.start(func() {
			_, err = ch.stream.raw.SendRequest(keepaliveRequest, true, nil)
			<-outstanding
		})
		select {
		case <-replied:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
