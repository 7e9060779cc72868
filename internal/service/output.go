package service

import (
	"fmt"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// An ExitError is a status to end with, and needs no message.
type ExitError struct {
	Status int
	cause  error
}

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Status) }
func (e *ExitError) Unwrap() error { return e.cause }

// Outcome is how a session that has exited did so: an ExitError if that is known. It wraps sessions.ErrExited.
func Outcome(info sessions.Info) error {
	if info.ExitCode == nil {
		return fmt.Errorf("%w, and its status was lost, as happens in a reboot", sessions.ErrExited)
	}
	return &ExitError{Status: *info.ExitCode, cause: sessions.ErrExited}
}

// A Capture is a session's screen as text.
type Capture struct {
	ID string `json:"id"`
	sessions.ScreenState
	Text string `json:"text"`
}

// Capture returns a session's screen as text.
func (sv *Service) Capture(c Caller, ref string, options sessions.CaptureOptions) (Capture, error) {
	s, err := sv.find(c, keys.View, ref)
	if err != nil {
		return Capture{}, err
	}
	sv.Record(c, "capture", s.ID(), "")
	text, state := s.CaptureAt(options)
	return Capture{s.ID(), state, string(text)}, nil
}

// Earlier is [sessions.Session.Earlier].
func (sv *Service) Earlier(c Caller, ref string, before sessions.Bookmark, cols int) ([]byte, sessions.Bookmark, error) {
	s, err := sv.find(c, keys.View, ref)
	if err != nil {
		return nil, sessions.Bookmark{}, err
	}
	sv.Record(c, "capture", s.ID(), "")
	drawing, start := s.Earlier(before, cols)
	return drawing, start, nil
}

func checkOffset(offset int64, session sessions.Info) error {
	if offset < 0 || offset > session.Offset {
		return fmt.Errorf("offset %d is outside the session's output, which is %d bytes so far", offset, session.Offset)
	}
	return nil
}
