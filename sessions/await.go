package sessions

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/panemux/panemux/sessions/internal/vt"
)

// matchWindow is how much earlier output a pattern can span.
const matchWindow = 16 << 10

// AwaitText waits until pattern matches the screen, or the output from now on as plain text.
func (s *Session) AwaitText(ctx context.Context, pattern *regexp.Regexp) error {
	tail := s.Tail(-1, false)
	defer tail.Close()
	return tail.await(ctx, pattern, func() bool {
		// The screen does not say where trailing spaces are, and most prompts end in one.
		text := bytes.TrimRight(s.Capture(false, false), "\n")
		return pattern.Match(text) || pattern.Match(append(text, ' '))
	})
}

// Await waits until pattern matches the output that the tail has yet to read, as plain text.
func (t *Tail) Await(ctx context.Context, pattern *regexp.Regexp) error {
	return t.await(ctx, pattern, func() bool { return false })
}

func (t *Tail) await(ctx context.Context, pattern *regexp.Regexp, onScreen func() bool) error {
	var plain vt.Plain
	var text []byte
	for !onScreen() {
		data, _, err := t.Next(ctx)
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("%w without showing the text", ErrExited)
		}
		if err != nil {
			return err
		}
		// What follows a lone CR starts a line on the screen, as a command's first line does in bash.
		if text = bytes.ReplaceAll(plain.Append(text, data), []byte("\r"), []byte("\n")); pattern.Match(text) {
			break
		}
		text = append(text[:0], lastLines(text, matchWindow)...)
	}
	return nil
}

// lastLines returns at most limit bytes from the end of text, from the start of a line if it can.
func lastLines(text []byte, limit int) []byte {
	if len(text) <= limit {
		return text
	}
	text = text[len(text)-limit:]
	return text[bytes.IndexByte(text, '\n')+1:]
}

// AwaitIdle waits until the program has written nothing for the given time from now on, or has exited.
func (s *Session) AwaitIdle(ctx context.Context, quiet time.Duration) error {
	for wait := quiet; wait > 0; {
		select {
		case <-time.After(wait):
		case <-s.done:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		wait = quiet - time.Since(s.listing.read().LastActivity)
	}
	return nil
}
