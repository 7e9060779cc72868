package verbs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// A request is a call as a verb sees it.
type request struct {
	*Call
	service *Service
	input   *input
	// out and errOut take lines that end in LF, whether or not the caller has a terminal.
	out, errOut io.Writer
}

func newRequest(service *Service, call *Call) *request {
	r := &request{Call: call, service: service, input: newInput(call.Stdin), out: call.Stdout, errOut: call.Stderr}
	if call.Terminal != nil {
		r.out, r.errOut = crlfWriter{call.Stdout}, crlfWriter{call.Stderr}
	}
	return r
}

func (r *request) session(action keys.Action, ref string) (*sessions.Session, error) {
	return r.service.Session(r.Caller, action, ref)
}

func (r *request) authorize(action keys.Action, target string) error {
	return r.service.Authorize(r.Caller, action, target)
}

func (r *request) may(action keys.Action, target string) bool {
	return r.service.may(r.Caller, action, target)
}

func (r *request) record(event, session, detail string) {
	r.service.Record(r.Caller, event, session, detail)
}

func (r *request) printf(format string, args ...any) error {
	_, err := fmt.Fprintf(r.out, format, args...)
	return err
}

// printJSON writes value on one line.
func (r *request) printJSON(value any) error { return json.NewEncoder(r.out).Encode(value) }

func (r *request) printTable(rows [][]string) error { return r.printf("%s", formatTable(rows)) }

// formatTable aligns rows, whose cells may hold users' text. The first is the heading.
func formatTable(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // A Builder does not fail.
	return text.String()
}

// warnf writes one sentence to standard error. A caller that has gone cannot be told.
func (r *request) warnf(format string, args ...any) {
	fmt.Fprintf(r.errOut, "panemux: %s\n", printable(fmt.Sprintf(format, args...)))
}

// deliver writes bytes for the caller's terminal, and events where the door has a place for them.
func (r *request) deliver(data []byte, events ...any) error {
	if r.Deliver != nil {
		return r.Deliver(data, events...)
	}
	if len(data) == 0 {
		return nil
	}
	_, err := r.Stdout.Write(data)
	return err
}

var errTimeout = errors.New("timed out")

// within runs wait for at most limit, or for ever if that is zero. A time-out shows the session's screen.
func (r *request) within(ctx context.Context, limit time.Duration, s *sessions.Session, wait func(context.Context) error) error {
	if limit < 0 {
		return fmt.Errorf("a time-out cannot be negative: %v", limit)
	}
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errTimeout)
		defer cancel()
	}
	err := wait(ctx)
	if err == nil || !errors.Is(context.Cause(ctx), errTimeout) {
		return err
	}
	r.warnf("timed out after %v; the screen was:", limit)
	fmt.Fprintf(r.errOut, "%s\n", bytes.TrimRight(s.Capture(false, false), "\n"))
	return exitWith(StatusTimeout)
}

// printable keeps users' text from acting on the terminal that shows it.
func printable(text string) string {
	return strings.Map(func(c rune) rune {
		switch {
		case unicode.IsSpace(c):
			return ' '
		case unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c):
			return unicode.ReplacementChar
		}
		return c
	}, text)
}

// A crlfWriter ends lines as a terminal in raw mode needs them.
type crlfWriter struct{ w io.Writer }

func (c crlfWriter) Write(p []byte) (int, error) {
	if _, err := c.w.Write(bytes.ReplaceAll(p, []byte("\n"), []byte("\r\n"))); err != nil {
		return 0, err
	}
	return len(p), nil
}
