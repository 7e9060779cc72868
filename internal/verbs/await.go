package verbs

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/panemux/panemux/internal/service"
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
	return r.within(ctx, v.Timeout, v.ID, func(ctx context.Context) error {
		return r.service.Await(ctx, r.caller, v.ID, service.Condition{Text: pattern, Quiet: v.Idle})
	})
}

// compile makes ^ and $ match at each line. It returns nil for no pattern.
func compile(pattern string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(pattern); err != nil || pattern == "" {
		return nil, err
	}
	return regexp.Compile("(?m)" + pattern)
}
