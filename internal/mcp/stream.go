package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/panemux/panemux/internal/verbs"
)

const (
	// maxUnanswered is how many requests are taken from a client that is not reading the answers. Then its input waits.
	maxUnanswered = 2 * maxCalls
	// lastAnswerTime is how long calls may go on after the end of input, which is how a client says that it is leaving.
	lastAnswerTime = time.Second
)

// Serve speaks on the call's standard input and output, until that input or ctx ends.
// As with any call, whoever made it ends a read or write that is left waiting.
func (d *Door) Serve(ctx context.Context, call *verbs.Call) error {
	server, err := d.newServer(ctx, call.Caller, nil)
	if err != nil {
		return err
	}
	err = server.Run(ctx, newPacedStream(call.Stdin, call.Stdout))
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("mcp takes JSON-RPC messages of up to %d MiB, one a line: %w", maxMessageBytes>>20, err)
	}
	return nil
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

// A pacedStream is a transport, and its one connection, that counts requests. The SDK would take any number.
type pacedStream struct {
	sdk.Connection
	transport  sdk.Transport
	unanswered chan struct{}
	open       context.Context
	close      context.CancelFunc
}

func newPacedStream(r io.Reader, w io.Writer) *pacedStream {
	return &pacedStream{
		transport:  &sdk.IOTransport{Reader: io.NopCloser(r), Writer: nopCloser{w}, MaxLineLength: maxMessageBytes},
		unanswered: make(chan struct{}, maxUnanswered),
	}
}

func (s *pacedStream) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	s.open, s.close = context.WithCancel(ctx)
	s.Connection, err = s.transport.Connect(ctx)
	return s, err
}

func (s *pacedStream) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := s.Connection.Read(ctx)
	if errors.Is(err, io.EOF) {
		s.awaitAnswers()
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && !s.count(s.open) {
		return nil, io.EOF
	}
	return message, err
}

// count waits for room for one more request.
func (s *pacedStream) count(ctx context.Context) bool {
	select {
	case s.unanswered <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// awaitAnswers lets a pipe have its answers: once the SDK has seen the end of input, it sends none.
func (s *pacedStream) awaitAnswers() {
	ctx, cancel := context.WithTimeout(s.open, lastAnswerTime)
	defer cancel()
	for range maxUnanswered {
		s.count(ctx)
	}
}

func (s *pacedStream) Write(ctx context.Context, message jsonrpc.Message) error {
	err := s.Connection.Write(ctx, message)
	if _, answer := message.(*jsonrpc.Response); answer {
		select {
		case <-s.unanswered:
		default:
		}
	}
	return err
}

func (s *pacedStream) Close() error {
	s.close()
	return s.Connection.Close()
}
