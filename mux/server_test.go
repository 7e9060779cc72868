package mux

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"testing/iotest"

	"go.uber.org/goleak"

	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/internal/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type runnerFunc func(context.Context, *verbs.Call) verbs.Exit

func (f runnerFunc) Run(ctx context.Context, call *verbs.Call) verbs.Exit { return f(ctx, call) }

// trickle splits every frame between reads.
type trickle struct{ net.Conn }

func (c trickle) Read(p []byte) (int, error) { return iotest.OneByteReader(c.Conn).Read(p) }

func TestAClosedStreamEndsAVerbThatTakesNoInput(t *testing.T) {
	ended := make(chan error)
	door := Door{Runner: runnerFunc(func(ctx context.Context, _ *verbs.Call) verbs.Exit {
		<-ctx.Done()
		ended <- context.Cause(ctx)
		return verbs.Exit{}
	})}
	near, far := net.Pipe()
	served := make(chan error)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { served <- door.Serve(ctx, trickle{far}) }()
	client, err := NewClient(near)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	stream, err := client.Open(Request{Args: []string{"any"}})
	if err != nil {
		t.Fatal(err)
	}
	_, err = io.WriteString(stream, "never read")
	if err := errors.Join(err, stream.Close()); err != nil {
		t.Fatal(err)
	}
	if cause := <-ended; !errors.Is(cause, wire.ErrHungUp) {
		t.Errorf("the verb ended with %v", cause)
	}
	stop()
	if err := <-served; err != nil {
		t.Error(err)
	}
}
