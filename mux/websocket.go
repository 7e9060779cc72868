package mux

import (
	"errors"
	"io"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/internal/sys/websock"
)

// maxMessage bounds one WebSocket message. Messages are read as a stream, never whole.
const maxMessage = 16 << 20

var errTextMessage = errors.New("/v1/mux takes binary messages only")

// WebSocket returns the byte stream that conn's binary messages make.
func WebSocket(conn *websocket.Conn) io.ReadWriteCloser {
	conn.SetReadLimit(maxMessage)
	return &webSocket{conn: conn}
}

type webSocket struct {
	conn    *websocket.Conn
	message io.Reader // nil between messages
}

func (w *webSocket) Read(p []byte) (int, error) {
	for {
		if w.message == nil {
			kind, message, err := w.conn.NextReader()
			if err != nil {
				return 0, err
			}
			if kind != websocket.BinaryMessage {
				websock.Refuse(w.conn, websocket.CloseUnsupportedData, errTextMessage.Error())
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

func (w *webSocket) Write(p []byte) (int, error) {
	// A failure would make yamux hang up before the peer has answered a close frame.
	if err := w.conn.WriteMessage(websocket.BinaryMessage, p); err != nil && !errors.Is(err, websocket.ErrCloseSent) {
		return 0, err
	}
	return len(p), nil
}

func (w *webSocket) Close() error { return w.conn.Close() }
