package wire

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

	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/sessions"
)

const (
	// GoodbyeTime is how long verbs have to tell their clients why a connection is ending.
	GoodbyeTime = 500 * time.Millisecond

	openTimeout = 30 * time.Second

	// unclosedShare times the streams that may run can be left unclosed by the client. Past that, the connection is dropped.
	unclosedShare = 4
)

// A Stream is the server's end of one.
type Stream struct {
	*yamux.Stream
	// HungUp is closed once the client has closed the stream, even if what it sent before has not been read.
	HungUp <-chan struct{}
}

// Opening returns the next frame, which the client must not be long in sending.
func (s Stream) Opening() (Frame, error) {
	_ = s.SetReadDeadline(time.Now().Add(openTimeout))
	defer s.SetReadDeadline(time.Time{}) //nolint:errcheck // It never fails.
	return Read(s, nil)
}

// Listen hands each frame that the client sends to hear, in the background. A payload is hear's to keep.
// The context ends, with the cause, when the client closes the stream or hear fails. The caller must call stop.
func (s Stream) Listen(ctx context.Context, hear func(context.Context, Frame) error) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for ctx.Err() == nil {
			frame, err := Read(s, nil)
			if err != nil && !errors.Is(err, ErrMalformed) {
				err = ErrHungUp
			} else if err == nil {
				err = hear(ctx, frame)
			}
			if s.Shrink(); err != nil {
				cancel(err)
			}
		}
	})
	// A client that has gone opens no more window for a write that is waiting.
	context.AfterFunc(ctx, func() { _ = s.SetWriteDeadline(time.Now().Add(GoodbyeTime)) })
	return ctx, func() {
		cancel(nil)
		_ = s.SetReadDeadline(time.Now())
		listening.Wait()
	}
}

// Refuse ends a stream as a verb that has failed with err does. The client may have gone.
func (s Stream) Refuse(err error) {
	frames := NewWriter(s)
	fmt.Fprintf(frames.Bytes(Stderr), "panemux: %v\n", err)
	_ = frames.WriteJSON(Exit, verbs.ExitFor(err))
}

// Serve hands each stream that the client opens on conn to handle, most at once, until the client goes or ctx ends.
// It then closes conn; on a WebSocket, with the close code of ctx's cause.
func Serve(ctx context.Context, conn io.ReadWriteCloser, config *yamux.Config, most int, handle func(context.Context, Stream)) error {
	hangUps := &hangUps{ReadWriteCloser: conn, limit: unclosedShare * most, open: map[uint32]chan struct{}{}}
	config.AcceptBacklog = hangUps.limit // So yamux refuses no stream, which it would do with a reset.
	session, err := yamux.Server(&pingLimit{ReadWriteCloser: &joiner{ReadWriteCloser: noResets{hangUps}}}, config)
	if err != nil {
		return err
	}
	if watcher, ok := conn.(Watcher); ok {
		watcher.Watch(session)
	}
	var calls sync.WaitGroup
	defer calls.Wait()
	defer session.Close()
	callCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(ErrHungUp)

	var running atomic.Int64
	for session.NumStreams() <= hangUps.limit {
		accepted, err := session.AcceptStreamWithContext(ctx)
		if ctx.Err() != nil {
			sayGoodbye(conn, session, &calls, verbs.ExitFor(context.Cause(ctx)))
			return nil
		}
		if err != nil {
			return ignoreHangUp(err)
		}
		stream, surplus := Stream{accepted, hangUps.of(accepted.StreamID())}, running.Add(1) > int64(most)
		calls.Go(func() {
			defer running.Add(-1)
			defer hangUps.forget(stream.StreamID())
			defer stream.Close()
			if surplus {
				stream.Refuse(fmt.Errorf("%w: this connection has %d streams open", sessions.ErrLimit, most))
			} else {
				handle(callCtx, stream)
			}
		})
	}
	return fmt.Errorf("%w: the client left over %d streams unclosed", sessions.ErrLimit, hangUps.limit)
}

// A Watcher is a connection that looks after the session on it.
type Watcher interface{ Watch(*yamux.Session) }

// A Farewell is a connection that can tell its peer why it ends. Reading is closed once its reader has stopped.
type Farewell interface {
	CloseWith(code int, reason string, reading <-chan struct{})
}

func sayGoodbye(conn io.ReadWriteCloser, session *yamux.Session, calls *sync.WaitGroup, exit verbs.Exit) {
	said := make(chan struct{})
	go func() { // It ends when Serve has closed the connection, at the latest.
		calls.Wait()
		close(said)
	}()
	select {
	case <-said:
	case <-time.After(GoodbyeTime):
	}
	if socket, ok := conn.(Farewell); ok && exit.Code != 0 {
		socket.CloseWith(exit.Code, exit.Reason, session.CloseChan())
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
