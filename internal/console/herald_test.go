package console

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/panemux/panemux/internal/service/servicetest"
	"github.com/panemux/panemux/sessions"
)

// A listeningStage ends at its first signal.
type listeningStage struct {
	focus, heard string
	end          context.CancelFunc
}

func (s *listeningStage) hasTold(session sessions.Info) bool { return session.ID == s.focus }

func (s *listeningStage) signal(sequence []byte) {
	s.heard = string(sequence)
	s.end()
}

func TestAHeraldWaitsItsTurnAndTellsOnlyOfNews(t *testing.T) {
	sv := servicetest.New(t)
	ids := map[string]string{}
	for _, message := range []string{"here", "seen", signature + " an echo", "first", "second"} {
		ids[message] = servicetest.Start(t, sv, "sleep", "600")
	}
	last := time.Now().Add(2*gatherTime - notificationInterval)
	h := &herald{way: osc9, marks: sv.ListenForMarks(servicetest.Owner), last: last}
	defer h.marks.Close()
	for _, message := range []string{"here", "seen", signature + " an echo", "first", "second"} {
		if err := sv.Notify(servicetest.Owner, ids[message], "", message); err != nil {
			t.Fatal(err)
		}
	}
	seen, err := sv.Sessions.Find(ids["seen"])
	if err != nil {
		t.Fatal(err)
	}
	sv.Attention.Seen(seen)

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	stage := &listeningStage{focus: ids["here"], end: cancel}
	h.run(ctx, stage)
	if want := "\x1b]9;[panemux] " + ids["first"] + ": first (and 1 more)\x1b\\"; stage.heard != want {
		t.Errorf("it sent %q, want %q", stage.heard, want)
	}
	if apart := h.last.Sub(last); apart < notificationInterval {
		t.Errorf("two notifications were %v apart", apart)
	}
}

func TestEachTerminalIsNotifiedOnceAndTextStaysText(t *testing.T) {
	const text, shown = "4;1\x1b\\\a\u009c", "4,1\uFFFD\\\uFFFD\uFFFD\x1b\\"
	for given, want := range map[string]string{
		"auto xterm-kitty":                       "\x1b]9;[panemux] " + shown,
		"auto xterm-256color LC_TERMINAL=iTerm2": "\x1b]9;[panemux] " + shown,
		"auto tmux-256color LC_TERMINAL=iTerm2":  "\x1b]9;[panemux] " + shown + "\a",
		"auto xterm-256color":                    "\x1b]9;[panemux] " + shown + "\a",
		"auto linux":                             "\a",
		"osc777 foot":                            "\x1b]777;notify;[panemux];" + shown,
	} {
		words := strings.Fields(given)
		way, err := ParseNotifications(words[0], words[1], words[2:])
		if got := string(way.sequence(text)); got != want || err != nil {
			t.Errorf("%s: %q, %v; want %q", given, got, err, want)
		}
	}
	if _, err := ParseNotifications("off", "", nil); err == nil {
		t.Error("an unknown way was taken")
	}
}

func TestANotificationWaitsForTheEndOfASequence(t *testing.T) {
	var sent strings.Builder
	l := &lone{Console: &Console{Peer: &Peer{Link: Link{Stdout: &sent}}}, unfinished: true}
	l.shown.Store(true)
	if l.signal([]byte("\a")); sent.Len() > 0 {
		t.Errorf("%q went into a sequence", &sent)
	}
	l.unfinished = false
	l.sendSignalsLocked()
	if l.sendSignalsLocked(); sent.String() != "\a" {
		t.Errorf("it sent %q", &sent)
	}
}
