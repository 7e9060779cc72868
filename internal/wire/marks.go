package wire

import (
	"bytes"
	"context"
	"strconv"
	"sync/atomic"
	"time"
)

// stuckInterval is how often output goes on unacknowledged while input is backed up.
const stuckInterval = 100 * time.Millisecond

// Marks ask a client to say when it has taken all that was sent before.
type Marks struct {
	frames   *Writer
	last     int
	echoes   chan []byte
	backedUp atomic.Bool // input is not being taken, so no frame behind it is read
}

// NewMarks returns those of the stream that frames writes to.
func NewMarks(frames *Writer) *Marks { return &Marks{frames: frames, echoes: make(chan []byte, 1)} }

// Echoed is for the stream's reader, with each MARK that comes back.
func (m *Marks) Echoed(payload []byte) { replace(m.echoes, payload) }

// Acknowledge sends a MARK, and waits for it to come back. It is never called twice at once.
func (m *Marks) Acknowledge(ctx context.Context) error {
	m.last++
	mark := strconv.AppendInt(nil, int64(m.last), 10)
	if err := m.frames.Write(Mark, mark); err != nil {
		return err
	}
	for {
		select {
		case echo := <-m.echoes:
			if bytes.Equal(echo, mark) {
				return nil
			}
		case <-time.After(stuckInterval):
			// The mark may be behind a paste that the program is not reading. The screen must not freeze for that.
			if m.backedUp.Load() {
				return nil
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
