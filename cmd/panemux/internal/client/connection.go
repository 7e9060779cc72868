package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/panemux/panemux/mux"
	"github.com/panemux/panemux/sessions"
)

// maxHeld bounds the output that waits for word of how to resume, and is above what a hub passes on at once.
// A frame counts for heldOverhead more than it holds.
const maxHeld, heldOverhead = 128 << 20, 64

var errOutput = errors.New("cannot write the output")

// A connection is one try at the verb.
type connection struct {
	*client
	stream  *mux.Stream
	ctx     context.Context
	senders sync.WaitGroup
	sending sync.Once // of input
	// marks go back apart from the loop that receives, which must not wait behind a paste.
	marks chan []byte
}

// connect runs the verb until it exits or the link fails.
func (c *client) connect(ctx context.Context) (mux.Exit, error) {
	c.tally = new(tally)
	link, err := c.reach(ctx)
	if err != nil {
		return mux.Exit{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	conn := &connection{client: c, ctx: ctx, marks: make(chan []byte, 1)}
	defer conn.senders.Wait()
	defer link.Close() // Before the process exits, or an ssh that carries the link could outlive it.
	defer cancel()
	context.AfterFunc(ctx, func() { link.Close() })

	if conn.stream, err = link.Open(c.nextRequest()); errors.Is(err, sessions.ErrLimit) {
		return mux.Exit{}, err
	} else if err != nil {
		return mux.Exit{}, lost(err)
	}
	conn.senders.Go(conn.sendControl)
	if c.resume == nil {
		conn.makeOffer()
	}
	return conn.receive()
}

func (c *connection) startInput() { c.sending.Do(func() { c.senders.Go(c.sendInput) }) }

func lost(err error) error { return fmt.Errorf("lost the connection to the server: %w", err) }

func (c *connection) receive() (exit mux.Exit, err error) {
	for {
		frame, err := c.stream.Receive()
		if err != nil {
			return exit, lost(err)
		}
		switch frame.Type {
		case mux.FrameData, mux.FrameStderr:
			err = c.output(frame)
		case mux.FrameEvent:
			err = c.event(frame.Payload)
		case mux.FrameMark:
			select {
			case c.marks <- bytes.Clone(frame.Payload):
			default: // The server has stopped waiting for the one before.
			}
		case mux.FrameExit:
			err = json.Unmarshal(frame.Payload, &exit)
			return exit, err
		}
		if err != nil {
			return exit, err
		}
	}
}

// output holds bytes until the event that says how to go on after them. If the link fails first,
// none of them has been shown, and resuming neither loses nor repeats any.
func (c *connection) output(frame mux.Frame) error {
	frame.Payload = bytes.Clone(frame.Payload)
	if c.held = append(c.held, frame); c.resume == nil {
		return c.flush()
	}
	if c.heldSize += len(frame.Payload) + heldOverhead; c.heldSize > maxHeld {
		return fmt.Errorf("%w: over %d MiB of it has come in one piece", errOutput, maxHeld>>20)
	}
	return nil
}

func (c *client) flush() error {
	for _, frame := range c.held {
		w := c.console.stdout
		if frame.Type == mux.FrameStderr {
			w = c.console.stderr
		}
		if err := c.watchdog.write(w, frame.Payload); err != nil {
			return fmt.Errorf("%w: %w", errOutput, err)
		}
	}
	c.held, c.heldSize = nil, 0
	return nil
}

func (c *connection) event(payload []byte) error {
	var event struct {
		Type     string
		Resume   []string
		Offset   int64
		Position string
		Receipts bool
		Bytes    int64
	}
	if err := json.Unmarshal(payload, &event); err != nil {
		return fmt.Errorf("the server sent a malformed event: %w", err)
	}
	switch event.Type {
	case "input":
		c.startInput()
	case "prompt":
		return c.console.makeRaw()
	case "attached":
		if !slices.Equal(c.resume, event.Resume) {
			c.resume, c.offset = event.Resume, nil
		}
		c.tries, c.covered, c.doubted = 0, false, false
		c.tally.promise(event.Receipts)
		return errors.Join(c.console.makeRaw(), c.flush())
	case "resume":
		c.resume, c.tries = event.Resume, 0
		return c.flush()
	case "receipt":
		c.tally.receipt(event.Bytes)
	case "gap":
		c.missed = true
	case "offset":
		c.offset, c.position = &event.Offset, event.Position
		return c.flush()
	}
	return nil
}

// sendInput and sendControl leave a failed link for receive to report.
func (c *connection) sendInput() {
	for {
		keys, open := c.console.read(c.ctx)
		if !open {
			if c.ctx.Err() == nil {
				_ = c.stream.CloseInput()
			}
			return
		}
		c.tally.send(keys)
		if _, err := c.stream.Write(keys); err != nil {
			return
		}
	}
}

func (c *connection) sendControl() {
	for {
		select {
		case mark := <-c.marks:
			_ = c.stream.Send(mux.Frame{Type: mux.FrameMark, Payload: mark})
		case <-c.console.resized:
			if cols, rows := c.console.size(); cols > 0 {
				_ = c.stream.Resize(cols, rows)
			}
		case <-c.ctx.Done():
			return
		}
	}
}
