package wire

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/yamux"
)

// watched is a connection that hands over the session on it.
type watched struct {
	net.Conn
	session chan *yamux.Session
}

func (w watched) Watch(session *yamux.Session) { w.session <- session }

func TestAReaderThatIsSlowerThanTheCloseTimeoutLosesNothing(t *testing.T) {
	near, far := net.Pipe()
	conn, config, written := watched{far, make(chan *yamux.Session, 1)}, Config(), make(chan struct{})
	config.StreamCloseTimeout = time.Nanosecond
	var serving sync.WaitGroup
	defer serving.Wait()
	serving.Go(func() {
		_ = Serve(t.Context(), conn, config, 4, func(_ context.Context, stream Stream) {
			_, _ = io.WriteString(stream, "the whole log")
			written <- struct{}{}
		})
	})
	client, err := Client(near, Config())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	// Any reset of one stream is sent before the server has forgotten the next.
	var streams [3]*yamux.Stream
	server := <-conn.session
	for i := range streams {
		if streams[i], err = client.OpenStream(); err != nil {
			t.Fatal(err)
		}
		for <-written; server.NumStreams() > 0; {
			time.Sleep(time.Millisecond)
		}
	}
	if got, err := io.ReadAll(streams[0]); string(got) != "the whole log" || err != nil {
		t.Errorf("read %q, %v", got, err)
	}
}
