package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/mux"
	"github.com/panemux/panemux/sessions"
)

// A Runner runs calls that have no input on the server, many at once. A call fails if it loses
// the link, and the next one connects again.
type Runner struct {
	dial     Dialer
	template mux.Request
	refused  func(error)

	// link holds the connection, or nil for none, unless a call is busy opening its stream.
	link chan *mux.Client
}

// NewRunner connects to the server. Each request is template with a call's arguments.
// It tells refused when the server no longer takes the credential.
func NewRunner(ctx context.Context, dial Dialer, template mux.Request, refused func(error)) (*Runner, error) {
	link, err := dial(ctx)
	if err != nil {
		return nil, err
	}
	r := &Runner{dial: dial, template: template, refused: refused, link: make(chan *mux.Client, 1)}
	r.link <- link
	return r, nil
}

// Close must come after the last call has returned.
func (r *Runner) Close() {
	if link := <-r.link; link != nil {
		link.Close()
	}
}

// Run implements verbs.Runner.
func (r *Runner) Run(ctx context.Context, call *verbs.Call) verbs.Exit {
	exit, err := r.run(ctx, call)
	switch {
	case errors.Is(err, mux.ErrRefused):
		r.refused(err)
	case exit.Code == verbs.ExitFor(keys.ErrRevoked).Code:
		r.refused(keys.ErrRevoked)
	}
	if err != nil {
		fmt.Fprintf(call.Stderr, "panemux: %v\n", err)
		return verbs.ExitFor(err)
	}
	return exit
}

func (r *Runner) run(ctx context.Context, call *verbs.Call) (verbs.Exit, error) {
	stream, err := r.open(ctx, call.Args)
	if err != nil {
		return verbs.Exit{}, err
	}
	defer stream.Close()
	// The server ends a verb whose stream is closed, and that ends the wait for its frames.
	defer context.AfterFunc(ctx, func() { stream.Close() })()
	_ = stream.CloseInput() // A failed link shows in the next frame.
	return receive(stream, call.Stdout, call.Stderr)
}

func (r *Runner) open(ctx context.Context, args []string) (*mux.Stream, error) {
	var link *mux.Client
	select {
	case link = <-r.link:
		defer func() { r.link <- link }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	request := r.template
	request.Args = args
	if link != nil {
		// A request that could not be sent has not run, so it is safe to send again.
		if stream, err := link.Open(request); err == nil || errors.Is(err, sessions.ErrLimit) {
			return stream, err
		}
		link.Close()
	}
	var err error
	if link, err = r.dial(ctx); err != nil {
		return nil, err
	}
	return link.Open(request)
}

func receive(stream *mux.Stream, stdout, stderr io.Writer) (exit verbs.Exit, err error) {
	for err == nil {
		var frame mux.Frame
		if frame, err = stream.Receive(); err != nil {
			_, err = fmt.Fprintf(stderr, "panemux: %v; its sessions go on\n", lost(err))
			return verbs.ExitFor(sessions.ErrShutdown), err
		}
		switch frame.Type {
		case mux.FrameData:
			_, err = stdout.Write(frame.Payload)
		case mux.FrameStderr:
			_, err = stderr.Write(frame.Payload)
		case mux.FrameExit:
			err = json.Unmarshal(frame.Payload, &exit)
			return exit, err
		}
	}
	return exit, err
}
