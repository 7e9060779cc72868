package service

import (
	"cmp"
	"fmt"
	"io"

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

// Logs returns a session's output from offset since, which the caller must close, and the session as it was then.
func (sv *Service) Logs(c Caller, ref string, since int64) (tail *sessions.Tail, session sessions.Info, err error) {
	s, err := sv.find(c, keys.View, ref)
	if err != nil {
		return nil, session, err
	}
	session = s.Info()
	if err := checkOffset(since, session); err != nil {
		return nil, session, err
	}
	sv.Record(c, "logs", s.ID(), "")
	return s.Tail(since, false), session, nil
}

func checkOffset(offset int64, session sessions.Info) error {
	if offset < 0 || offset > session.Offset {
		return fmt.Errorf("offset %d is outside the session's output, which is %d bytes so far", offset, session.Offset)
	}
	return nil
}

// Recording writes a session's recording as asciicast v2.
func (sv *Service) Recording(c Caller, ref string, w io.Writer) error {
	id, err := sv.Sessions.FindRecording(c.resolve(ref))
	// The refusal comes first, so that it does not tell which recordings exist.
	if err := cmp.Or(sv.Authorize(c, keys.View, cmp.Or(id, ref)), err); err != nil {
		return err
	}
	sv.Record(c, "recording", id, "")
	return sv.Sessions.ExportRecording(w, id)
}
