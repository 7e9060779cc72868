package roster_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/sessions"
)

// openNamed returns a hub that saves nothing, as that would take most of the time.
func openNamed(t *testing.T, name string) *hub {
	h := &hub{t: t, Roster: roster.Open(roster.Config{Dir: os.DevNull, Log: slog.New(slog.DiscardHandler), Hub: name})}
	h.Expect(tokens)
	t.Cleanup(h.Close)
	return h
}

// A line takes one hub's reports to another, when the test says.
type line struct {
	name     string // of from
	from, to *hub
	reports  roster.Reports
	down     bool
}

func connect(name string, from, to *hub) *line {
	return &line{name: name, from: from, to: to, reports: from.Report()}
}

func (l *line) carryOne() (carried bool) {
	if l.down {
		return false
	}
	report, err := l.reports.Take()
	if report == nil && err == nil {
		return false
	}
	var heard roster.Report
	text, _ := json.Marshal(report)
	if err := errors.Join(err, json.Unmarshal(text, &heard)); err != nil {
		l.to.t.Fatal(err)
	}
	l.to.Hear(l.name, heard)
	return true
}

func (l *line) toggle() {
	if l.down = !l.down; l.down {
		l.reports.Close()
		l.to.Lose(l.name)
	} else {
		l.reports = l.from.Report()
	}
}

func settle(lines ...*line) {
	for slices.ContainsFunc(lines, (*line).carryOne) {
	}
}

// says describes a host that is online, with its sessions.
func (h *hub) says(name string) string {
	host, known := h.Host(name)
	switch {
	case !known:
		return "unknown"
	case !host.Online:
		return "offline"
	}
	words := []string{"on", host.Hub}
	for _, session := range h.Sessions(name) {
		words = append(words, session.ID+"="+session.Name)
	}
	return strings.Join(words, " ")
}

func (h *hub) wantA(want string) {
	h.t.Helper()
	if got := h.says("a"); got != want {
		h.t.Errorf("host a is %q, not %q", got, want)
	}
}

func TestTheLaterOfTwoLinksHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x, y := openNamed(t, "x"), openNamed(t, "y")
		earlier := x.join("a", tokenA, running("1", "old"))
		time.Sleep(time.Second)
		y.join("a", tokenA, running("2", "new"))
		settle(connect("x", x, y), connect("y", y, x))
		x.wantA("on y a/2=new")
		y.wantA("on y a/2=new")
		if cause := context.Cause(earlier.Tenure); !errors.Is(cause, roster.ErrMoved) {
			t.Errorf("the earlier link has ended with %v", cause)
		}
	})
}

func TestALinkThatWasPassedOverCountsOnceTheLaterHasGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x, y, z := openNamed(t, "x"), openNamed(t, "y"), openNamed(t, "z")
		x.join("a", tokenA, running("1", "kept"))
		time.Sleep(time.Second)
		y.join("a", tokenA)
		fromY, both := connect("y", y, z), []*line{connect("x", x, z), connect("z", z, x)}
		settle(append(both, fromY)...)
		fromY.toggle() // Hub y dies, and x has never heard from it.
		settle(both...)
		z.wantA("on x a/1=kept")
	})
}

// A hub may hear that a token has ended before it hears that the host's link has.
func TestAHostGoesWithItsTokenOnEveryHub(t *testing.T) {
	again := roster.Token{Name: "a", Created: time.Unix(2, 0)}
	for want, left := range map[string][]roster.Token{"unknown": {tokenB}, "offline": {again}} {
		for _, end := range []func(*hub, *roster.Seat, *line){
			func(x *hub, _ *roster.Seat, _ *line) { x.Expect(left) },
			func(_ *hub, seat *roster.Seat, _ *line) { seat.Leave(false) },
			func(_ *hub, _ *roster.Seat, l *line) { l.toggle() },
		} {
			x, y := openNamed(t, "x"), openNamed(t, "y")
			seat, l := x.join("a", tokenA, running("1", "")), connect("x", x, y)
			settle(l)
			y.Expect(left)
			end(x, seat, l)
			settle(l)
			if y.wantA(want); len(y.Sessions("")) > 0 {
				t.Errorf("its sessions are still listed: %v", y.Sessions(""))
			}
		}
	}
}

// A machine is a host in a simulation. A hub may keep a link that it has given up, as one does that is black-holed.
type machine struct {
	token     roster.Token
	list      map[string]string // names, by id
	hub       string
	seat      *roster.Seat
	abandoned []*roster.Seat
}

func (m *machine) linked() bool { return m.seat != nil && m.seat.Tenure.Err() == nil }

func (m *machine) move(to *hub, name string) {
	if m.seat != nil {
		m.abandoned = append(m.abandoned, m.seat)
	}
	var list []sessions.Info
	for id, name := range m.list {
		list = append(list, running(id, name))
	}
	m.hub, m.seat = name, to.join(m.token.Name, m.token, list...)
}

func (m *machine) work(random *rand.Rand) {
	id := fmt.Sprint(random.IntN(3))
	event := sessions.Event{Type: sessions.EventUpdated, Session: running(id, fmt.Sprint(random.IntN(100)))}
	if m.list[id] = event.Session.Name; random.IntN(3) == 0 {
		event.Type = sessions.EventRemoved
		delete(m.list, id)
	}
	if m.seat != nil {
		m.seat.Apply(event)
	}
}

func (m *machine) dropAbandoned() {
	for _, seat := range m.abandoned {
		seat.Leave(false)
	}
	m.abandoned = nil
}

func (m *machine) truth() string {
	if !m.linked() {
		return "offline"
	}
	words := []string{"on", m.hub}
	for _, id := range []string{"0", "1", "2"} {
		if name, has := m.list[id]; has {
			words = append(words, m.token.Name+"/"+id+"="+name)
		}
	}
	return strings.Join(words, " ")
}

// The clock stands still in most steps, so a later link often has no higher number, as when hubs' clocks differ.
func TestRostersConverge(t *testing.T) {
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) { simulate(t, seed) })
	}
}

func simulate(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	names := []string{"x", "y", "z"}
	hubs := map[string]*hub{}
	for _, name := range names {
		hubs[name] = openNamed(t, name)
	}
	var lines []*line
	for _, from := range names {
		for _, to := range names {
			if from != to {
				lines = append(lines, connect(from, hubs[from], hubs[to]))
			}
		}
	}
	machines := []*machine{{token: tokenA, list: map[string]string{}}, {token: tokenB, list: map[string]string{}}}
	for range 100 {
		m, l, name := machines[random.IntN(len(machines))], lines[random.IntN(len(lines))], names[random.IntN(len(names))]
		switch random.IntN(16) {
		case 0, 1:
			m.move(hubs[name], name)
		case 2:
			m.dropAbandoned()
		case 3:
			if m.seat != nil {
				m.abandoned, m.seat = append(m.abandoned, m.seat), nil
			}
		case 4:
			l.toggle()
		case 5:
			time.Sleep(time.Millisecond)
		case 6, 7, 8:
			m.work(random)
		default:
			l.carryOne()
		}
	}
	for _, m := range machines {
		m.dropAbandoned()
	}
	for _, l := range lines {
		if l.down {
			l.toggle()
		}
	}
	settle(lines...)
	for _, name := range names {
		for _, m := range machines {
			if got, want := hubs[name].says(m.token.Name), m.truth(); got != want {
				t.Errorf("seed %d: hub %s has host %s as %q, not %q", seed, name, m.token.Name, got, want)
			}
		}
	}
}
