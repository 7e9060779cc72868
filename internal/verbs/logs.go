package verbs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/alecthomas/kong"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/archive/segment"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

type logsVerb struct {
	ID      string `arg:"" help:"The session, which may have been closed."`
	Follow  bool   `short:"f" help:"Go on until the program exits."`
	Text    bool   `help:"Print the lines as a person saw them, in place of the program's bytes."`
	ANSI    bool   `help:"As --text, with colours and links."`
	JSON    bool   `help:"As --text, with each line as JSON, beside its offset and time."`
	Tail    *count `placeholder:"N" help:"Only the last N lines."`
	Head    *count `placeholder:"N" help:"Only the first N lines; with --tail, of those."`
	Command *place `placeholder:"N" help:"Only the output of one command: 1 is the first, and -1 the last."`
	Since   int64  `placeholder:"OFFSET" help:"Start this many bytes into the session's output."`
	Until   *int64 `placeholder:"OFFSET" help:"Stop at this offset."`
}

// A place counts from the start or, if negative, from the end.
type place int

// Decode takes -1, which the parser would otherwise take for a flag.
func (p *place) Decode(ctx *kong.DecodeContext) error {
	text := ctx.Scan.Pop().String()
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return fmt.Errorf("%.40q is not a number, such as 1 or -1", text)
	}
	*p = place(n)
	return nil
}

func (v *logsVerb) run(ctx context.Context, r *request) error {
	if v.Follow && (v.Head != nil || v.Until != nil || v.Command != nil) {
		return errors.New("logs --follow has no end, so it cannot go with --head, --until or --command")
	}
	output, err := r.service.Read(r.caller, v.ID)
	if err != nil {
		return err
	}
	query, err := v.query(ctx, output)
	if err != nil {
		return err
	}
	follow := v.Follow && output.Session.State != sessions.Archived
	if follow && r.Terminal != nil {
		release, err := r.service.Nest(r.caller, output.Session.ID)
		if err != nil {
			return err
		}
		defer release()
	}
	if v.Text || v.ANSI || v.JSON {
		printer := &linePrinter{request: r, json: v.JSON}
		if follow {
			return v.followLines(ctx, printer, output, query)
		}
		return errors.Join(printer.printAll(output.Lines(ctx, query)), printer.flush())
	}
	want, err := output.Span(ctx, query)
	switch {
	case err != nil:
		return err
	case follow:
		return followBytes(ctx, r, output, want.From)
	}
	return output.Chunks(ctx, want, func(gap archive.Range, chunk *segment.Chunk) error {
		return r.printOutput(sessions.Gap(gap), chunk.Data)
	})
}

func (v *logsVerb) query(ctx context.Context, output service.Output) (q archive.Query, err error) {
	q = archive.Query{Tail: (*int)(v.Tail), Head: (*int)(v.Head), ANSI: v.ANSI}
	if q.Range, err = output.Between(v.Since, v.Until); err != nil || v.Command == nil {
		return q, err
	}
	command, err := output.Command(ctx, int(*v.Command))
	q.From, q.To = max(q.From, command.Since), min(q.To, command.Until)
	return q, err
}

func (r *request) printOutput(gap sessions.Gap, data []byte) error {
	if gap != (sessions.Gap{}) {
		r.WarnGap(gap)
	}
	if len(data) == 0 {
		return nil
	}
	_, err := r.Stdout.Write(data)
	return err
}

func followBytes(ctx context.Context, r *request, output service.Output, offset int64) error {
	tail := output.Follow(offset)
	defer tail.Close()
	for {
		if err := r.resumeWith("logs", output.Session.ID, "--follow", fmt.Sprintf("--since=%d", offset)); err != nil {
			return err
		}
		data, gap, err := tail.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = r.printOutput(gap, data)
		}
		if err != nil {
			return err
		}
		offset = max(offset, gap.To) + int64(len(data))
	}
}

// followLines prints the lines so far, and then each as it is ended.
func (v *logsVerb) followLines(ctx context.Context, p *linePrinter, output service.Output, q archive.Query) error {
	last, err := output.LastLine(ctx, q.Range)
	if err != nil {
		return err
	}
	q.To = last.Start
	if err := p.printAll(output.Lines(ctx, q)); err != nil {
		return errors.Join(err, p.flush())
	}
	tail := output.Follow(last.Start)
	defer tail.Close()
	follower := archive.NewFollower(last, output.Session.Cols, output.Session.Rows, v.ANSI, p.print)
	resume := []string{"logs", output.Session.ID, "--follow", "--text", fmt.Sprintf("--ansi=%t", v.ANSI), fmt.Sprintf("--json=%t", v.JSON)}
	for {
		since := follower.Settle()
		if err := errors.Join(p.flush(), p.resumeWith(append(resume, fmt.Sprintf("--since=%d", since))...)); err != nil {
			return err
		}
		data, gap, err := tail.Next(ctx)
		if errors.Is(err, io.EOF) {
			follower.Close()
			return p.flush()
		}
		if err != nil {
			return err
		}
		follower.Write(archive.Range(gap), data)
	}
}
