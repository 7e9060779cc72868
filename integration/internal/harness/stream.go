package harness

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/panemux/panemux/mux"
)

// A Stream is a verb on a mux connection, read as a careful client would.
// Nothing is read, or acknowledged, except during Step.
type Stream struct {
	*mux.Stream
	Output   bytes.Buffer // of an attached stream, only what has an offset
	Stderr   string
	Events   []Event // but for offsets
	Offset   int64
	Position string
	Exit     *mux.Exit

	t        testing.TB
	client   *mux.Client
	attached bool
	held     []byte
}

// An Event has the fields of every kind of EVENT frame.
type Event struct {
	Type, Position   string
	Offset, From, To int64
	Cols, Rows       int
	Resume           []string
	Yours            bool
}

// Open starts a verb. With zero cols it has no terminal.
func Open(t testing.TB, client *mux.Client, cols, rows int, args ...string) *Stream {
	t.Helper()
	stream, err := client.Open(mux.Request{Args: args, Cols: cols, Rows: rows})
	Check(t, err)
	return &Stream{Stream: stream, t: t, client: client}
}

// Step takes one frame, and reports whether more may come.
func (s *Stream) Step() bool {
	s.t.Helper()
	defer time.AfterFunc(Patience, func() { s.client.Close() }).Stop()
	frame, err := s.Receive()
	if err != nil {
		return false
	}
	switch frame.Type {
	case mux.FrameData:
		if s.held = append(s.held, frame.Payload...); !s.attached {
			s.show()
		}
	case mux.FrameStderr:
		s.Stderr += string(frame.Payload)
	case mux.FrameMark:
		_ = s.Send(frame) // A lost link shows at the next Receive.
	case mux.FrameEvent:
		s.event(frame.Payload)
	case mux.FrameExit:
		Check(s.t, json.Unmarshal(frame.Payload, &s.Exit))
		s.Close()
		return false
	}
	return true
}

func (s *Stream) event(payload []byte) {
	var event Event
	Check(s.t, json.Unmarshal(payload, &event))
	if event.Type == "offset" {
		s.Offset, s.Position = event.Offset, event.Position
		s.show()
		return
	}
	s.attached = s.attached || event.Type == "attached"
	s.Events = append(s.Events, event)
}

func (s *Stream) show() {
	s.Output.Write(s.held)
	s.held = s.held[:0]
}

// Await reads until the output holds text.
func (s *Stream) Await(text string) {
	s.t.Helper()
	for searched := 0; !bytes.Contains(s.Output.Bytes()[searched:], []byte(text)); {
		searched = max(0, s.Output.Len()-len(text))
		if !s.Step() {
			s.t.Fatalf("the stream ended (%+v, %q) without %q, after %q", s.Exit, s.Stderr, text, s.Output.Bytes()[max(0, s.Output.Len()-1000):])
		}
	}
}

// Finish reads to the end, which must be an EXIT.
func (s *Stream) Finish() mux.Exit {
	s.t.Helper()
	for s.Exit == nil {
		if !s.Step() && s.Exit == nil {
			s.t.Fatalf("the stream ended without EXIT; stderr: %q", s.Stderr)
		}
	}
	return *s.Exit
}

// Type sends input.
func (s *Stream) Type(text string) {
	s.t.Helper()
	_, err := s.Write([]byte(text))
	Check(s.t, err)
}

// Farewell returns the output that came after the last offset, such as what undoes the terminal's modes.
func (s *Stream) Farewell() string { return string(s.held) }

// Resume returns the flags that go on from what has been shown.
func (s *Stream) Resume() []string {
	return []string{"--since=" + strconv.FormatInt(s.Offset, 10), "--position=" + s.Position}
}

// Verb runs a verb that must succeed, without the cost of a process, and returns its trimmed output.
func Verb(t testing.TB, client *mux.Client, args ...string) string {
	t.Helper()
	stream := Open(t, client, 0, 0, args...)
	if exit := stream.Finish(); exit.Status != 0 {
		t.Fatalf("%q: %+v: %s", args, exit, stream.Stderr)
	}
	return strings.TrimSpace(stream.Output.String())
}
