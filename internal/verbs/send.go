package verbs

import (
	"context"
	"strings"
	"time"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

type sendVerb struct {
	ID      string        `arg:"" help:"The session."`
	Text    []string      `arg:"" optional:"" help:"What to type (default: standard input, unless there is a --key)."`
	Enter   bool          `help:"Paste the text, then press Enter."`
	Key     []string      `sep:"none" placeholder:"KEY" help:"Then press a key: C-c, M-x, Enter, Tab, Escape, Up, F5 and so on. May be repeated."`
	Await   string        `placeholder:"REGEX" help:"Then wait for this in the output that follows."`
	Timeout time.Duration `default:"30s" help:"How long to wait for --await; 0 is for ever."`
}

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
	// At a terminal, a bare --enter means the key.
	if len(v.Text) == 0 && len(v.Key) == 0 && (!v.Enter || r.Terminal == nil) {
		input.Text = r.Input(ctx)
	}
	following, err := r.service.Send(ctx, r.caller, v.ID, input)
	if err != nil {
		return err
	}
	defer following.Close()
	if pattern == nil {
		return nil
	}
	return r.within(ctx, v.Timeout, v.ID, func(ctx context.Context) error { return following.Await(ctx, pattern) })
}
