//go:build slow

package integration

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/integration/internal/mockhost"
	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/sessions"
)

// A stalling connection, once told to, sends the next frame of data a byte at a time, and so is never taken for dead.
type stalling struct {
	io.ReadWriteCloser
	begun *atomic.Bool
	ctx   context.Context
}

func (c stalling) Write(p []byte) (n int, err error) {
	if !c.begun.Load() || len(p) < 1000 {
		return c.ReadWriteCloser.Write(p)
	}
	for size := 20; err == nil && n < len(p); n, size = n+size, 1 {
		_, err = c.ReadWriteCloser.Write(p[n : n+size])
		time.Sleep(200 * time.Millisecond)
		err = cmp.Or(err, c.ctx.Err())
	}
	return n, err
}

func TestAHostsAnswersHarmNobody(t *testing.T) {
	s := startSiege(t)
	s.run("deaf", func(s *siege, host *mockhost.Host) {
		host.Serve = func(ctx context.Context, stream wire.Stream, _ link.Greeting) error {
			_ = wire.NewWriter(stream).Write(wire.Event, []byte(`{"type":"input"}`))
			<-ctx.Done()
			return nil
		}
		s.join("deaf", host)
		send := s.hub.Command("send", "deaf/job-0")
		send.Stdin = bytes.NewReader(make([]byte, 64<<20))
		harness.Background(s, send)
		awaitAudit(s.T, s.hub, "send on deaf")
	})
	s.run("slow", func(s *siege, host *mockhost.Host) {
		begun := new(atomic.Bool)
		host.Wrap = func(conn io.ReadWriteCloser) io.ReadWriteCloser { return stalling{conn, begun, s.Context()} }
		host.Serve = func(_ context.Context, stream wire.Stream, _ link.Greeting) error {
			begun.Store(true)
			return wire.NewWriter(stream).Write(wire.Data, make([]byte, 30_000))
		}
		s.join("slow", host)
		wantMatch(s.T, s.try("list", "--all").Stderr, `lacking: host slow has not answered`)
	})
	s.run("verbose", func(s *siege, host *mockhost.Host) {
		host.Serve = func(_ context.Context, stream wire.Stream, _ link.Greeting) (err error) {
			for frames := wire.NewWriter(stream); err == nil; {
				err = frames.Write(wire.Data, bytes.Repeat([]byte("[{},"), 8000))
			}
			return err
		}
		s.join("verbose", host)
		wantMatch(s.T, s.try("list", "--all").Stderr, `lacking: host verbose has sent a malformed`)
		wantMatch(s.T, s.try("search", "needle").Stderr, `this search lacks verbose`)
	})
	s.run("nosy", func(s *siege, host *mockhost.Host) {
		honest, position := harness.Open(s, s.client, 0, 0, "attach", s.honest), new(sessions.Position)
		defer honest.Close()
		honest.Await("needle")
		harness.Check(s, position.UnmarshalText([]byte(honest.Position)))
		host.Serve = func(_ context.Context, stream wire.Stream, _ link.Greeting) error {
			frames := wire.NewWriter(stream)
			_ = frames.WriteJSON(wire.Event, link.ViewEvent{Type: link.Attached, Session: &host.Sessions[0], Viewer: new(sessions.ViewerInfo)})
			err := frames.WriteBytes(wire.Data, []byte("one\x1b]52;c;?\a\x1b[21t\x1b[ctwo"), link.ViewEvent{Type: link.Output, Position: position})
			for text := bytes.Repeat([]byte("endless "), 4000); err == nil; {
				err = frames.Write(wire.Data, text)
			}
			return err
		}
		s.join("nosy", host)
		viewer := s.try("attach", "nosy/job-0")
		if wantMatch(s.T, viewer.Stderr, `host nosy has sent a malformed frame: an output of over`); !strings.HasPrefix(viewer.Output.String(), "onetwo") {
			s.Errorf("a host has put questions to the terminal: %.100q", &viewer.Output)
		}
	})
	s.run("bossy", func(s *siege, host *mockhost.Host) {
		host.Serve = func(_ context.Context, stream wire.Stream, _ link.Greeting) error {
			frames := wire.NewWriter(stream)
			switch opening, _ := stream.Opening(); {
			case bytes.Contains(opening.Payload, []byte(`"await"`)):
				_ = frames.WriteJSON(wire.Event, map[string]any{"type": "resume", "resume": []string{"close", s.honest}})
				return sessions.ErrShutdown
			case bytes.Contains(opening.Payload, []byte(`"capture"`)):
				return frames.WriteJSON(wire.Exit, verbs.Exit{Status: 125, Code: 4003, Reason: "access_revoked"})
			}
			return errors.New(strings.ReplaceAll(hostileText, "\r\n", ""))
		}
		s.join("bossy", host)
		wantFailure(s.T, s.hub.Try("await", "bossy/job-0", "--exit"), `host bossy has sent a malformed`)
		if exit := s.try("capture", "bossy/job-0").Exit; exit.Code != 0 {
			s.Errorf("a host can log its caller out, with %+v", exit)
		}
		for _, verb := range []string{"logs", "attach", "close"} {
			s.wantHarmless(verb, s.try(verb, "bossy/job-0").Stderr)
		}
	})
}
