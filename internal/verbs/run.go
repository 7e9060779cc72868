package verbs

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/sessions"
)

type runVerb struct {
	ID      string   `arg:"" help:"The session."`
	Timeout duration `placeholder:"D" help:"Exit with status 124 after this long, and leave the command running (default: never)."`
	JSON    bool     `help:"Print exit_code, timed_out and output as JSON, at the end."`
	Resume  bool     `xor:"resume" help:"Run nothing: give the latest run's whole output and its status, and wait if it still runs."`
	Input   bool     `xor:"resume,input" help:"Pass standard input on, however long it takes to come (default: only if some is there at the start)."`
	NoInput bool     `xor:"input" short:"n" help:"Leave standard input unread."`
	Place   string   `hidden:"" help:"With --resume: where an earlier call got to."`
	Command []string `arg:"" optional:"" help:"After --: one command line for the shell, or a program and its arguments."`
}

func (v *runVerb) limit() duration { return v.Timeout }

// LooksForPipe reports whether args ask for a verb that takes standard input only if some comes at once.
func LooksForPipe(args []string) bool {
	v, _ := parse(args)
	run, ok := v.(*runVerb)
	return ok && run.looksForPipe()
}

func (v *runVerb) looksForPipe() bool { return !v.Resume && !v.Input && !v.NoInput }

func (v *runVerb) run(ctx context.Context, r *request) error {
	if v.Resume == (len(v.Command) > 0) {
		return errors.New("run needs either a command after -- or --resume (see help run)")
	}
	id, err := r.service.RunTarget(r.caller, v.ID)
	if err != nil {
		return err
	}
	out := &runPrinter{request: r, id: id, asJSON: v.JSON}
	var result sessions.RunResult
	err = r.within(ctx, v.Timeout, id, func(ctx context.Context) (err error) {
		result, err = v.follow(ctx, r, out)
		return err
	})
	_, timedOut := errors.AsType[*service.ExitError](err)
	switch {
	case v.JSON && timedOut:
		return cmp.Or(out.printReport(nil), err)
	case v.JSON && err == nil:
		err = out.printReport(&result)
	case err == nil:
		err = result.Err()
	}
	if err != nil || result.Status == 0 {
		return err
	}
	return &service.ExitError{Status: result.Status}
}

func (v *runVerb) follow(ctx context.Context, r *request, out *runPrinter) (sessions.RunResult, error) {
	options := sessions.RunOptions{Output: out, Reached: out.reached}
	switch {
	case v.Resume:
		return r.service.ResumeRun(ctx, r.caller, out.id, v.Place, options)
	case v.Input:
		options.Input = pipedInput{request: r}.open
	case v.looksForPipe() && r.Terminal == nil:
		input, silent := lookForPipe(ctx, r)
		if len(input.first) > 0 {
			options.Input, options.Peeked = input.open, len(r.Peeked)
		} else if silent {
			var watching sync.WaitGroup
			defer watching.Wait()
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			watching.Go(func() { warnOfLateInput(r.Input(ctx), out) })
		}
	}
	return r.service.Run(ctx, r.caller, out.id, commandLine(v.Command), options)
}

// commandLine takes one argument as it is. Several were split by the caller's shell,
// and are quoted again so that `sh -c 'exit 3'` means what it says.
func commandLine(args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	return quote.Line(args...)
}
