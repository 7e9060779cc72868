package verbs

import (
	"context"

	"github.com/panemux/panemux/internal/sys/quote"
)

type runVerb struct {
	ID      string   `arg:"" help:"The session."`
	Timeout duration `placeholder:"D" help:"Exit with status 124 after this long, and leave the command running (default: never)."`
	Command []string `arg:"" help:"After --: one command line for the shell, or a program and its arguments."`
}

func (v *runVerb) limit() duration { return v.Timeout }

func (v *runVerb) run(ctx context.Context, r *request) error {
	return r.within(ctx, v.Timeout, v.ID, func(ctx context.Context) error {
		return r.service.Run(ctx, r.caller, v.ID, commandLine(v.Command), r.Out)
	})
}

// commandLine takes one argument as it is. Several were split by the caller's shell,
// and are quoted again so that `sh -c 'exit 3'` means what it says.
func commandLine(args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	return quote.Line(args...)
}
