package sessions

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"github.com/panemux/panemux/internal/vt"
)

const (
	// enterDelay separates Enter from the text before it. Agent TUIs take an Enter within
	// 120 ms of a burst of text for part of a paste.
	enterDelay = 150 * time.Millisecond

	// maxOffer is above any one key.
	maxOffer = 64

	endOfFile  = '\x04'
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// unprompted matches input that a terminal sends when nobody has typed.
var unprompted = regexp.MustCompile(`^(?s:` +
	`\x1b\[[IO]` + // focus
	`|\x1b\[<[\d;]+[Mm]|\x1b\[[\d;]+M|\x1b\[M...` + // mouse
	`|\x1b\[[?>=][\d;]*[cnuR]|\x1b\[\d+[\d;]*[nRt]|\x1b\[\??[\d;]+\$y` + // replies
	`|\x1b[\]P_][^\x07\x1b]*(?:\x07|\x1b\\)` + // replies as strings
	`)+$`)

// Type passes the viewer's keys to the program, and blocks while the program does not read.
// Real typing gives the session the viewer's size.
func (v *Viewer) Type(ctx context.Context, p []byte) error {
	if v.options.ReadOnly {
		return ErrReadOnly
	}
	s := v.session
	keys := IsTyping(p)
	s.mu.Lock()
	ended := v.ended
	if s.typist != v && keys {
		v.takeSizeLocked()
	}
	claim := v.claim
	s.mu.Unlock()
	if ended != nil {
		return ended
	}
	s.awaitRedraw(ctx, claim)
	v.extendStint(keys)
	if err := s.Send(ctx, p); !errors.Is(err, errInterrupted) {
		return err
	}
	return nil // As on any terminal, and the viewer sees it happen.
}

// Offer is Type for a caller that may not wait, for panemux's other packages. It returns how much of p has gone:
// all of a keystroke as a rule, and nothing if Type would wait or fail.
func (v *Viewer) Offer(p []byte) (taken int) {
	s, keys := v.session, IsTyping(p)
	if v.options.ReadOnly || len(p) > maxOffer || s.keyboard.isHeldUpInterrupt(p) {
		return 0
	}
	s.mu.Lock()
	sized := v.ended == nil && (s.typist == v || !v.canSize()) && time.Since(v.claim.resized) >= redrawPatience
	s.mu.Unlock()
	if !sized || !s.keyboard.tryTake() {
		return 0
	}
	defer s.keyboard.release()
	v.extendStint(keys)
	s.keyboard.sends.Add(1)
	defer s.runner.noteKeys(p, time.Now())
	return s.keyboard.writeNow(p)
}

// Send passes p to the program as one piece, and blocks while the program does not read.
// It never changes the session's size. An interrupt, such as a lone Ctrl-C, does not wait behind
// input that the program has not read: it discards that, and fails the calls that are sending it.
func (s *Session) Send(ctx context.Context, p []byte) error {
	return s.keyboard.newSender().send(ctx, p)
}

// Writer returns a way to Send a stream of text, which refuses a line that the terminal would cut short.
func (s *Session) Writer(ctx context.Context) io.Writer {
	return &lineWriter{ctx: ctx, sender: s.keyboard.newSender()}
}

type lineWriter struct {
	ctx    context.Context
	sender *sender
	length int // of the line so far
}

func (w *lineWriter) Write(p []byte) (int, error) {
	limit := w.sender.keyboard.lineLimit()
	for _, b := range p {
		if w.length++; limit == 0 || b == '\n' || b == '\r' || b == endOfFile {
			w.length = 0
		}
		if w.length > limit {
			return 0, fmt.Errorf("%w: the program reads by lines, and its terminal keeps only %d bytes of one", ErrLimit, limit)
		}
	}
	if err := w.sender.send(w.ctx, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Paste sends text as a terminal would paste it, bracketed if the program has asked for that.
// With enter, it then presses Enter.
func (s *Session) Paste(ctx context.Context, text []byte, enter bool) error {
	w := lineWriter{ctx: ctx, sender: s.keyboard.newSender()}
	if len(text) > 0 {
		if _, err := w.Write(s.framePaste(text)); err != nil {
			return err
		}
	}
	if !enter {
		return nil
	}
	if len(text) > 0 {
		select {
		case <-time.After(enterDelay):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return w.sender.send(ctx, []byte{'\r'})
}

func (s *Session) framePaste(text []byte) []byte {
	if !s.modes().BracketedPaste {
		return text
	}
	// Text must not be able to end its own brackets.
	for bytes.Contains(text, []byte(pasteEnd)) {
		text = bytes.ReplaceAll(text, []byte(pasteEnd), nil)
	}
	return slices.Concat([]byte(pasteStart), text, []byte(pasteEnd))
}

func (s *Session) modes() vt.Modes {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.screen.Modes()
}
