package wsbridge

import (
	"context"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/internal/service/servicetest"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/mux"
	"github.com/panemux/panemux/sessions"
)

func TestMain(m *testing.M) { servicetest.Main(m) }

func TestServeEndsAllThatItsClientsBegan(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	sv := servicetest.New(t)
	server, err := New(Config{Service: &verbs.Service{Service: sv}, NoAuth: true})
	check(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	ctx, shutDown := context.WithCancelCause(t.Context())
	defer shutDown(nil)
	served := make(chan error, 1)
	go func() { served <- server.Serve(ctx, listener) }()
	address := listener.Addr().String()

	client, err := mux.Dial(ctx, "http://"+address, "")
	check(err)
	defer client.Close()
	stream, err := client.Open(mux.Request{Args: []string{"new"}, Cols: 80, Rows: 24})
	check(err)
	for frame := (mux.Frame{}); !strings.Contains(string(frame.Payload), `"attached"`); {
		frame, err = stream.Receive()
		check(err)
	}
	terminal, handshake, err := websocket.DefaultDialer.Dial("ws://"+address+"/v1/shell/ws", nil)
	check(err)
	defer handshake.Body.Close()
	defer terminal.Close()
	_, _, err = terminal.ReadMessage()
	check(err)
	defer http.DefaultClient.CloseIdleConnections()
	job, err := http.Post("http://"+address+"/v1/shell/exec", "", strings.NewReader(`{"command":"sleep 1000","async_mode":true}`))
	check(err)
	defer job.Body.Close()

	if states, viewers := sv.Census(); states["running"] != 3 || viewers["http"] != 2 {
		t.Errorf("before the shutdown: %v, %v", states, viewers)
	}
	shutDown(sessions.ErrShutdown)
	check(<-served)
	if states, viewers := sv.Census(); states["running"] != 3 || viewers["http"] != 0 {
		t.Errorf("after the shutdown: %v, %v", states, viewers)
	}
}
