package link

import (
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"github.com/hashicorp/yamux"
)

func TestHalfAFrameKeepsNoReaderPastItsDeadline(t *testing.T) {
	near, far := net.Pipe()
	session, err := Open(near)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	go io.Copy(io.Discard, far) //nolint:errcheck // It ends with the link.
	stream, err := session.OpenStream()
	if err != nil {
		t.Fatal(err)
	}
	// The header promises stream 1 a frame of 200 bytes. Once the pipe has given up the first, the hub is within that frame.
	for _, part := range [][]byte{{0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 200}, {'x'}} {
		if _, err := far.Write(part); err != nil {
			t.Fatal(err)
		}
	}
	_ = stream.SetReadDeadline(time.Now()) // It never fails.
	if n, err := stream.Read(make([]byte, 1)); !errors.Is(err, yamux.ErrTimeout) || session.IsClosed() {
		t.Errorf("the read has waited for the link to end, and gave %d, %v", n, err)
	}
}
