//go:build bench

package bench

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/sys/websock"
	"github.com/panemux/panemux/internal/wire"
)

// Of yamux's specification.
const (
	yamuxData, yamuxWindow, yamuxPing = 0, 1, 2
	yamuxSYN, yamuxACK                = 1, 2
	yamuxHeaderSize                   = 12
)

// A loneStream is the only stream of a yamux session. Like the page, and like the viewer of ttyd, it does all on its caller's thread:
// the Go library's two goroutines would count against the server.
type loneStream struct {
	socket  io.Writer
	reader  *bufio.Reader
	writing sync.Mutex
	left    int // of the frame that is being read
	taken   int // since the window was last opened
}

func (s *loneStream) send(kind byte, flags uint16, id uint32, length int, payload []byte) error {
	frame := binary.BigEndian.AppendUint16([]byte{0, kind}, flags)
	frame = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(frame, id), uint32(length))
	s.writing.Lock()
	defer s.writing.Unlock()
	_, err := s.socket.Write(append(frame, payload...))
	return err
}

// Write ignores the server's window, which keys never fill.
func (s *loneStream) Write(p []byte) (int, error) { return len(p), s.send(yamuxData, 0, 1, len(p), p) }

func (s *loneStream) Read(p []byte) (n int, err error) {
	for s.left == 0 && err == nil {
		var header [yamuxHeaderSize]byte
		_, err = io.ReadFull(s.reader, header[:])
		switch length := int(binary.BigEndian.Uint32(header[8:])); {
		case header[1] == yamuxData:
			s.left = length
		case header[1] == yamuxPing && header[3] == yamuxSYN:
			err = s.send(yamuxPing, yamuxACK, 0, length, nil)
		}
	}
	if err == nil {
		n, err = s.reader.Read(p[:min(len(p), s.left)])
	}
	if s.left, s.taken = s.left-n, s.taken+n; s.taken >= 128<<10 && err == nil {
		s.taken, err = 0, s.send(yamuxWindow, 0, 1, s.taken, nil)
	}
	return n, err
}

// viewAsThePage runs a verb over the mux door.
func viewAsThePage(t *testing.T, port int, args []string) *viewer {
	conn, response, err := websocket.DefaultDialer.Dial("ws://"+loopback(port)+"/v1/mux", http.Header{"Authorization": {"Bearer " + harness.Token}})
	harness.Check(t, err)
	response.Body.Close()
	socket := websock.NewStream(conn)
	stream := &loneStream{socket: socket, reader: bufio.NewReaderSize(socket, 64<<10)}
	frames := wire.NewWriter(stream)
	request, err := json.Marshal(wire.Request{Args: args, Cols: cols, Rows: rows})
	harness.Check(t, err)
	harness.Check(t, stream.send(yamuxWindow, yamuxSYN, 1, 0, nil))
	harness.Check(t, frames.Write(wire.Open, request))

	buffer := make([]byte, wire.MaxPayload)
	v := &viewer{t: t, write: func(p []byte) error { return frames.Write(wire.Data, p) }, close: func() { conn.Close() }}
	v.read = func() ([]byte, error) {
		frame, err := wire.Read(stream, buffer)
		switch frame.Type {
		case wire.Data:
			return frame.Payload, err
		case wire.Mark:
			err = frames.Write(wire.Mark, frame.Payload)
		}
		return nil, err
	}
	t.Cleanup(v.close)
	return v
}
