package verbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/panemux/panemux/internal/service"
)

type awaitVerb struct {
	ID      string   `arg:"" help:"The session."`
	For     string   `xor:"what" placeholder:"REGEX" help:"Wait for this text, on the screen now or in later output."`
	Idle    duration `xor:"what" placeholder:"2s" help:"Wait for this long a silence."`
	Exit    bool     `xor:"what" help:"Wait for the program to exit, and exit with its status."`
	Timeout duration `default:"30s" help:"Exit with status 124 after this long; 0 is never."`
	Since   *int64   `placeholder:"OFFSET" help:"With --for: also search the output from this offset."`
}

func (v *awaitVerb) limit() duration { return v.Timeout }

func (v *awaitVerb) run(ctx context.Context, r *request) error {
	if v.For == "" && v.Idle <= 0 && !v.Exit {
		return errors.New("await needs --for REGEX, --idle DURATION or --exit")
	}
	pattern, err := compile(v.For)
	if err != nil {
		return err
	}
	session, err := r.service.Describe(r.caller, v.ID)
	if err != nil {
		return err
	}
	until := service.Condition{Text: pattern, Since: *cmp.Or(v.Since, &session.Offset), Quiet: time.Duration(v.Idle)}
	if err := r.resumeWith(v.resumeArgs(session.ID, until.Since)...); err != nil {
		return err
	}
	return r.within(ctx, v.Timeout, session.ID, func(ctx context.Context) error { return r.service.Await(ctx, r.caller, session.ID, until) })
}

// resumeArgs wait for ever, unless the client adds what is left of its time.
func (v *awaitVerb) resumeArgs(id string, since int64) []string {
	args := []string{"await", id, "--timeout=0"}
	switch {
	case v.For != "":
		return append(args, "--for="+v.For, fmt.Sprintf("--since=%d", since))
	case v.Idle > 0:
		return append(args, fmt.Sprintf("--idle=%v", time.Duration(v.Idle)))
	}
	return append(args, "--exit")
}

// compile makes ^ and $ match at each line. It returns nil for no pattern.
func compile(pattern string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(pattern); err != nil || pattern == "" {
		return nil, err
	}
	return regexp.Compile("(?m)" + pattern)
}
