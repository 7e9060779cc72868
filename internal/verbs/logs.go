package verbs

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/panemux/panemux/sessions"
)

type logsVerb struct {
	ID     string `arg:"" help:"The session."`
	Follow bool   `short:"f" help:"Go on until the program exits."`
	Since  int64  `placeholder:"OFFSET" help:"Start this many bytes into the session's output."`
}

func (v *logsVerb) run(ctx context.Context, r *request) error {
	tail, session, err := r.service.Logs(r.caller, v.ID, v.Since)
	if err != nil {
		return err
	}
	defer tail.Close()
	if v.Follow && r.Terminal != nil {
		release, err := r.service.Nest(r.caller, session.ID)
		if err != nil {
			return err
		}
		defer release()
	}
	for offset := v.Since; v.Follow || offset < session.Offset; {
		if v.Follow {
			if err := r.resumeWith("logs", session.ID, "--follow", fmt.Sprintf("--since=%d", offset)); err != nil {
				return err
			}
		}
		data, gap, err := tail.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if gap != (sessions.Gap{}) {
			r.WarnGap(gap)
			offset = gap.To
		}
		if _, err := r.Stdout.Write(data); err != nil {
			return err
		}
		offset += int64(len(data))
	}
	return nil
}
