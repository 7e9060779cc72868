// Package websock opens WebSockets, and closes them so that the peer learns why.
package websock

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/internal/sys/brisk"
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
	return UpgradeWith(w, r, nil)
}

// UpgradeWith is Upgrade with more headers in the answer.
func UpgradeWith(w http.ResponseWriter, r *http.Request, header http.Header) (*websocket.Conn, error) {
	return upgrader.Upgrade(w, r, header)
}

var writeBuffers sync.Pool

// Dial goes through any proxy that the environment names, and gives up after limit. With a refusal it returns the response too.
func Dial(ctx context.Context, address *url.URL, header http.Header, limit time.Duration) (*websocket.Conn, *http.Response, error) {
	unhook := func() bool { return false }
	defer func() { unhook() }()
	dialer := websocket.Dialer{
		Proxy: http.ProxyFromEnvironment, HandshakeTimeout: limit, WriteBufferSize: upgrader.WriteBufferSize, WriteBufferPool: &writeBuffers,
		// Once connected, the library heeds a context's deadline but not its end.
		NetDialContext: func(dialing context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(dialing, network, address)
			if err == nil {
				unhook = context.AfterFunc(ctx, func() { conn.Close() })
			}
			return brisk.Conn(conn), err
		},
	}
	return dialer.DialContext(ctx, address.String(), header)
}

// ErrNoAddress is the error for text that is no server's web address. It repeats none of that, which may hold a token.
var ErrNoAddress = errors.New("the server's address must be a URL such as http://host:8080")

// Address returns a server's web address with the scheme of a WebSocket.
func Address(text string) (*url.URL, error) {
	target, err := url.Parse(text)
	if err != nil || target.Host == "" || !slices.Contains([]string{"http", "https", "ws", "wss"}, target.Scheme) {
		return nil, ErrNoAddress
	}
	target.Scheme, target.RawPath, target.Fragment = strings.Replace(target.Scheme, "http", "ws", 1), "", ""
	return target, nil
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
