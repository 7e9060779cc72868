package verbs

import (
	"context"
	"errors"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/keys"
)

type mcpVerb struct{}

func (*mcpVerb) run(ctx context.Context, r *request) error {
	if err := r.service.Authorize(r.caller, keys.View, ""); err != nil {
		return err
	}
	if r.mcp == nil {
		return errors.New("this server does not speak MCP")
	}
	return r.mcp(ctx, &Call{Caller: r.caller, Link: console.Link{Stdin: r.Input(ctx), Stdout: r.Out}})
}

// SpeaksMCP reports whether args are the verb mcp, well formed.
func SpeaksMCP(args []string) bool {
	p, err := parseAll(args)
	_, speaks := p.verb.(*mcpVerb)
	return speaks && err == nil && p.On == ""
}
