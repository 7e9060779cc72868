package verbs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

// A request is a call as a verb sees it.
type request struct {
	*console.Peer
	service       *service.Service
	caller        service.Caller
	prefix        string // the server's default
	notifications string // the server's default
	bindings      console.Bindings
	hub           Hub
	on            string // the host of --on
	mcp           func(context.Context, *Call) error
}

// printJSON writes value on one line.
func (r *request) printJSON(value any) error { return json.NewEncoder(r.Out).Encode(value) }

func (r *request) printTable(rows [][]string) error { return r.Printf("%s", console.Table(rows)) }

// printSession prints a session's id, or all of info as JSON.
func (r *request) printSession(info sessions.Info, asJSON bool) error {
	if info = info.On(r.caller.Host); asJSON {
		return r.printJSON(info)
	}
	return r.Printf("%s\n", info.ID)
}

// A setFlag is an argument, and whether to give it.
type setFlag struct {
	set bool
	arg string
}

func withFlags(args []string, flags ...setFlag) []string {
	for _, flag := range flags {
		if flag.set {
			args = append(args, flag.arg)
		}
	}
	return args
}

// resumeWith tells a client the arguments that go on from here, should the link fail. All that was printed before is then safe to show.
func (r *request) resumeWith(args ...string) error {
	return r.Send(nil, map[string]any{"type": "resume", "resume": args})
}

var errTimeout = errors.New("timed out")

// within runs wait for at most limit, or for ever if that is zero. A time-out shows the session's screen.
func (r *request) within(ctx context.Context, limit duration, ref string, wait func(context.Context) error) error {
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(limit), errTimeout)
		defer cancel()
	}
	err := wait(ctx)
	if err == nil || !errors.Is(context.Cause(ctx), errTimeout) {
		return err
	}
	if errors.Is(err, sessions.ErrGap) {
		r.Warnf("%v", err)
	}
	screen, _ := r.service.Capture(r.caller, ref, sessions.CaptureOptions{}) // The session may have gone since.
	r.Warnf("timed out after %v; the screen was:", time.Duration(limit))
	fmt.Fprintf(r.ErrOut, "%s\n", strings.TrimRight(screen.Text, "\n"))
	return &service.ExitError{Status: StatusTimeout}
}
