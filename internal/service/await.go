package service

import (
	"context"
	"regexp"
	"time"

	"github.com/panemux/panemux/keys"
)

// A Condition is text to appear, or a silence to last. The zero Condition is the program's exit.
type Condition struct {
	Text  *regexp.Regexp
	Since int64 // the offset from which output is searched for Text, as the screen is
	Quiet time.Duration
}

// Await waits for a condition. For the exit, it returns the Outcome.
func (sv *Service) Await(ctx context.Context, c Caller, ref string, until Condition) error {
	s, err := sv.find(c, keys.View, ref)
	switch {
	case err != nil:
		return err
	case until.Text != nil:
		if err := checkOffset(until.Since, s.Info()); err != nil {
			return err
		}
		return s.AwaitTextSince(ctx, until.Text, until.Since)
	case until.Quiet > 0:
		return s.AwaitIdle(ctx, until.Quiet)
	}
	select {
	case <-s.Done():
		return Outcome(s.Info())
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
