package brisk

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"syscall"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pair(t *testing.T) (dialled, accepted *conn) {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer l.Close()
	near, err := net.Dial("tcp", l.Addr().String())
	check(t, err)
	far, err := Listener(l).Accept()
	check(t, err)
	t.Cleanup(func() {
		near.Close()
		far.Close()
	})
	return Conn(near).(*conn), far.(*conn)
}

func TestWritesOfEverySizeArriveInOrder(t *testing.T) {
	near, far := pair(t)
	sent, random := make([]byte, 8<<20), rand.New(rand.NewPCG(1, 2))
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	go func() {
		defer near.Close()
		for rest := sent; len(rest) > 0; {
			piece := rest[:min(random.IntN(2*bulkSize), len(rest))]
			if n, err := near.Write(piece); n != len(piece) || err != nil {
				t.Errorf("wrote %d of %d: %v", n, len(piece), err)
				return
			}
			rest = rest[len(piece):]
		}
	}()
	var got []byte
	for buffer := make([]byte, 2*bulkSize); ; {
		n, err := far.Read(buffer[:len(got)%len(buffer)+1])
		if got = append(got, buffer[:n]...); errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
	}
	if !bytes.Equal(got, sent) {
		t.Errorf("got %d bytes, which are not the %d sent", len(got), len(sent))
	}
}

func TestFailuresAreTheOrdinaryOnes(t *testing.T) {
	for want, cause := range map[error]func(near, far *conn) error{
		os.ErrDeadlineExceeded: func(near, _ *conn) error { return near.SetDeadline(time.Unix(1, 0)) },
		net.ErrClosed:          func(near, _ *conn) error { return near.Close() },
		syscall.ECONNRESET:     func(_, far *conn) error { return errors.Join(far.SetLinger(0), far.Close()) },
	} {
		near, far := pair(t)
		failed := make(chan error)
		go func() {
			_, err := near.Read(make([]byte, 1))
			failed <- err
		}()
		check(t, cause(near, far))
		if err := <-failed; !errors.Is(err, want) {
			t.Errorf("a read failed with %v, want %v", err, want)
		}
		if n, err := near.Write([]byte("k")); n > 0 || err == nil {
			t.Errorf("after %v, a write took %d bytes", want, n)
		}
	}
}

func TestAFullPipeTakesNoOffer(t *testing.T) {
	r, w, err := os.Pipe()
	check(t, err)
	defer r.Close()
	taken := 0
	for n := 1; n > 0; taken += n {
		n = Offer(w, make([]byte, 100))
	}
	check(t, w.Close())
	if got, err := io.ReadAll(NewReader(r)); len(got) != taken || taken == 0 || err != nil {
		t.Errorf("read %d bytes of %d: %v", len(got), taken, err)
	}
}
