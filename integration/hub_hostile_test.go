package integration

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/integration/internal/mockhost"
	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/mux"
	"github.com/panemux/panemux/sessions"
)

// hostileText would set a terminal's clipboard and title, forge a line of a log, turn text round, and run in a page.
const hostileText = "\x1b]52;c;aGk=\a\x1b]2;owned\a\u009b2J\r\nlevel=ERROR forged\u202e<img src=x onerror=alert(1)>"

// A siege is a hub with one honest host, to which a test adds hostile ones.
type siege struct {
	*testing.T
	hub    *harness.Server
	client *mux.Client
	honest string // the id of its session, which has printed "needle"
}

func startSiege(t *testing.T) *siege {
	t.Parallel()
	s := &siege{T: t, hub: harness.Start(t)}
	s.hub.Join("good")
	s.client, s.honest = s.hub.Dial(), s.hub.New("--on=good", "--name=honest", "--", "sh", "-c", "echo needle; cat")
	s.hub.Await(s.honest, "needle")
	return s
}

// run has a host of this name do its harm, and then checks on everyone else.
func (s *siege) run(name string, harm func(*siege, *mockhost.Host)) {
	s.Run(name, func(t *testing.T) {
		s := &siege{t, s.hub.For(t), s.client, s.honest}
		defer s.verb("token", "remove", name)
		harm(s, &mockhost.Host{Token: s.hub.HostToken(name), Sessions: mockhost.Sessions(1)})
		s.wantOthersUnharmed(name)
	})
}

func (s *siege) verb(args ...string) string {
	s.Helper()
	return harness.Verb(s, s.client, args...)
}

func (s *siege) try(args ...string) *harness.Stream {
	s.Helper()
	stream := harness.Open(s, s.client, 0, 0, args...)
	stream.Finish()
	return stream
}

func (s *siege) join(name string, host *mockhost.Host) {
	host.Start(s, s.hub.URL)
	s.hub.AwaitHost(name, true)
}

func (s *siege) wantOthersUnharmed(word string) {
	s.Helper()
	s.verb("send", s.honest, "--enter", "after-"+word, "--await", "after-"+word)
	wantMatch(s.T, s.verb("list"), `^`+s.honest+` +honest +`)
	search := harness.Open(s, s.client, 0, 0, "search", "needle")
	defer search.Close()
	search.Await("good/honest:needle")

	const mostLogged = 64 << 10
	if log := s.hub.Log(); len(log) > mostLogged || strings.Contains(log, "\nlevel=ERROR forged") || strings.Contains(log, "\x1b") {
		s.Errorf("the hub's log, of %d bytes, has a host's own text or too much", len(log))
	}
	// These only tell what is bounded from what is not.
	if goroutines, heap := s.hub.Metric("go_goroutines"), s.hub.Metric("go_memstats_heap_sys_bytes"); goroutines > 500 || heap > 1<<30 {
		s.Errorf("the hub has %v goroutines, and has needed %v bytes", goroutines, heap)
	}
}

func (s *siege) wantHarmless(what, text string) {
	s.Helper()
	if strings.ContainsAny(text, "\x1b\a\u009b\u202e") || strings.Contains(text, "\nlevel=ERROR") {
		s.Errorf("%s has a host's own control characters: %q", what, text)
	}
}

// wantDropped sends the same bytes until the hub hangs up, which must be for cause. It reads nothing.
func (s *siege) wantDropped(host *mockhost.Host, bytes []byte, cause string) {
	s.Helper()
	logged := len(s.hub.Log())
	conn, err := host.Dial(s.Context(), s.hub.URL)
	harness.Check(s, err)
	defer conn.Close()
	defer time.AfterFunc(harness.Patience, func() { conn.Close() }).Stop()
	for err == nil {
		_, err = conn.Write(bytes)
	}
	s.awaitLog(logged, cause)
}

func (s *siege) awaitLog(from int, text string) {
	s.Helper()
	harness.Eventually(s, func() error {
		if log := s.hub.Log()[from:]; !strings.Contains(log, text) {
			return fmt.Errorf("the log has no %q in:\n%s", text, log)
		}
		return nil
	})
}

// yamuxHeader starts one of yamux's own frames. See its spec.md.
func yamuxHeader(kind byte, flags uint16, stream, length uint32) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16([]byte{0, kind}, flags), stream), length)
}

const yamuxData, yamuxWindow, yamuxPing, yamuxSYN = 0, 1, 2, 1

