package verbs

import (
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

const defaultAwait = duration(30 * time.Second)

type sendVerb struct {
	ID      string    `arg:"" help:"The session."`
	Text    []string  `arg:"" optional:"" help:"What to type (default: standard input, unless there is a --key)."`
	Enter   bool      `help:"Paste the text, then press Enter."`
	Key     []string  `sep:"none" placeholder:"KEY" help:"Then press a key: C-c, M-x, Enter, Tab, Escape, Up, F5 and so on. May be repeated."`
	Await   string    `placeholder:"REGEX" help:"Then wait for this in the output that follows, and print that output."`
	Timeout *duration `placeholder:"D" help:"Exit with status 124 after this long; 0 is never (default: 30s for --await alone)."`
}

func (v *sendVerb) limit() duration { return *cmp.Or(v.Timeout, new(duration)) }

func (v *sendVerb) run(ctx context.Context, r *request) error {
	pattern, err := compile(v.Await)
	if err != nil {
		return err
	}
	input := service.Input{Text: strings.NewReader(strings.Join(v.Text, " ")), Submit: v.Enter, Keys: make([]sessions.Key, len(v.Key))}
	for i, name := range v.Key {
		if input.Keys[i], err = sessions.ParseKey(name); err != nil {
			return err
		}
	}
	return r.within(ctx, v.limit(), v.ID, func(ctx context.Context) error {
		// At a terminal, a bare --enter means the key.
		if len(v.Text) == 0 && len(v.Key) == 0 && (!v.Enter || r.Terminal == nil) {
			input.Text = r.Input(ctx)
		}
		following, err := r.service.Send(ctx, r.caller, v.ID, input)
		if err != nil {
			return err
		}
		defer following.Close()
		await := func(ctx context.Context) error {
			seen := wholeLines{w: r.Out}
			defer seen.finish()
			return following.AwaitCopy(ctx, pattern, &seen)
		}
		switch {
		case pattern == nil:
			return nil
		case v.Timeout == nil:
			return r.within(ctx, defaultAwait, v.ID, await)
		}
		return await(ctx)
	})
}

// wholeLines passes text on, and can end its last line. It drops a CR at the start of one, which would defeat grep.
type wholeLines struct {
	w       io.Writer
	midLine bool
}

func (l *wholeLines) Write(p []byte) (int, error) {
	text := make([]byte, 0, len(p))
	for _, b := range p {
		if b != '\r' || l.midLine {
			text, l.midLine = append(text, b), b != '\n'
		}
	}
	_, err := l.w.Write(text)
	return len(p), err
}

func (l *wholeLines) finish() {
	if l.midLine {
		_, _ = l.Write([]byte("\n")) // A caller that has gone needs none.
	}
}
