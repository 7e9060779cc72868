// Package mux carries verbs over yamux, on WebSockets and on the local socket.
//
// One stream runs one verb. Each side sends frames: a type byte, a 4-byte big-endian length
// and the payload. The client starts with OPEN, and the server ends with EXIT. Unknown frame
// types and JSON fields are skipped. docs/protocol.md has the details.
package mux

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// FrameType says what a frame's payload is.
type FrameType byte

// The types of frames.
const (
	FrameOpen   FrameType = 1 // a Request as JSON
	FrameData   FrameType = 2 // input or output; empty from the client ends input
	FrameStderr FrameType = 3
	FrameResize FrameType = 4 // {"cols":C,"rows":R}
	FrameMark   FrameType = 5 // opaque; the client sends it back once it has drawn all before it
	FrameEvent  FrameType = 6 // JSON with a "type"
	FrameExit   FrameType = 7 // an Exit as JSON
)

const (
	frameHeaderSize = 5

	// maxPayload is the most that is accepted in one frame.
	maxPayload = 1 << 20
	// maxWrite is the most that is handed to yamux at once, so that one stream's flood
	// does not hold up another's keystroke.
	maxWrite = 32 << 10
)

var errMalformed = errors.New("malformed frame")

// A Frame is one message on a stream.
type Frame struct {
	Type    FrameType
	Payload []byte
}

// A Request opens a stream.
type Request struct {
	Args []string `json:"args"`
	// Cols and Rows are both zero for a client without a terminal.
	Cols int `json:"cols,omitempty"`
	Rows int `json:"rows,omitempty"`
	// Term is the client's TERM, which decides how it is notified of other sessions.
	Term string `json:"term,omitempty"`
	// Env is for a session that the verb starts. Only locale and colour variables are taken.
	Env []string `json:"env,omitempty"`
	// Layouts asks for a session to be drawn with those that it is split with.
	Layouts bool `json:"layouts,omitempty"`
	// Peeked is the start of the client's input, for run. The client sends all of that, these bytes too, only if it is asked.
	Peeked []byte `json:"peeked,omitempty"`
	// The rest, and a PATH in Env, are taken on the local socket alone.
	Dir    string `json:"cwd,omitempty"`
	Agent  string `json:"agent,omitempty"`  // the client's SSH_AUTH_SOCK
	Inside string `json:"inside,omitempty"` // the client's PANEMUX_SESSION
}

// An Exit is how a verb ended. Code and Reason are set where a close code applies.
type Exit struct {
	Status int    `json:"status"`
	Code   int    `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// readFrame reads the payload into buffer if it fits. It returns io.EOF only between frames.
func readFrame(r io.Reader, buffer []byte) (Frame, error) {
	var header [frameHeaderSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return Frame{}, err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if size > maxPayload {
		return Frame{}, fmt.Errorf("%w: its %d bytes are over the limit of %d", errMalformed, size, maxPayload)
	}
	payload := slices.Grow(buffer[:0], int(size))[:size]
	if _, err := io.ReadFull(r, payload); errors.Is(err, io.EOF) {
		return Frame{}, io.ErrUnexpectedEOF
	} else if err != nil {
		return Frame{}, err
	}
	return Frame{Type: FrameType(header[0]), Payload: payload}, nil
}

func (f Frame) decode(name string, value any) error {
	if err := json.Unmarshal(f.Payload, value); err != nil {
		return fmt.Errorf("%w: %s: %w", errMalformed, name, err)
	}
	return nil
}

func appendFrame(dst []byte, kind FrameType, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32(append(dst, byte(kind)), uint32(len(payload))), payload...)
}

// A frameWriter may be used by several goroutines.
type frameWriter struct {
	mu     sync.Mutex
	stream io.Writer
	buffer []byte
}

// write sends one frame.
func (w *frameWriter) write(kind FrameType, payload []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.buffer = appendFrame(w.buffer, kind, payload)
	return w.flushLocked()
}

func (w *frameWriter) writeJSON(kind FrameType, value any) error {
	payload, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return w.write(kind, payload)
}

// writeBytes sends data in as many frames as it takes, and events with the last of them.
func (w *frameWriter) writeBytes(kind FrameType, data []byte, events ...any) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for part := range slices.Chunk(data, maxWrite-frameHeaderSize) {
		if err := w.flushLocked(); err != nil {
			return err
		}
		w.buffer = appendFrame(w.buffer, kind, part)
	}
	for _, event := range events {
		payload, err := json.Marshal(event)
		if err != nil {
			return err
		}
		w.buffer = appendFrame(w.buffer, FrameEvent, payload)
	}
	return w.flushLocked()
}

func (w *frameWriter) flushLocked() (err error) {
	if len(w.buffer) > 0 {
		_, err = w.stream.Write(w.buffer)
	}
	w.buffer = w.buffer[:0]
	return err
}

// A byteWriter is one of a stream's outputs.
type byteWriter struct {
	frames *frameWriter
	kind   FrameType
}

func (w byteWriter) Write(p []byte) (int, error) {
	if err := w.frames.writeBytes(w.kind, p); err != nil {
		return 0, err
	}
	return len(p), nil
}
