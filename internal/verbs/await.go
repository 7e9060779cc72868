package verbs

import (
	"context"
	"errors"
	"time"

	"github.com/panemux/panemux/keys"
)

type awaitVerb struct {
	ID      string        `arg:"" help:"The session."`
	For     string        `xor:"what" placeholder:"REGEX" help:"Wait for this text, on the screen now or in later output."`
	Idle    time.Duration `xor:"what" placeholder:"2s" help:"Wait for this long a silence."`
	Exit    bool          `xor:"what" help:"Wait for the program to exit, and exit with its status."`
	Timeout time.Duration `default:"30s" help:"Exit with status 124 after this long; 0 is never."`
}

func (v *awaitVerb) run(ctx context.Context, r *request) error {
	if v.For == "" && v.Idle <= 0 && !v.Exit {
		return errors.New("await needs --for REGEX, --idle DURATION or --exit")
	}
	pattern, err := compile(v.For)
	if err != nil {
		return err
	}
	s, err := r.session(keys.View, v.ID)
	if err != nil {
		return err
	}
	return r.within(ctx, v.Timeout, s, func(ctx context.Context) error {
		switch {
		case v.For != "":
			return s.AwaitText(ctx, pattern)
		case v.Idle > 0:
			return s.AwaitIdle(ctx, v.Idle)
		}
		select {
		case <-s.Done():
			return exitAs(s)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}
