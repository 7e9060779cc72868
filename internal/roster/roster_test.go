package roster_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/sessions"
)

var (
	tokenA  = roster.Token{Name: "a", Created: time.Unix(1, 0)}
	tokenB  = roster.Token{Name: "b", Created: time.Unix(1, 0)}
	tokenCI = roster.Token{Name: "ci", Created: time.Unix(1, 0), Many: true}
	tokens  = []roster.Token{tokenA, tokenB, tokenCI}
)

type hub struct {
	*roster.Roster
	t      *testing.T
	events *roster.Subscription
	marked []func() bool
}

func open(t *testing.T, dir string) *hub {
	h := &hub{t: t}
	h.Roster = roster.Open(roster.Config{Dir: dir, Log: slog.New(slog.DiscardHandler), Marked: func(_ sessions.Info, stands func() bool) {
		h.marked = append(h.marked, stands)
	}})
	h.Expect(tokens)
	h.events = h.Subscribe()
	t.Cleanup(h.Close)
	return h
}

func running(id, name string) sessions.Info {
	return sessions.Info{ID: id, Name: name, State: sessions.Running}
}

func marked(id string, at int64) sessions.Info {
	session := running(id, "")
	session.Attention = &sessions.Attention{Reason: "bell", Message: "a secret", Time: time.Unix(at, 0)}
	return session
}

func (h *hub) join(name string, token roster.Token, list ...sessions.Info) *roster.Seat {
	h.t.Helper()
	seat, err := h.Enter(roster.Host{Name: name}, token, "")
	if err != nil {
		h.t.Fatal(err)
	}
	for _, session := range list {
		seat.Add(session)
	}
	seat.Complete()
	return seat
}

// news takes the events so far, and returns those that are no mere updates.
func (h *hub) news() string {
	var news []string
	for event, _ := h.events.Take(); event != nil; event, _ = h.events.Take() {
		if event.Type != sessions.EventUpdated {
			news = append(news, fmt.Sprint(event.Type, " ", event.ID))
		}
	}
	return strings.Join(news, ", ")
}

func ids(list []sessions.Info) string {
	var all []string
	for _, session := range list {
		if all = append(all, session.ID); session.Offline {
			all = append(all, "(offline)")
		}
	}
	return strings.Join(all, " ")
}

func (h *hub) names() string {
	var names []string
	hosts, _ := h.Hosts()
	for _, host := range hosts {
		names = append(names, host.Name)
	}
	return strings.Join(names, " ")
}

func (h *hub) want(got, want string) {
	h.t.Helper()
	if got != want {
		h.t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatHappenedWhileAHostWasAwayIsToldOnce(t *testing.T) {
	h := open(t, t.TempDir())
	h.join("a", tokenA, running("1", ""), running("2", ""), running("3", "")).Leave(false)
	h.want(h.news(), "created a/1, created a/2, created a/3")
	h.want(ids(h.Sessions("a")), "a/1 (offline) a/2 (offline) a/3 (offline)")

	later := []sessions.Info{{ID: "1", State: sessions.Exited}, marked("3", 1), running("4", "")}
	h.join("a", tokenA, later...)
	h.want(h.news(), "exited a/1, attention a/3, created a/4, removed a/2")
	h.join("a", tokenA, later...)
	h.want(h.news(), "")
	h.want(ids(h.Sessions("")), "a/1 a/3 a/4")
}

func TestAReplacedSeatDoesNothing(t *testing.T) {
	h := open(t, t.TempDir())
	old := h.join("a", tokenA, running("1", ""))
	h.join("a", tokenA, running("2", ""))
	old.Add(running("3", ""))
	old.Complete()
	old.Leave(true)
	h.want(ids(h.Sessions("")), "a/2")
}

func TestAHostSpeaksOnlyForItself(t *testing.T) {
	h := open(t, t.TempDir())
	h.join("a", tokenA, running("1", ""))
	seat := h.join("b", tokenB, running("a/2", ""), sessions.Info{ID: "3", Host: "a", PairedWith: "a/1", Earlier: []string{"a/1"}})
	for _, id := range []string{"1", "a/1", "../a/1"} {
		seat.Apply(sessions.Event{Type: sessions.EventRemoved, ID: "a/1", Session: sessions.Info{ID: id, Host: "a"}})
	}
	h.want(ids(h.Sessions("")), "a/1 b/3")
	if session, _ := h.Session("b/3"); session.Host != "b" || session.PairedWith != "" || len(session.Earlier) > 0 {
		t.Errorf("it is listed as %+v", session)
	}
	if _, err := h.Enter(roster.Host{Name: "a"}, tokenCI, ""); !errors.Is(err, roster.ErrNameTaken) {
		t.Errorf("another token's try at the name gave %v", err)
	}
}

func TestAnyCleanSessionIsSmallPlainAndFitForJSON(t *testing.T) {
	text, never := strings.Repeat("<\x1b\u009b\u202e\n\xff", 10_000), time.Date(12345, 1, 1, 0, 0, 0, 0, time.UTC)
	viewers := slices.Repeat([]sessions.ViewerInfo{{ID: text, Name: text, Door: text, Since: never}}, 40)
	clean, ok := roster.Clean("a", sessions.Info{
		ID: "1", Name: text, State: sessions.State(text), Command: text, Dir: text, Title: text, Container: text, Foreground: text, Status: text,
		Viewers: viewers, Earlier: slices.Repeat([]string{"1"}, 100_000), Attention: &sessions.Attention{Reason: text, Message: text, Time: never},
		CreatedAt: never, LastActivity: never, ExitedAt: never, ListedAt: never, Cols: -1, Rows: 1 << 40,
	})
	encoded, err := json.Marshal(clean)
	if !ok || err != nil || len(encoded) > roster.MaxSessionSize || strings.ContainsAny(fmt.Sprint(clean, clean.Attention), "\x1b\u009b\u202e\n") {
		t.Errorf("it has %d bytes (%v): %.300s", len(encoded), err, encoded)
	}
	if err := (sessions.Size{Cols: clean.Cols, Rows: clean.Rows}).Validate(); err != nil {
		t.Error(err)
	}
}

func TestAnEndlessListIsCutAndLeavesRoomForOthers(t *testing.T) {
	h := open(t, t.TempDir())
	seat := h.join("a", tokenA)
	for n := range roster.MaxSessions + 10 {
		seat.Add(running(fmt.Sprint(n), ""))
	}
	h.join("b", tokenB, running("1", ""))
	seat.Apply(sessions.Event{Type: sessions.EventRemoved, Session: running("0", "")})
	seat.Add(running("new", ""))
	if _, listed := h.Session("a/new"); !listed || len(h.Sessions("a")) != roster.MaxSessions || len(h.Sessions("b")) != 1 {
		t.Errorf("a has %d sessions, and b %d; the latest is listed: %v", len(h.Sessions("a")), len(h.Sessions("b")), listed)
	}

	var list roster.List
	if err := json.Unmarshal([]byte("["+strings.Repeat("{},", 2*roster.MaxSessions)+"{}]"), &list); err != nil || len(list) != roster.MaxSessions {
		t.Errorf("a list decodes to %d sessions (%v)", len(list), err)
	}
}

func TestOneHostsMarksDoNotDrownAnothers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := open(t, t.TempDir())
		seat := h.join("a", tokenA)
		for at := range int64(1000) {
			seat.Apply(sessions.Event{Type: sessions.EventAttention, Session: marked("1", at)})
		}
		noisy := len(h.marked)
		h.join("b", tokenB, marked("1", 1))
		if noisy == 0 || noisy > 100 || len(h.marked) != noisy+1 || h.marked[0]() || !h.marked[noisy]() {
			t.Errorf("%d marks of a were delivered, and %d of b; or the wrong ones stand", noisy, len(h.marked)-noisy)
		}
	})
}

