package verbs

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// maxPaste bounds the standard input that send --enter gathers into one paste.
const maxPaste = 64 << 20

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
	presses := make([]sessions.Key, len(v.Key))
	for i, name := range v.Key {
		if presses[i], err = sessions.ParseKey(name); err != nil {
			return err
		}
	}
	s, err := r.session(keys.Type, v.ID)
	if err != nil {
		return err
	}
	r.record("send", s.ID(), "")

	following := s.Tail(-1, false)
	defer following.Close()
	if err := v.typeText(ctx, r, s); err != nil {
		return err
	}
	for _, key := range presses {
		if err := s.Press(ctx, key); err != nil {
			return err
		}
	}
	if v.Await == "" {
		return nil
	}
	return r.within(ctx, v.Timeout, s, func(ctx context.Context) error { return following.Await(ctx, pattern) })
}

func (v *sendVerb) typeText(ctx context.Context, r *request, s *sessions.Session) error {
	var source io.Reader = strings.NewReader(strings.Join(v.Text, " "))
	// At a terminal, a bare --enter means the key.
	if len(v.Text) == 0 && len(v.Key) == 0 && (!v.Enter || r.Terminal == nil) {
		source = r.input.reader(ctx)
	}
	if !v.Enter {
		_, err := io.Copy(s.Writer(ctx), source)
		return err
	}
	text, err := io.ReadAll(io.LimitReader(source, maxPaste+1))
	if err != nil {
		return err
	}
	if len(text) > maxPaste {
		return fmt.Errorf("send --enter takes at most %d MiB, and sent nothing; without --enter there is no limit", maxPaste>>20)
	}
	// Enter stands for the last line's end.
	return s.Paste(ctx, bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r")), true)
}

// compile makes ^ and $ match at each line.
func compile(pattern string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err
	}
	return regexp.Compile("(?m)" + pattern)
}
