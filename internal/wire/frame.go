// Package wire is what the mux door and a hub's links have in common: frames on the streams of a yamux
// session, and a verb's use of them. docs/protocol.md has the details.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// Type says what a frame's payload is.
type Type byte

// The types of frames.
const (
	Open Type = 1 + iota
	Data
	Stderr
	Resize
	Mark
	Event
	Exit
)

const (
	frameHeaderSize = 5

	// MaxPayload is the most that is accepted in one frame.
	MaxPayload = 1 << 20
	// MaxWrite is the most that is handed to yamux at once, so that one stream's flood
	// does not hold up another's keystroke.
	MaxWrite = 32 << 10
)

// ErrMalformed is wrapped by the error for a frame that cannot be understood.
var ErrMalformed = errors.New("malformed frame")

// A Frame is one message on a stream.
type Frame struct {
	Type    Type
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
	// Receipts asks a verb that attaches to say how much of the input has reached a session.
	Receipts bool `json:"receipts,omitempty"`
	// Peeked is the start of the client's input, for run. The client sends all of that, these bytes too, only if it is asked.
	Peeked []byte `json:"peeked,omitempty"`
	// The rest, and a PATH in Env, are taken on the local socket alone.
	Dir    string `json:"cwd,omitempty"`
	Agent  string `json:"agent,omitempty"`  // the client's SSH_AUTH_SOCK
	Inside string `json:"inside,omitempty"` // the client's PANEMUX_SESSION
}

// Read reads the payload into buffer if it fits. It returns io.EOF only between frames.
func Read(r io.Reader, buffer []byte) (Frame, error) {
	var header [frameHeaderSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return Frame{}, err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if size > MaxPayload {
		return Frame{}, fmt.Errorf("%w: its %d bytes are over the limit of %d", ErrMalformed, size, MaxPayload)
	}
	payload := slices.Grow(buffer[:0], int(size))[:size]
	if _, err := io.ReadFull(r, payload); errors.Is(err, io.EOF) {
		return Frame{}, io.ErrUnexpectedEOF
	} else if err != nil {
		return Frame{}, err
	}
	return Frame{Type: Type(header[0]), Payload: payload}, nil
}

// Decode reads a JSON payload. Name is the frame's, for an error.
func (f Frame) Decode(name string, value any) error {
	if err := json.Unmarshal(f.Payload, value); err != nil {
		return fmt.Errorf("%w: %s: %w", ErrMalformed, name, err)
	}
	return nil
}

// Append adds a frame to dst.
func Append(dst []byte, kind Type, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32(append(dst, byte(kind)), uint32(len(payload))), payload...)
}

// A Writer may be used by several goroutines.
type Writer struct {
	mu     sync.Mutex
	stream io.Writer
	buffer []byte
}

// NewWriter returns one that sends on stream.
func NewWriter(stream io.Writer) *Writer { return &Writer{stream: stream} }

// Write sends one frame.
func (w *Writer) Write(kind Type, payload []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.buffer = Append(w.buffer, kind, payload)
	return w.flushLocked()
}

// WriteJSON sends one frame of JSON.
func (w *Writer) WriteJSON(kind Type, value any) error {
	payload, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return w.Write(kind, payload)
}

// WriteBytes sends data in as many frames as it takes, and events with the last of them.
func (w *Writer) WriteBytes(kind Type, data []byte, events ...any) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for part := range slices.Chunk(data, MaxWrite-frameHeaderSize) {
		if err := w.flushLocked(); err != nil {
			return err
		}
		w.buffer = Append(w.buffer, kind, part)
	}
	for _, event := range events {
		payload, err := encode(event)
		if err != nil {
			return err
		}
		w.buffer = Append(w.buffer, Event, payload)
	}
	return w.flushLocked()
}

// encode takes a json.RawMessage at its word, where json.Marshal would parse it.
func encode(event any) ([]byte, error) {
	if raw, ok := event.(json.RawMessage); ok {
		return raw, nil
	}
	return json.Marshal(event)
}

// WriteAll sends frames in few writes. Another goroutine's frame may come between two of them.
func (w *Writer) WriteAll(frames []Frame) (err error) {
	for err == nil && len(frames) > 0 {
		w.mu.Lock()
		for len(frames) > 0 && (len(w.buffer) == 0 || len(w.buffer)+frameHeaderSize+len(frames[0].Payload) <= MaxWrite) {
			w.buffer, frames = Append(w.buffer, frames[0].Type, frames[0].Payload), frames[1:]
		}
		err = w.flushLocked()
		w.mu.Unlock()
	}
	return err
}

func (w *Writer) flushLocked() (err error) {
	if len(w.buffer) > 0 {
		_, err = w.stream.Write(w.buffer)
	}
	w.buffer = w.buffer[:0]
	return err
}

// Bytes returns one of a stream's outputs.
func (w *Writer) Bytes(kind Type) io.Writer { return byteWriter{w, kind} }

type byteWriter struct {
	frames *Writer
	kind   Type
}

func (w byteWriter) Write(p []byte) (int, error) {
	if err := w.frames.WriteBytes(w.kind, p); err != nil {
		return 0, err
	}
	return len(p), nil
}
