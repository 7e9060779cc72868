package mux

import (
	"errors"
	"io"
	"time"

	"github.com/gorilla/websocket"
)

const (
	// maxMessage bounds one WebSocket message. Messages are read as a stream, never whole.
	maxMessage = 16 << 20

	// closeTimeout is how long a peer gets to take the close frame, and again to answer it.
	// Hanging up on a browser that is still writing makes it report 1006 in place of our code.
	closeTimeout = 200 * time.Millisecond
)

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
				w.refuseText()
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

func (w *webSocket) refuseText() {
	w.sayWhy(websocket.CloseUnsupportedData, errTextMessage.Error())
	for err := w.conn.SetReadDeadline(time.Now().Add(closeTimeout)); err == nil; {
		_, _, err = w.conn.NextReader()
	}
}

// sayWhy sends a close frame, if the peer is still taking any.
func (w *webSocket) sayWhy(code int, reason string) {
	_ = w.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Now().Add(closeTimeout))
}
