package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/verbs"
)

// maxValueBytes bounds one JSON value that a verb prints.
const maxValueBytes = 16 << 20

var (
	// errEnough, from a writer, ends a verb whose further output is not wanted.
	errEnough   = errors.New("no more output is wanted")
	errTooLarge = fmt.Errorf("the result is over %d MiB; ask for less of it", maxValueBytes>>20)
)

// An outcome is how a verb ended. Only panemux writes to standard error, which tells its statuses from a program's.
type outcome struct {
	status int
	said   string
}

// timeoutScreen returns the screen, if the verb ran out of time.
func (o outcome) timeoutScreen() (screen string, timedOut bool) {
	_, screen, timedOut = strings.Cut(o.said, "the screen was:\n")
	return screen, timedOut && o.status == verbs.StatusTimeout
}

func (o outcome) sentence() string {
	return strings.ReplaceAll(strings.TrimSpace(strings.TrimPrefix(o.said, "panemux: ")), "\npanemux: ", "\n")
}

// run runs a verb with no input. It fails if panemux does, or if out does with anything but errEnough.
func (c *conversation) run(ctx context.Context, line []string, out io.Writer) (outcome, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stderr := &clip{limit: maxResultBytes}
	link := console.Link{Stdin: strings.NewReader(""), Stdout: cancellingWriter{ctx, cancel, out}, Stderr: stderr}
	exit := c.runner.Run(ctx, &verbs.Call{Caller: c.caller, Link: link, Args: line})
	switch o, cause := (outcome{exit.Status, stderr.String()}), context.Cause(ctx); {
	case errors.Is(cause, errEnough):
		return outcome{}, nil
	case cause != nil:
		return o, cause
	case line[0] == "run" && (exit.Code == verbs.CodeShutdown || exit.Code == verbs.CodeOffline):
		return o, fmt.Errorf("%s. If the command began, it goes on: before you run it again, try run with resume=true", o.sentence())
	case o.status == verbs.StatusFailure && o.said != "":
		return o, errors.New(o.sentence())
	default:
		return o, nil
	}
}

// A cancellingWriter ends its verb at the first error, and passes nothing on after that.
type cancellingWriter struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	out    io.Writer
}

func (w cancellingWriter) Write(p []byte) (int, error) {
	if err := context.Cause(w.ctx); err != nil {
		return 0, err
	}
	n, err := w.out.Write(p)
	if err != nil {
		w.cancel(err)
	}
	return n, err
}

// each runs a verb that prints lines of JSON, and gives them to take, which may return errEnough.
func (c *conversation) each(ctx context.Context, line []string, take func(value []byte) error) (outcome, error) {
	return c.run(ctx, line, &lineWriter{take: take})
}

// decode runs a verb that prints one JSON value.
func (c *conversation) decode(ctx context.Context, line []string, into any) error {
	missing := fmt.Errorf("%s printed nothing", line[0])
	_, err := c.each(ctx, line, func(value []byte) error {
		missing = nil
		return unmarshal(value, into)
	})
	return cmp.Or(err, missing)
}

// unmarshal keeps numbers as they were written.
func unmarshal(value []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	return decoder.Decode(into)
}

type lineWriter struct {
	take    func([]byte) error
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if len(w.partial)+len(piece) > maxValueBytes {
			return 0, errTooLarge
		}
		if w.partial = append(w.partial, piece...); bytes.HasSuffix(piece, []byte("\n")) {
			if err := w.take(w.partial); err != nil {
				return 0, err
			}
			w.partial = w.partial[:0]
		}
	}
	return len(p), nil
}
