package service

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// maxPaste bounds the text that is gathered into one paste.
const maxPaste = 64 << 20

// Input is text for a session, and the keys that follow it.
type Input struct {
	Text io.Reader
	// Submit pastes Text in one piece and presses Enter. Otherwise it is typed as it comes.
	Submit bool
	Keys   []sessions.Key
}

// Send types into a session. It returns the output from just before that, which the caller must close.
func (sv *Service) Send(ctx context.Context, c Caller, ref string, input Input) (*sessions.Tail, error) {
	s, err := sv.find(c, keys.Type, ref)
	if err != nil {
		return nil, err
	}
	sv.Record(c, "send", s.ID(), "")
	sv.typed(c, s)
	following := s.Tail(-1, false)
	if err := input.sendTo(ctx, s); err != nil {
		following.Close()
		return nil, err
	}
	return following, nil
}

func (in Input) sendTo(ctx context.Context, s *sessions.Session) (err error) {
	if in.Submit {
		err = submit(ctx, s, in.Text)
	} else {
		_, err = io.Copy(s.Writer(ctx), in.Text)
	}
	for i := 0; err == nil && i < len(in.Keys); i++ {
		err = s.Press(ctx, in.Keys[i])
	}
	return err
}

func submit(ctx context.Context, s *sessions.Session, source io.Reader) error {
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

// RunTarget returns the id of the session in which Run would run.
func (sv *Service) RunTarget(c Caller, ref string) (id string, err error) {
	s, err := sv.find(c, keys.Type, ref)
	if err != nil {
		return "", err
	}
	return s.ID(), nil
}

// Run runs a command line in a session's shell.
func (sv *Service) Run(ctx context.Context, c Caller, ref, line string, options sessions.RunOptions) (sessions.RunResult, error) {
	s, err := sv.find(c, keys.Type, ref)
	if err != nil {
		return sessions.RunResult{}, err
	}
	sv.Record(c, "run", s.ID(), "") // The line may hold secrets.
	sv.typed(c, s)
	defer s.LendAgent(sv.agentOf(c))()
	return s.RunWith(ctx, line, options)
}

// ResumeRun goes on with a run from a place that it reported, or with "", from the start of the latest.
func (sv *Service) ResumeRun(ctx context.Context, c Caller, ref, place string, options sessions.RunOptions) (sessions.RunResult, error) {
	s, err := sv.find(c, keys.Type, ref)
	if err != nil {
		return sessions.RunResult{}, err
	}
	sv.Record(c, "run", s.ID(), "resume")
	defer s.LendAgent(sv.agentOf(c))()
	return s.ResumeRun(ctx, place, options)
}
