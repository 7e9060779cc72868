package sessions

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/panemux/panemux/internal/vt"
)

// matchWindow is how much earlier output a pattern can span.
const matchWindow = 16 << 10

// AwaitText waits until pattern matches the screen, or the output from now on as plain text.
func (s *Session) AwaitText(ctx context.Context, pattern *regexp.Regexp) error {
	return s.AwaitTextSince(ctx, pattern, -1)
}

// AwaitTextSince is AwaitText for the output from an offset, as Tail takes it.
func (s *Session) AwaitTextSince(ctx context.Context, pattern *regexp.Regexp, since int64) error {
	tail := s.Tail(since, false)
	defer tail.Close()
	return tail.await(ctx, pattern, io.Discard, func() bool {
		// The screen does not say where trailing spaces are, and most prompts end in one.
		text := bytes.TrimRight(s.Capture(false, false), "\n")
		return pattern.Match(text) || pattern.Match(append(text, ' '))
	})
}

// Await waits until pattern matches the output that the tail has yet to read, as plain text.
// If it fails after some of that went by unread, its error is also an ErrGap, as is AwaitText's.
func (t *Tail) Await(ctx context.Context, pattern *regexp.Regexp) error {
	return t.AwaitCopy(ctx, pattern, io.Discard)
}

// AwaitCopy is Await, and copies the text to seen as it comes, up to the end of the line in which the match ends.
func (t *Tail) AwaitCopy(ctx context.Context, pattern *regexp.Regexp, seen io.Writer) error {
	return t.await(ctx, pattern, seen, func() bool { return false })
}

// await goes on past a gap, since the text may yet come, and names the gap if it fails.
func (t *Tail) await(ctx context.Context, pattern *regexp.Regexp, seen io.Writer, onScreen func() bool) error {
	var plain vt.Plain
	var text, fresh []byte
	var missed int64
	for !onScreen() {
		data, gap, err := t.Next(ctx)
		if err = cmp.Or(err, context.Cause(ctx)); err != nil { // Next does not look at ctx while there is output.
			return unmatched(err, missed)
		}
		if gap != (Gap{}) { // No match may span it.
			plain, text, missed = vt.Plain{}, text[:0], missed+gap.To-gap.From
		}
		known := len(text)
		fresh = plain.Append(fresh[:0], data)
		// What follows a lone CR starts a line on the screen, as a command's first line does in bash.
		text = append(text, bytes.ReplaceAll(fresh, []byte("\r"), []byte("\n"))...)
		end, found := matchedLinesEnd(pattern, text)
		if end > known {
			if _, err := seen.Write(fresh[:end-known]); err != nil {
				return err
			}
		}
		if found {
			break
		}
		text = append(text[:0], lastLines(text, matchWindow)...)
	}
	return nil
}

// matchedLinesEnd returns where the last line of the first match ends, or else the end of text.
func matchedLinesEnd(pattern *regexp.Regexp, text []byte) (end int, found bool) {
	match := pattern.FindIndex(text)
	if match == nil {
		return len(text), false
	}
	last := max(match[0], match[1]-1)
	if i := bytes.IndexByte(text[last:], '\n'); i >= 0 {
		return last + i + 1, true
	}
	return len(text), true
}

func unmatched(cause error, missed int64) error {
	exited := errors.Is(cause, io.EOF)
	if exited {
		cause = ErrExited
	}
	switch {
	case missed > 0:
		return fmt.Errorf("%w; %w: %d bytes left the journal before they were searched, and may have held the text", cause, ErrGap, missed)
	case exited:
		return fmt.Errorf("%w without showing the text", cause)
	default:
		return cause
	}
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
