package service

import (
	"context"
	"regexp"
	"time"

	"github.com/panemux/panemux/internal/status"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// A Condition is text to appear, a silence to last, or one of some statuses to come. The zero Condition is the program's exit.
type Condition struct {
	Text     *regexp.Regexp
	Since    int64 // the offset from which output is searched for Text
	OnScreen bool  // the screen is searched too
	Quiet    time.Duration
	Statuses []status.Status
}

// Await waits for a condition. For the exit, it returns the Outcome. An exit before the text is a sessions.ErrExited.
func (sv *Service) Await(ctx context.Context, c Caller, ref string, until Condition) error {
	s, err := sv.find(c, keys.View, ref)
	switch {
	case err != nil:
		return err
	case until.Text != nil:
		return awaitText(ctx, s, until)
	case len(until.Statuses) > 0:
		return sv.Attention.Await(ctx, s, until.Statuses)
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

func awaitText(ctx context.Context, s *sessions.Session, until Condition) error {
	if err := checkOffset(until.Since, s.Info()); err != nil {
		return err
	}
	if until.OnScreen {
		return s.AwaitTextSince(ctx, until.Text, until.Since)
	}
	tail := s.Tail(until.Since, false)
	defer tail.Close()
	return tail.Await(ctx, until.Text)
}
