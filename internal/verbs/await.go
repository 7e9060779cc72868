package verbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/status"
	"github.com/panemux/panemux/sessions"
)

// statusNoText is for a program that succeeded without showing the text. A script must not take that for the text.
const statusNoText = 1

type awaitVerb struct {
	ID      string   `arg:"" help:"The session."`
	For     string   `xor:"text" placeholder:"REGEX" help:"Wait for this text, on the screen now or in later output."`
	Idle    duration `xor:"text,exit" placeholder:"2s" help:"Wait for this long a silence."`
	Exit    bool     `xor:"exit" help:"Wait for the program to exit, and exit with its status. With --for, whichever comes first."`
	Status  []string `xor:"text,exit" placeholder:"STATUS" help:"Wait until it is one of these: working, waiting, idle or exited."`
	Timeout duration `default:"30s" help:"Exit with status 124 after this long; 0 is never."`
	Since   *int64   `placeholder:"OFFSET" help:"With --for: search the output from this offset, and not the screen."`
	Screen  bool     `hidden:"" help:"Search the screen in spite of --since, to resume a wait that had none."`
}

func (v *awaitVerb) limit() duration { return v.Timeout }

func (v *awaitVerb) run(ctx context.Context, r *request) error {
	if v.For == "" && v.Idle <= 0 && !v.Exit && len(v.Status) == 0 {
		return errors.New("await needs --for REGEX, --idle DURATION, --status STATUS or --exit")
	}
	if v.For == "" && v.Since != nil {
		return errors.New("await --since needs --for REGEX")
	}
	pattern, err := compile(v.For)
	if err != nil {
		return err
	}
	session, err := r.service.Describe(r.caller, v.ID)
	if err != nil {
		return err
	}
	until := service.Condition{Text: pattern, Since: *cmp.Or(v.Since, &session.Offset), OnScreen: v.Since == nil || v.Screen, Quiet: time.Duration(v.Idle)}
	if until.Statuses, err = parseStatuses(v.Status); err != nil {
		return err
	}
	if err := r.resumeWith(v.resumeArgs(session.ID, until)...); err != nil {
		return err
	}
	return r.within(ctx, v.Timeout, session.ID, func(ctx context.Context) error {
		err := r.service.Await(ctx, r.caller, session.ID, until)
		if pattern != nil && v.Exit && errors.Is(err, sessions.ErrExited) {
			r.Warnf("%v", err)
			return exitWithoutText(ctx, r, session.ID)
		}
		return err
	})
}

func parseStatuses(names []string) (statuses []status.Status, err error) {
	for _, name := range names {
		if _, err := status.Parse(name); err != nil && name != string(status.Exited) {
			return nil, fmt.Errorf("%.40q is not a status: working, waiting, idle or exited", name)
		}
		statuses = append(statuses, status.Status(name))
	}
	return statuses, nil
}

func exitWithoutText(ctx context.Context, r *request, id string) error {
	err := r.service.Await(ctx, r.caller, id, service.Condition{})
	if exit, ok := errors.AsType[*service.ExitError](err); ok {
		exit.Status = cmp.Or(exit.Status, statusNoText)
	}
	return err
}

// resumeArgs wait for ever, unless the client adds what is left of its time.
func (v *awaitVerb) resumeArgs(id string, until service.Condition) []string {
	args := []string{"await", id, "--timeout=0"}
	if v.For != "" {
		args = append(args, "--for="+v.For, fmt.Sprintf("--since=%d", until.Since), fmt.Sprintf("--screen=%v", until.OnScreen))
	}
	if v.Idle > 0 {
		args = append(args, fmt.Sprintf("--idle=%v", until.Quiet))
	}
	if len(v.Status) > 0 {
		args = append(args, "--status="+strings.Join(v.Status, ","))
	}
	if v.Exit {
		args = append(args, "--exit")
	}
	return args
}

// compile makes ^ and $ match at each line. It returns nil for no pattern.
func compile(pattern string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(pattern); err != nil || pattern == "" {
		return nil, err
	}
	return regexp.Compile("(?m)" + pattern)
}
