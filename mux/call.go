package mux

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/sessions"
)

const (
	openTimeout = 30 * time.Second

	// hangUpGrace lets what a client sent before it closed its stream reach the program.
	hangUpGrace = 100 * time.Millisecond

	// abandonTime is how long the input of a client that has closed its stream waits for the program to take any.
	abandonTime = time.Second

	// stuckInterval is how often output goes on unacknowledged while input is backed up.
	stuckInterval = 100 * time.Millisecond
)

var errHungUp = errors.New("the client closed the stream")

// A call is the server's end of a stream.
type call struct {
	stream  *yamux.Stream
	frames  frameWriter
	hungUp  <-chan struct{} // closed once the client has closed the stream
	refusal error

	terminal *console.Terminal
	colors   chan sessions.Colors
	looking  chan bool

	stdin     *io.PipeReader
	feed      *io.PipeWriter
	asked     sync.Once    // for input
	backedUp  atomic.Bool  // the verb is not taking input, so no frame behind it is read
	reads     atomic.Int64 // by the verb
	lastMark  int
	markEchos chan []byte
}

func newCall(stream *yamux.Stream) *call {
	c := &call{
		stream: stream, frames: frameWriter{stream: stream},
		colors: make(chan sessions.Colors, 1), looking: make(chan bool, 1), markEchos: make(chan []byte, 1),
	}
	c.stdin, c.feed = io.Pipe()
	return c
}

func (c *call) serve(ctx context.Context, runner verbs.Runner, caller service.Caller) {
	defer c.stream.Close()
	call, err := c.open(caller)
	if err != nil {
		fmt.Fprintf(byteWriter{&c.frames, FrameStderr}, "panemux: %v\n", err)
		_ = c.frames.writeJSON(FrameExit, Exit(verbs.ExitFor(err))) // The client may have gone.
		return
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var reading sync.WaitGroup
	reading.Go(func() {
		c.awaitAbandonment(ctx)
		cancel(errHungUp)
		// A client that has gone opens no more window for a write that is waiting.
		_ = c.stream.SetWriteDeadline(time.Now().Add(goodbyeTime))
	})
	reading.Go(func() {
		err := c.readFrames()
		if errors.Is(err, io.EOF) {
			c.feed.Close()
			err = errHungUp
			sleep(ctx, hangUpGrace)
		}
		cancel(err)
	})
	exit := runner.Run(ctx, call)
	c.asked.Do(func() {}) // A read that the verb left behind must not send its event after EXIT.
	_ = c.frames.writeJSON(FrameExit, Exit(exit))

	cancel(nil)
	c.stdin.Close()
	_ = c.stream.SetReadDeadline(time.Now())
	reading.Wait()
}

// awaitAbandonment returns when ctx ends, or the client has gone and left input that the verb is not taking.
func (c *call) awaitAbandonment(ctx context.Context) {
	select {
	case <-c.hungUp:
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
	if c.refusal != nil {
		return nil, c.refusal
	}
	_ = c.stream.SetReadDeadline(time.Now().Add(openTimeout))
	frame, err := readFrame(c.stream, nil)
	if err != nil {
		return nil, fmt.Errorf("no OPEN frame: %w", err)
	}
	_ = c.stream.SetReadDeadline(time.Time{})
	call, err := parseOpen(frame, caller)
	if err != nil {
		return nil, err
	}
	c.terminal = call.Terminal
	call.Stdin, call.Stdout, call.Stderr = c, byteWriter{&c.frames, FrameData}, byteWriter{&c.frames, FrameStderr}
	call.Acknowledge, call.Colors, call.Looking = c.acknowledge, c.colors, c.looking
	call.Deliver = func(data []byte, events ...any) error { return c.frames.writeBytes(FrameData, data, events...) }
	return call, nil
}

func parseOpen(frame Frame, caller service.Caller) (*verbs.Call, error) {
	if frame.Type != FrameOpen {
		return nil, fmt.Errorf("%w: a stream starts with OPEN (1), not type %d", errMalformed, frame.Type)
	}
	var request Request
	if err := frame.decode("OPEN", &request); err != nil {
		return nil, err
	}
	if len(request.Args) == 0 {
		return nil, fmt.Errorf("%w: OPEN has no args", errMalformed)
	}
	call := &verbs.Call{Caller: caller, Args: request.Args}
	call.Layouts, call.Term, call.Peeked = request.Layouts, request.Term, request.Peeked
	if size := (sessions.Size{Cols: request.Cols, Rows: request.Rows}); size != (sessions.Size{}) {
		if err := size.Validate(); err != nil {
			return nil, err
		}
		call.Terminal = console.NewTerminal(size)
	}
	local := caller.Door == service.DoorLocal
	if local {
		call.Dir, call.AgentSocket, call.Inside = request.Dir, request.Agent, request.Inside
	}
	call.Env = slices.DeleteFunc(request.Env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !launch.AcceptedFromClient(name) && (!local || name != "PATH")
	})
	return call, nil
}

// Read is the verb's standard input. The client is told when it is first wanted, so that a
// command in a script does not swallow input meant for the next.
func (c *call) Read(p []byte) (int, error) {
	c.asked.Do(func() { _ = c.frames.write(FrameEvent, []byte(`{"type":"input"}`)) })
	defer c.reads.Add(1)
	return c.stdin.Read(p)
}

// readFrames returns io.EOF if the client has closed the stream or gone.
func (c *call) readFrames() error {
	for {
		frame, err := readFrame(c.stream, nil)
		if err == nil {
			err = c.handle(frame)
		}
		if err != nil {
			return err
		}
		c.stream.Shrink() // Otherwise it keeps the buffer of its largest paste.
	}
}

func (c *call) handle(frame Frame) error {
	switch frame.Type {
	case FrameData:
		if len(frame.Payload) == 0 {
			return c.feed.Close()
		}
		c.backedUp.Store(true)
		defer c.backedUp.Store(false)
		if _, err := c.feed.Write(frame.Payload); err != nil {
			return fmt.Errorf("%w: DATA after the end of input", errMalformed)
		}
	case FrameResize:
		return c.resize(frame)
	case FrameMark:
		replace(c.markEchos, frame.Payload)
	case FrameEvent:
		return c.event(frame)
	case FrameOpen:
		return fmt.Errorf("%w: a second OPEN", errMalformed)
	}
	return nil
}

func (c *call) resize(frame Frame) error {
	var size sessions.Size
	if err := frame.decode("RESIZE", &size); err != nil {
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
	if err := frame.decode("EVENT", &event); err != nil {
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

// acknowledge sends a MARK, and waits for it to come back.
func (c *call) acknowledge(ctx context.Context) error {
	c.lastMark++
	mark := strconv.AppendInt(nil, int64(c.lastMark), 10)
	if err := c.frames.write(FrameMark, mark); err != nil {
		return err
	}
	for {
		select {
		case echo := <-c.markEchos:
			if bytes.Equal(echo, mark) {
				return nil
			}
		case <-time.After(stuckInterval):
			// The mark may be behind a paste that the program is not reading. The screen must not freeze for that.
			if c.backedUp.Load() {
				return nil
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
