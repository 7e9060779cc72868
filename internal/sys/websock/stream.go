package websock

import (
	"errors"
	"io"

	"github.com/gorilla/websocket"
)

// maxMessage bounds one WebSocket message. Messages are read as a stream, never whole.
const maxMessage = 16 << 20

var errTextMessage = errors.New("this WebSocket takes binary messages only")

// A Stream is the bytes of a WebSocket's binary messages.
type Stream struct {
	conn    *websocket.Conn
	message io.Reader // nil between messages
}

// NewStream takes over conn.
func NewStream(conn *websocket.Conn) *Stream {
	conn.SetReadLimit(maxMessage)
	return &Stream{conn: conn}
}

func (w *Stream) Read(p []byte) (int, error) {
	for {
		if w.message == nil {
			kind, message, err := w.conn.NextReader()
			if err != nil {
				return 0, err
			}
			if kind != websocket.BinaryMessage {
				Refuse(w.conn, websocket.CloseUnsupportedData, errTextMessage.Error())
				return 0, errTextMessage
			}
			w.message = message
		}
		n, err := w.message.Read(p)
		if errors.Is(err, io.EOF) {
			w.message, err = nil, nil
		}
		if n > 0 || err != nil {
			return n, err
		}
	}
}

func (w *Stream) Write(p []byte) (int, error) {
	// A failure would make yamux hang up before the peer has answered a close frame.
	if err := w.conn.WriteMessage(websocket.BinaryMessage, p); err != nil && !errors.Is(err, websocket.ErrCloseSent) {
		return 0, err
	}
	return len(p), nil
}

// Close hangs up.
func (w *Stream) Close() error { return w.conn.Close() }

// CloseWith is the package's Close.
func (w *Stream) CloseWith(code int, reason string, reading <-chan struct{}) {
	Close(w.conn, code, reason, reading)
}
