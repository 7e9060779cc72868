package mux

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
)

type hijackable struct {
	http.ResponseWriter
	conn net.Conn
}

func (h hijackable) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return h.conn, bufio.NewReadWriter(bufio.NewReader(h.conn), bufio.NewWriter(h.conn)), nil
}

// serveInMemory returns a client of Serve, and a channel that is closed when Serve has returned.
func serveInMemory(ctx context.Context, t *testing.T) (*websocket.Conn, <-chan struct{}) {
	near, far := net.Pipe()
	served := make(chan struct{})
	go func() {
		defer close(served)
		request, err := http.ReadRequest(bufio.NewReader(far))
		if err != nil {
			return
		}
		if conn, err := new(websocket.Upgrader).Upgrade(hijackable{httptest.NewRecorder(), far}, request, nil); err == nil {
			_ = Serve(ctx, WebSocket(conn), nil, verbs.Caller{})
		}
	}()
	dialer := websocket.Dialer{NetDial: func(_, _ string) (net.Conn, error) { return near, nil }}
	client, response, err := dialer.Dial("ws://pipe/", nil)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	return client, served
}

// A browser whose write fails reports 1006, whatever close frame was on its way.
func TestClientMayWriteUntilItHasSeenTheCloseFrame(t *testing.T) {
	yamuxPing := []byte{0, 2, 0, 1, 0, 0, 0, 0, 0, 0, 0, 7}
	for _, code := range []int{verbs.ExitFor(keys.ErrRevoked).Code, websocket.CloseUnsupportedData} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			client, served := serveInMemory(ctx, t)
			client.SetCloseHandler(func(int, string) error { return nil })
			if code != websocket.CloseUnsupportedData {
				cancel(keys.ErrRevoked)
			} else if err := client.WriteMessage(websocket.TextMessage, []byte("hello")); err != nil {
				t.Fatal(err)
			}
			if _, _, err := client.ReadMessage(); !websocket.IsCloseError(err, code) {
				t.Errorf("got %v, want close code %d", err, code)
			}
			for range 2 {
				synctest.Wait()
				if err := client.WriteMessage(websocket.BinaryMessage, yamuxPing); err != nil {
					t.Errorf("a write after close code %d: %v", code, err)
				}
			}
			<-served // A client that never answers is not waited for.
		})
	}
}
