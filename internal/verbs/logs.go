package verbs

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

type logsVerb struct {
	ID     string `arg:"" help:"The session."`
	Follow bool   `short:"f" help:"Go on until the program exits."`
	Since  int64  `placeholder:"OFFSET" help:"Start this many bytes into the session's output."`
}

func (v *logsVerb) run(ctx context.Context, r *request) error {
	s, err := r.session(keys.View, v.ID)
	if err != nil {
		return err
	}
	end := s.Info().Offset
	if v.Since < 0 || v.Since > end {
		return fmt.Errorf("offset %d is outside the session's output, which is %d bytes so far", v.Since, end)
	}
	r.record("logs", s.ID(), "")
	tail := s.Tail(v.Since, false)
	defer tail.Close()
	for offset := v.Since; v.Follow || offset < end; {
		data, gap, err := tail.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if gap != (sessions.Gap{}) {
			r.warnGap(gap)
			offset = gap.To
		}
		if _, err := r.Stdout.Write(data); err != nil {
			return err
		}
		offset += int64(len(data))
	}
	return nil
}

func (r *request) warnGap(gap sessions.Gap) {
	r.warnf("gap: the output from offset %d to %d is gone from the journal", gap.From, gap.To)
}
