// Package websock opens WebSockets, and closes them so that the peer learns why.
package websock

import (
	"cmp"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	handshakeTimeout = 10 * time.Second

	// closeTimeout is how long a peer gets to take the close frame, and again to answer it. Hanging up
	// with input unread resets the connection, and a browser then reports 1006 in place of our code.
	closeTimeout = 200 * time.Millisecond
)

var upgrader = websocket.Upgrader{
	HandshakeTimeout: handshakeTimeout,
	WriteBufferSize:  33 << 10, // a full yamux frame fits
	WriteBufferPool:  new(sync.Pool),
	// The door has checked Origin, against more than this library knows of.
	CheckOrigin: func(*http.Request) bool { return true },
	Error: func(w http.ResponseWriter, _ *http.Request, status int, reason error) {
		http.Error(w, reason.Error(), status)
	},
}

// Upgrade turns the request into a WebSocket. On failure it has answered the request.
func Upgrade(w http.ResponseWriter, r *http.Request) (*websocket.Conn, error) {
	return upgrader.Upgrade(w, r, nil)
}

// Close tells the peer why the socket ends, with code 1000 for zero, and closes it. It may be
// called while others read and write. reading is closed once the socket's reader has stopped.
func Close(conn *websocket.Conn, code int, reason string, reading <-chan struct{}) {
	defer conn.Close()
	message := websocket.FormatCloseMessage(cmp.Or(code, websocket.CloseNormalClosure), reason)
	if conn.WriteControl(websocket.CloseMessage, message, time.Now().Add(closeTimeout)) == nil {
		select {
		case <-reading:
		case <-time.After(closeTimeout):
		}
	}
}

// Refuse is Close for a socket that nobody else is reading.
func Refuse(conn *websocket.Conn, code int, reason string) {
	reading := make(chan struct{})
	go func() {
		defer close(reading)
		for err := error(nil); err == nil; {
			_, _, err = conn.NextReader()
		}
	}()
	Close(conn, code, reason, reading)
	<-reading
}
