package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/sessions"
)

const (
	// hangUpGrace lets what a client sent before it closed its stream reach the program.
	hangUpGrace = 100 * time.Millisecond

	// abandonTime is how long the input of a client that has closed its stream waits for the program to take any.
	abandonTime = time.Second

	// keptInput is above any key, whose buffer is worth keeping for the next.
	keptInput = 64
)

// ErrHungUp is why a verb ends when its client has left.
var ErrHungUp = errors.New("the client closed the stream")

// A call is the server's end of a stream.
type call struct {
	stream Stream
	frames *Writer

	terminal *console.Terminal
	colors   chan sessions.Colors
	looking  chan bool

	stdin *io.PipeReader
	feed  *io.PipeWriter
	asked sync.Once    // for input
	reads atomic.Int64 // by the verb
	marks *Marks
}

func newCall(stream Stream) *call {
	c := &call{
		stream: stream, frames: NewWriter(stream),
		colors: make(chan sessions.Colors, 1), looking: make(chan bool, 1),
	}
	c.marks = NewMarks(c.frames)
	c.stdin, c.feed = io.Pipe()
	return c
}

// ServeCall runs the verb that the stream's next frame asks for.
func ServeCall(ctx context.Context, stream Stream, runner verbs.Runner, caller service.Caller) {
	c := newCall(stream)
	call, err := c.open(caller)
	if err != nil {
		stream.Refuse(err)
		return
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var reading sync.WaitGroup
	reading.Go(func() {
		c.awaitAbandonment(ctx)
		cancel(ErrHungUp)
		// A client that has gone opens no more window for a write that is waiting.
		_ = c.stream.SetWriteDeadline(time.Now().Add(GoodbyeTime))
	})
	reading.Go(func() {
		err := c.readFrames()
		if errors.Is(err, io.EOF) {
			c.feed.Close()
			err = ErrHungUp
			sleep(ctx, hangUpGrace)
		}
		cancel(err)
	})
	exit := runner.Run(ctx, call)
	c.asked.Do(func() {}) // A read that the verb left behind must not send its event after EXIT.
	_ = c.frames.WriteJSON(Exit, exit)

	cancel(nil)
	c.stdin.Close()
	_ = c.stream.SetReadDeadline(time.Now())
	reading.Wait()
}

// awaitAbandonment returns when ctx ends, or the client has gone and left input that the verb is not taking.
func (c *call) awaitAbandonment(ctx context.Context) {
	select {
	case <-c.stream.HungUp:
	case <-ctx.Done():
	}
	for reads := int64(-1); ctx.Err() == nil && reads != c.reads.Load(); sleep(ctx, abandonTime) {
		reads = c.reads.Load()
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (c *call) open(caller service.Caller) (*verbs.Call, error) {
	frame, err := c.stream.Opening()
	if err != nil {
		return nil, fmt.Errorf("no OPEN frame: %w", err)
	}
	call, err := parseOpen(frame, caller)
	if err != nil {
		return nil, err
	}
	c.terminal = call.Terminal
	call.Stdin, call.Stdout, call.Stderr = c, c.frames.Bytes(Data), c.frames.Bytes(Stderr)
	call.Acknowledge, call.Colors, call.Looking = c.marks.Acknowledge, c.colors, c.looking
	call.Deliver = func(data []byte, events ...any) error { return c.frames.WriteBytes(Data, data, events...) }
	return call, nil
}

func parseOpen(frame Frame, caller service.Caller) (*verbs.Call, error) {
	if frame.Type != Open {
		return nil, fmt.Errorf("%w: a stream starts with OPEN (1), not type %d", ErrMalformed, frame.Type)
	}
	var request Request
	if err := frame.Decode("OPEN", &request); err != nil {
		return nil, err
	}
	if len(request.Args) == 0 {
		return nil, fmt.Errorf("%w: OPEN has no args", ErrMalformed)
	}
	call := &verbs.Call{Caller: caller, Args: request.Args}
	call.Layouts, call.Receipts, call.Term, call.Peeked = request.Layouts, request.Receipts, request.Term, request.Peeked
	if size := (sessions.Size{Cols: request.Cols, Rows: request.Rows}); size != (sessions.Size{}) {
		if err := size.Validate(); err != nil {
			return nil, err
		}
		call.Terminal = console.NewTerminal(size)
	}
	if call.Env = launch.FromClient(request.Env); caller.Door == service.DoorLocal {
		call.Dir, call.AgentSocket, call.Inside, call.Env = request.Dir, request.Agent, request.Inside, launch.FromClient(request.Env, "PATH")
	}
	return call, nil
}

// Read is the verb's standard input. The client is told when it is first wanted, so that a
// command in a script does not swallow input meant for the next.
func (c *call) Read(p []byte) (int, error) {
	c.asked.Do(func() { _ = c.frames.Write(Event, []byte(`{"type":"input"}`)) })
	defer c.reads.Add(1)
	return c.stdin.Read(p)
}

// readFrames returns io.EOF if the client has closed the stream or gone.
func (c *call) readFrames() error {
	for {
		frame, err := Read(c.stream, nil)
		if err == nil {
			err = c.handle(frame)
		}
		if err != nil {
			return err
		}
		if len(frame.Payload) > keptInput {
			c.stream.Shrink() // Otherwise it keeps the buffer of its largest paste.
		}
	}
}

func (c *call) handle(frame Frame) error {
	switch frame.Type {
	case Data:
		if len(frame.Payload) == 0 {
			return c.feed.Close()
		}
		c.marks.backedUp.Store(true)
		defer c.marks.backedUp.Store(false)
		if _, err := c.feed.Write(frame.Payload); err != nil {
			return fmt.Errorf("%w: DATA after the end of input", ErrMalformed)
		}
	case Resize:
		return c.resize(frame)
	case Mark:
		c.marks.Echoed(frame.Payload)
	case Event:
		return c.event(frame)
	case Open:
		return fmt.Errorf("%w: a second OPEN", ErrMalformed)
	}
	return nil
}

func (c *call) resize(frame Frame) error {
	var size sessions.Size
	if err := frame.Decode("RESIZE", &size); err != nil {
		return err
	}
	if err := size.Validate(); err != nil {
		return err
	}
	if c.terminal != nil {
		c.terminal.Resize(size)
	}
	return nil
}

func (c *call) event(frame Frame) error {
	var event struct {
		Type, Colors string
		Looking      bool
	}
	if err := frame.Decode("EVENT", &event); err != nil {
		return err
	}
	switch event.Type {
	case "looking":
		replace(c.looking, event.Looking)
	case "colors":
		colors, err := sessions.ParseColors(event.Colors)
		if err != nil {
			return err
		}
		replace(c.colors, colors)
	}
	return nil
}

// replace makes value the one that waits in c, for c's only sender.
func replace[T any](c chan T, value T) {
	select {
	case <-c:
	default:
	}
	c <- value
}
