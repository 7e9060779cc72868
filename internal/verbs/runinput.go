package verbs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"
)

const (
	// pipeGrace is how long run waits for input. A command must have either a pipe or the terminal from its
	// start, and nothing but time tells a slow writer from the open, silent input of CI and ssh.
	pipeGrace = 250 * time.Millisecond

	// endConfirmation is how long a caller has to show that it is still there at the end of its input.
	endConfirmation = 5 * time.Second
)

// A pipedInput is a caller's standard input, of which the first bytes may have been read.
type pipedInput struct {
	request *request
	first   []byte
}

// lookForPipe reports silent if the input has neither begun nor ended.
func lookForPipe(ctx context.Context, r *request) (input pipedInput, silent bool) {
	ctx, cancel := context.WithTimeout(ctx, pipeGrace)
	defer cancel()
	first := make([]byte, 1)
	n, err := r.Input(ctx).Read(first)
	return pipedInput{request: r, first: first[:n]}, errors.Is(err, context.DeadlineExceeded)
}

func (in pipedInput) open(ctx context.Context) io.Reader {
	return io.MultiReader(bytes.NewReader(in.first), in.request.Input(ctx), confirmedEnd{ctx, in.request.Acknowledge})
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
		out.warn("input came too late to be passed on, and the command reads the session's terminal; run --input waits for it")
	}
}
