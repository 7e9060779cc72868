package main

import (
	"context"
	"os"

	"github.com/panemux/panemux/cmd/panemux/internal/client"
	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/mcp"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/mux"
)

// speakMCP holds the agent's connection in this process, so that it outlives a restart of the server or a lost link.
func speakMCP(ctx context.Context, dial client.Dialer, template mux.Request) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	runner, err := client.NewRunner(ctx, dial, template, end)
	if err != nil {
		return err
	}
	defer runner.Close()
	door := &mcp.Door{Runner: runner, Version: currentVersion()}
	return door.Serve(ctx, &verbs.Call{Link: console.Link{Stdin: os.Stdin, Stdout: os.Stdout}})
}
