package mux

import (
	"io"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/internal/sys/websock"
)

// WebSocket returns the byte stream that conn's binary messages make.
func WebSocket(conn *websocket.Conn) io.ReadWriteCloser { return websock.NewStream(conn) }