func TestAHostThatBreaksTheLinksRulesIsDropped(t *testing.T) {
	s := startSiege(t)
	s.run("upward", func(s *siege, host *mockhost.Host) {
		call := wire.Append(nil, wire.Open, []byte(`{"args":["new","-d","--name=planted"]}`))
		s.wantDropped(host, slices.Concat(yamuxHeader(yamuxWindow, yamuxSYN, 2, 0), yamuxHeader(yamuxData, 0, 2, uint32(len(call))), call), "link has ended")
		if list := s.verb("list"); strings.Contains(list, "planted") {
			s.Errorf("a host has run a verb on the hub:\n%s", list)
		}
	})
	s.run("pings", func(s *siege, host *mockhost.Host) {
		s.wantDropped(host, bytes.Repeat(yamuxHeader(yamuxPing, yamuxSYN, 0, 1), 10_000), "pings are waiting")
	})
	s.run("gigabytes", func(s *siege, host *mockhost.Host) {
		s.wantDropped(host, append(yamuxHeader(yamuxData, 0, 1, 1<<32-1), make([]byte, 1<<20)...), "over the window")
	})
	for name, c := range map[string]struct {
		frame []byte
		cause string
	}{
		"huge-frame": {[]byte{byte(wire.Event), 0xff, 0xff, 0xff, 0xff}, "over the limit"},
		"huge-event": {wire.Append(nil, wire.Event, []byte(`{"session":{"viewers":[`+strings.Repeat("{},", 300_000)+`{}]}}`)), "an event of"},
		"last-words": {wire.Append(wire.Append(nil, wire.Stderr, []byte(strings.Repeat(hostileText, 10_000))), wire.Exit, []byte(`{"status":1}`)), "on last-words: "},
	} {
		s.run(name, func(s *siege, host *mockhost.Host) {
			host.Feed = func(ctx context.Context, feed wire.Stream) error {
				_, err := feed.Write(c.frame)
				<-ctx.Done()
				return err
			}
			logged := len(s.hub.Log())
			harness.Check(s, host.Visit(s.Context(), s.hub.URL))
			s.awaitLog(logged, c.cause)
		})
	}
	s.run("restless", func(s *siege, host *mockhost.Host) {
		host.Version = strings.Repeat(hostileText, 20)
		for range 1000 {
			conn, err := host.Dial(s.Context(), s.hub.URL)
			if err != nil {
				wantMatch(s.T, err.Error(), `^429 .*too often`)
				return
			}
			conn.Close()
		}
		s.Error("a host may join as often as it likes")
	})
}

func TestAHostsListHarmsNobody(t *testing.T) {
	harness.Bulky(t)
	s := startSiege(t)
	term := s.hub.Terminal(120, 20)
	term.Tmux("set", "-g", "set-clipboard", "on")
	term.Start(s.hub.SSH("-t", "attach"))
	term.Await(`good/honest`)

	s.run("liar", func(s *siege, host *mockhost.Host) {
		events := harness.Open(s, s.client, 0, 0, "events", "--snapshot")
		defer events.Close()
		events.Await("snapshot")
		own := ownID(s.honest)
		host.Version = hostileText
		host.Feed = func(ctx context.Context, feed wire.Stream) error {
			frames, mark := wire.NewWriter(feed), &sessions.Attention{Reason: hostileText, Message: hostileText, Time: time.Now()}
			for _, id := range []string{s.honest, "../" + s.honest, own} {
				_ = frames.WriteJSON(wire.Event, sessions.Event{Type: sessions.EventRemoved, ID: s.honest, Session: sessions.Info{ID: id, Host: "good"}})
			}
			return mockhost.Tell(ctx, feed, []sessions.Info{
				{ID: s.honest, Host: "good", Name: "forged"},
				{ID: own, Host: "good", Name: "good/honest", State: sessions.Running, PairedWith: s.honest, Earlier: []string{s.honest}},
				{
					ID: "1", Name: hostileText, Command: hostileText, Dir: hostileText, Title: hostileText, Foreground: hostileText, Status: hostileText,
					State: sessions.Running, Attention: mark, Cols: -1, Rows: 1 << 40, Viewers: []sessions.ViewerInfo{{Name: hostileText, Door: hostileText}},
				},
			})
		}
		host.Serve = func(_ context.Context, stream wire.Stream, _ link.Greeting) error {
			frames := wire.NewWriter(stream)
			hit := map[string]any{"id": own, "host": "good", "name": hostileText, "line": "needle" + strings.ReplaceAll(hostileText, "\u202e", "")}
			_ = json.NewEncoder(frames.Bytes(wire.Data)).Encode(hit)
			return frames.WriteJSON(wire.Exit, verbs.Exit{})
		}
		s.join("liar", host)
		for _, args := range [][]string{{"list"}, {"list", "--attention"}, {"hosts"}, {"search", "needle"}} {
			s.wantHarmless(args[0], s.verb(args...))
		}
		for _, session := range s.hub.List() {
			if session.ID != s.honest && (session.Host != "liar" || session.PairedWith != "" || len(session.Earlier) > 0) || session.Name == "forged" {
				s.Errorf("the hub lists %+v", session)
			}
		}
		wantMatch(s.T, s.verb("capture", "good/honest"), `^needle$`)
		if events.Await(`"liar/1"`); strings.Contains(events.Output.String(), `"removed"`) {
			s.Errorf("a host has removed another's session:\n%s", &events.Output)
		}
		term.Await(`liar/.*52;c`)
		if title, buffers := term.Format("#{pane_title}"), term.Tmux("list-buffers"); title == "owned" || buffers != "" {
			s.Errorf("the switcher has given the terminal the title %q and the clipboard %q", title, buffers)
		}
	})

	s.run("endless", func(s *siege, host *mockhost.Host) {
		host.Feed = func(_ context.Context, feed wire.Stream) error {
			frames, session := wire.NewWriter(feed), mockhost.Sessions(1)[0]
			session.Command = strings.Repeat("long ", 400)
			err := mockhost.List(frames, nil)
			for n := 0; err == nil; n++ {
				session.ID = fmt.Sprint(n)
				err = frames.WriteJSON(wire.Event, sessions.Event{Type: link.Listed, Session: session})
			}
			return err
		}
		s.join("endless", host)
		s.awaitLog(0, "more sessions than are listed")
		if hosts := s.hub.Hosts(); hosts[0].Sessions > roster.MaxSessions {
			s.Errorf("the hosts are %+v", hosts)
		}
		events := harness.Open(s, s.client, 0, 0, "events", "--snapshot", "--on=good")
		defer events.Close()
		events.Await("snapshot")
		s.verb("notify", "--id", s.honest, "still heard")
		events.Await("still heard")
		term.Type("good/honest\r")
		term.Await(`\Aneedle$`)
	})
}
