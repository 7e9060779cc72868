package sessions

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"github.com/panemux/panemux/internal/sys/pty"
	"github.com/panemux/panemux/sessions/internal/vt"
)

const (
	// maxReplies bounds the answers waiting for a program that asks and does not read. More are dropped.
	maxReplies = 1 << 20

	// enterDelay separates Enter from the text before it. Agent TUIs take an Enter within
	// 120 ms of a burst of text for part of a paste.
	enterDelay = 150 * time.Millisecond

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
	s.mu.Lock()
	ended := v.ended
	if s.typist != v && len(p) > 0 && !unprompted.Match(p) {
		v.takeSizeLocked()
	}
	s.mu.Unlock()
	if ended != nil {
		return ended
	}
	return s.Send(ctx, p)
}

// Send passes p to the program as one piece, and blocks while the program does not read.
// It never changes the session's size.
func (s *Session) Send(ctx context.Context, p []byte) error {
	if err := s.takeKeyboard(ctx); err != nil {
		return err
	}
	defer s.releaseKeyboard()
	if err := s.beginInput(); err != nil {
		return err
	}

	err := s.write(ctx, p)
	s.noteKeys(p)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, exited := s.program.Status(); exited {
		return ErrExited
	}
	return cmp.Or(s.beginInput(), fmt.Errorf("%w: %w", ErrWritePTY, err))
}

func (s *Session) takeKeyboard(ctx context.Context) error {
	select {
	case s.keyboard <- struct{}{}:
		return nil
	case <-s.done:
		return ErrExited
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Session) releaseKeyboard() { <-s.keyboard }

// beginInput says why the session takes no input, or has the next output sent without delay.
func (s *Session) beginInput() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inputs++
	if !s.facts.ExitedAt.IsZero() {
		return ErrExited
	}
	return s.failure
}

// write is for the holder of the keyboard.
func (s *Session) write(ctx context.Context, p []byte) error {
	master := s.program.Master
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = master.SetWriteDeadline(time.Now())
		close(interrupted)
	})
	_, err := master.Write(p)
	if !stop() {
		<-interrupted
		_ = master.SetWriteDeadline(time.Time{})
	}
	return err
}

// Writer returns a way to Send a stream of text, which refuses a line that the terminal would cut short.
func (s *Session) Writer(ctx context.Context) io.Writer { return &lineWriter{ctx: ctx, session: s} }

type lineWriter struct {
	ctx     context.Context
	session *Session
	length  int // of the line so far
}

func (w *lineWriter) Write(p []byte) (int, error) {
	limit := w.session.lineLimit()
	for _, b := range p {
		if w.length++; limit == 0 || b == '\n' || b == '\r' || b == endOfFile {
			w.length = 0
		}
		if w.length > limit {
			return 0, fmt.Errorf("%w: the program reads by lines, and its terminal keeps only %d bytes of one", ErrLimit, limit)
		}
	}
	if err := w.session.Send(w.ctx, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *Session) lineLimit() int {
	if s.beginInput() != nil { // There may be no program.
		return 0
	}
	limit, _ := pty.LineLimit(s.program.Master) // If it has just closed, Send says why.
	return limit
}

// Paste sends text as a terminal would paste it, bracketed if the program has asked for that.
// With enter, it then presses Enter.
func (s *Session) Paste(ctx context.Context, text []byte, enter bool) error {
	if len(text) > 0 {
		if _, err := s.Writer(ctx).Write(s.framePaste(text)); err != nil {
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
	return s.Send(ctx, []byte{'\r'})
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

// queueRepliesLocked is called by the pump, which must never wait for the program to read.
func (s *Session) queueRepliesLocked(replies []byte) {
	if len(replies) == 0 || len(s.replies)+len(replies) > maxReplies {
		return
	}
	idle := len(s.replies) == 0
	s.replies = append(s.replies, replies...)
	if idle {
		s.store.workers.Go(s.sendReplies)
	}
}

// sendReplies runs until the queue is empty. The program's exit, or a shutdown, fails its write.
func (s *Session) sendReplies() {
	for more := true; more && s.takeKeyboard(s.store.ctx) == nil; s.releaseKeyboard() {
		more = s.writeReplies()
	}
}

// writeReplies reports whether more came while it wrote. Only the holder of the keyboard takes from the queue.
func (s *Session) writeReplies() (more bool) {
	s.mu.Lock()
	replies := s.replies
	s.mu.Unlock()
	if s.beginInput() == nil {
		_ = s.write(s.store.ctx, replies)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.replies = s.replies[len(replies):]; len(s.replies) == 0 {
		s.replies = nil
	}
	return s.replies != nil
}