func TestUpdatesMergeWhileTheyWait(t *testing.T) {
	h := open(t, t.TempDir())
	seat := h.join("a", tokenA, running("1", ""))
	h.news()
	for _, step := range []string{"updated w", "updated x", "bell x", "updated y", "updated z"} {
		kind, name, _ := strings.Cut(step, " ")
		seat.Apply(sessions.Event{Type: sessions.EventType(kind), Session: running("1", name)})
	}
	var told []string
	for event, _ := h.events.Take(); event != nil; event, _ = h.events.Take() {
		told = append(told, fmt.Sprint(event.Type, " ", event.Session.Name))
	}
	h.want(strings.Join(told, ", "), "updated x, bell x, updated z")
}

func TestMatchPrefersWhatIsExact(t *testing.T) {
	h := open(t, t.TempDir())
	h.join("a", tokenA, running("abc1", "build"), running("def1", "abc"))
	h.join("b", tokenB, running("abc2", "build"))
	for _, c := range [][3]string{
		{"", "build", "a/abc1 b/abc2 true"},
		{"b", "build", "b/abc2 true"},
		{"", "abc", "a/def1 true"},
		{"", "ab", "a/abc1 b/abc2 false"},
		{"", "", " false"},
	} {
		found, exact := h.Match(c[0], c[1])
		h.want(fmt.Sprint(ids(found), " ", exact), c[2])
	}
}

func TestHostsGoWithTheirTokensOrAfterTheirGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := open(t, t.TempDir())
		h.join("a", tokenA, running("1", "")).Leave(true)
		h.join("ci-done", tokenCI).Leave(true)
		h.join("ci-lost", tokenCI).Leave(false)
		h.join("ci-here", tokenCI)
		h.Expect(tokens)
		h.want(h.names(), "a b ci-here ci-lost")
		time.Sleep(roster.Grace + time.Second)
		h.Expect(tokens)
		h.want(h.names(), "a b ci-here")

		h.news()
		h.Expect([]roster.Token{{Name: "a", Created: time.Unix(2, 0)}})
		h.want(h.names(), "a")
		h.want(h.news(), "removed a/1")
	})
}

func TestTheNextHubListsWhatTheLastKnew(t *testing.T) {
	dir, private := t.TempDir(), marked("2", 1)
	private.NoArchive = true
	first := open(t, dir)
	first.join("a", tokenA, running("1", ""), private)
	first.Close()
	if file, err := os.ReadFile(filepath.Join(dir, "hosts.json")); err != nil || strings.Contains(string(file), "a secret") {
		t.Errorf("the file is %s (%v)", file, err)
	}
	h := open(t, dir)
	h.want(ids(h.Sessions("")), "a/1 (offline) a/2 (offline)")
	h.join("a", tokenA, running("1", ""), private)
	h.want(h.news(), "")
}

func TestADamagedFileIsReplacedAndALaterOneLeft(t *testing.T) {
	for text, kept := range map[string]bool{`{"version":1,"hosts":[{`: false, `{"version":999}`: true} {
		path := filepath.Join(t.TempDir(), "hosts.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		h := open(t, filepath.Dir(path))
		h.join("a", tokenA, running("1", ""))
		h.Close()
		if file, _ := os.ReadFile(path); (string(file) == text) != kept {
			t.Errorf("%s has become %s", text, file)
		}
	}
}
