// Package socket opens and closes the HTTP door's WebSockets.
package socket

import (
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/internal/verbs"
)

const (
	handshakeTimeout = 10 * time.Second

	// closeTimeout is how long a peer gets to take the close frame and answer it.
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

// Close tells the peer why the socket ends, and closes it. It may be called
// while others read and write. reading is closed once the socket's reader has stopped.
func Close(conn *websocket.Conn, why verbs.Exit, reading <-chan struct{}) {
	defer conn.Close()
	if why.Code == 0 {
		why.Code = websocket.CloseNormalClosure
	}
	deadline := time.Now().Add(closeTimeout)
	err := conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(why.Code, why.Reason), deadline)
	if err != nil {
		return
	}
	// Closing with input unread resets the connection, and the peer may lose our last messages.
	select {
	case <-reading:
	case <-time.After(time.Until(deadline)):
	}
}
