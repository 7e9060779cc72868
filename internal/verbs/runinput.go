package verbs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"
)

const (
	// PipeGrace is how long run waits for input. A command must have either a pipe or the terminal from its
	// start, and nothing but time tells a slow writer from the open, silent input of CI and ssh.
	PipeGrace = 250 * time.Millisecond

	// LateInput is the warning for input that came after that.
	LateInput = "input came too late to be passed on, and the command reads the session's terminal; run --input waits for it"

	// endConfirmation is how long a caller has to show that it is still there at the end of its input.
	endConfirmation = 5 * time.Second
)

// A pipedInput is a caller's standard input, of which the first bytes may have been read.
type pipedInput struct {
	request *request
	first   []byte
	peeked  bool // first is still to come from the caller too
}

// lookForPipe reports silent if the input has neither begun nor ended.
func lookForPipe(ctx context.Context, r *request) (input pipedInput, silent bool) {
	if len(r.Peeked) > 0 {
		return pipedInput{request: r, first: r.Peeked, peeked: true}, false
	}
	ctx, cancel := context.WithTimeout(ctx, PipeGrace)
	defer cancel()
	first := make([]byte, 1)
	n, err := r.Input(ctx).Read(first)
	return pipedInput{request: r, first: first[:n]}, errors.Is(err, context.DeadlineExceeded)
}

func (in pipedInput) open(ctx context.Context) io.Reader {
	rest := in.request.Input(ctx)
	if in.peeked {
		rest = &skippingReader{rest, int64(len(in.first))}
	}
	return io.MultiReader(bytes.NewReader(in.first), rest, confirmedEnd{ctx, in.request.Acknowledge})
}

// A skippingReader drops the start of its source, once it is first read.
type skippingReader struct {
	source io.Reader
	skip   int64
}

func (r *skippingReader) Read(p []byte) (int, error) {
	n, err := io.CopyN(io.Discard, r.source, r.skip)
	if r.skip -= n; err != nil {
		return 0, err
	}
	return r.source.Read(p)
}

// A confirmedEnd is empty, but fails if the caller has gone: the doors end input at a lost link too.
type confirmedEnd struct {
	ctx         context.Context
	acknowledge func(context.Context) error
}

func (e confirmedEnd) Read([]byte) (int, error) {
	ctx, cancel := context.WithTimeout(e.ctx, endConfirmation)
	defer cancel()
	if e.acknowledge != nil && e.acknowledge(ctx) != nil {
		return 0, io.ErrUnexpectedEOF
	}
	return 0, io.EOF
}

func warnOfLateInput(input io.Reader, out *runPrinter) {
	if n, _ := input.Read(make([]byte, 1)); n > 0 {
		out.warn(LateInput)
	}
}
