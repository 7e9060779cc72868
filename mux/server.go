package mux

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gorilla/websocket"
	"github.com/hashicorp/yamux"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/websock"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/sessions"
)

const (
	// maxStreams is the most verbs that run at once on a connection. More are refused.
	maxStreams = 256
	// maxOpenStreams also counts those that the client has not closed. Past it, the connection is dropped.
	maxOpenStreams = 4 * maxStreams

	// goodbyeTime is how long verbs have to tell their clients why a connection is ending.
	goodbyeTime = 500 * time.Millisecond
)

// A Door serves connections as one caller.
type Door struct {
	Runner verbs.Runner
	Caller service.Caller
}

// Serve is [Door.Serve] for this machine's verbs.
func Serve(ctx context.Context, conn io.ReadWriteCloser, runner *verbs.Service, caller verbs.Caller) error {
	return Door{runner, service.Caller(caller)}.Serve(ctx, conn)
}

// Serve runs the verbs that a client asks for on conn, until the client goes or ctx ends.
// It then closes conn; on a WebSocket, with the close code of ctx's cause.
func (d Door) Serve(ctx context.Context, conn io.ReadWriteCloser) error {
	config := yamuxConfig()
	config.AcceptBacklog = maxStreams
	hangUps := &hangUps{ReadWriteCloser: conn, open: map[uint32]chan struct{}{}}
	session, err := yamux.Server(&joiner{ReadWriteCloser: hangUps}, config)
	if err != nil {
		return err
	}
	var calls sync.WaitGroup
	defer calls.Wait()
	defer session.Close()
	callCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(errHungUp)

	var running atomic.Int32
	for session.NumStreams() <= maxOpenStreams {
		stream, err := session.AcceptStreamWithContext(ctx)
		if ctx.Err() != nil {
			sayGoodbye(conn, session, &calls, verbs.ExitFor(context.Cause(ctx)))
			return nil
		}
		if err != nil {
			return ignoreHangUp(err)
		}
		c := newCall(stream)
		c.hungUp = hangUps.of(stream.StreamID())
		if running.Add(1) > maxStreams {
			c.refusal = fmt.Errorf("%w: this connection has %d streams open", sessions.ErrLimit, maxStreams)
		}
		calls.Go(func() {
			defer running.Add(-1)
			defer hangUps.forget(stream.StreamID())
			c.serve(callCtx, d.Runner, d.Caller)
		})
	}
	return fmt.Errorf("%w: the client left over %d streams unclosed", sessions.ErrLimit, maxOpenStreams)
}

func sayGoodbye(conn io.ReadWriteCloser, session *yamux.Session, calls *sync.WaitGroup, exit verbs.Exit) {
	said := make(chan struct{})
	go func() { // It ends when Serve has closed the connection, at the latest.
		calls.Wait()
		close(said)
	}()
	select {
	case <-said:
	case <-time.After(goodbyeTime):
	}
	if socket, ok := conn.(*webSocket); ok && exit.Code != 0 {
		websock.Close(socket.conn, exit.Code, exit.Reason, session.CloseChan())
	}
}

// ignoreHangUp returns nil for the ordinary ways in which a client leaves.
func ignoreHangUp(err error) error {
	_, closed := errors.AsType[*websocket.CloseError](err)
	if closed || errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}
