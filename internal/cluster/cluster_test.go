package cluster

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/panemux/panemux/internal/ledger/natstest"
	"github.com/panemux/panemux/internal/sys/seal/sealtest"
)

// A member hands a test each stream that it follows or serves, which lasts until it fails.
type member struct {
	*Cluster
	followed, served chan *pipe
}

func connect(t *testing.T, server *natstest.Server, name string) *Cluster {
	c, err := Connect(Config{Name: name, URLs: []string{server.URL()}, Key: sealtest.Key(t, "hubs"), Log: slog.New(slog.DiscardHandler)})
	if err != nil || c.Unreached != nil {
		t.Fatal(err, c)
	}
	t.Cleanup(c.Close)
	return c
}

func join(t *testing.T, server *natstest.Server, name string) *member {
	m := &member{connect(t, server, name), make(chan *pipe), make(chan *pipe)}
	handOver := func(to chan<- *pipe) Handler {
		return func(_ context.Context, _ string, conn io.ReadWriteCloser) error {
			p := conn.(*pipe)
			select {
			case to <- p:
			case <-p.ctx.Done():
			}
			<-p.ctx.Done()
			return nil
		}
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		if err := m.Run(t.Context(), handOver(m.followed), handOver(m.served)); err != nil {
			t.Error(err)
		}
	})
	return m
}

func TestAStreamCarriesMoreThanItsWindow(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	a, b := join(t, server, "a"), join(t, server, "b")
	near, far := <-a.followed, <-b.served
	sent := make([]byte, 3*window+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	var working sync.WaitGroup
	defer working.Wait()
	working.Go(func() { _, _ = io.Copy(io.Discard, near) })
	working.Go(func() {
		defer near.Close()
		if _, err := near.Write(sent); err != nil {
			t.Error(err)
		}
	})
	if got, err := io.ReadAll(far); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("%d bytes of %d have come, with %v", len(got), len(sent), err)
	}
}

func TestAHoleEndsTheStreamAndAnotherTakesItsPlace(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	a, b := join(t, server, "a"), join(t, server, "b")
	for name, harm := range map[string]func(*pipe){
		"a message is lost": func(p *pipe) { p.sealer.nextNonce() },
		"one comes twice":   func(p *pipe) { _ = a.Conn.Publish(p.subject, p.buffer) },
		"one is forged":     func(p *pipe) { _ = a.Conn.Publish(p.subject, []byte("\x00rm -rf and enough for a tag")) },
	} {
		near, far := <-a.followed, <-b.served
		_, _ = near.Write([]byte("before"))
		harm(near)
		_, _ = near.Write([]byte("after"))
		if got, err := io.ReadAll(far); string(got) != "before" || !errors.Is(err, ErrHole) {
			t.Errorf("when %s, the reader gets %q and %v", name, got, err)
		}
		if _, err := io.ReadAll(near); err != nil {
			t.Errorf("when %s, the writer hears %v", name, err)
		}
	}
	if b.Broken() != 3 {
		t.Errorf("%d holes are counted", b.Broken())
	}
}

func TestANameIsTakenWhileItsHubAnswers(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	join(t, server, "a")
	<-join(t, server, "b").followed
	if connect(t, server, "a").CheckName(t.Context()) == nil {
		t.Error("a second hub may be named a")
	}
	if err := connect(t, server, "c").CheckName(t.Context()); err != nil {
		t.Error(err)
	}
}
