package sessions

import (
	"regexp"
	"testing"
)

var (
	phone   = Size{Cols: 45, Rows: 12}
	laptop  = Size{Cols: 80, Rows: 24}
	desktop = Size{Cols: 200, Rows: 50}
)

func wantSize(t *testing.T, s *Session, want Size) {
	t.Helper()
	if got := s.Spec().Size; got != want {
		t.Errorf("the size is %v, want %v", got, want)
	}
}

func TestTheSizePassesOnWhenTheTypistLeaves(t *testing.T) {
	s := startPrinting(t, "")
	attach := func(options ViewerOptions) *Viewer { return must(s.Attach(options))(t) }
	first, second, third := attach(ViewerOptions{Size: desktop}), attach(ViewerOptions{Size: phone}), attach(ViewerOptions{Size: laptop})
	attach(ViewerOptions{Size: Size{Cols: 2, Rows: 2}, ReadOnly: true})
	attach(ViewerOptions{Size: Size{Cols: 3, Rows: 3}, Passive: true})
	check(t, second.Type(patient(t), []byte("x")))
	wantSize(t, s, phone)
	second.Leave()
	wantSize(t, s, desktop) // It has been the typist, and the laptop has not.
	first.Leave()
	wantSize(t, s, laptop)
	third.Leave()
	wantSize(t, s, laptop)
}

func TestKickingEveryoneLeavesTheSize(t *testing.T) {
	s := startPrinting(t, "")
	must(s.Attach(ViewerOptions{Size: desktop}))(t)
	must(s.Attach(ViewerOptions{Size: phone}))(t)
	check(t, s.Kick(""))
	wantSize(t, s, desktop)
}

func TestSixelIsOfferedWhileEveryViewerWouldShowIt(t *testing.T) {
	s := startPrinting(t, "")
	offered := func(when string, want bool) {
		t.Helper()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.screen.Write([]byte("\x1b[c"))
		if reply := s.screen.TakeReplies(); regexp.MustCompile(`;4[;c]`).Match(reply) != want {
			t.Errorf("%s, the reply is %q", when, reply)
		}
	}
	able := ViewerOptions{Size: laptop, Display: Display{Sixel: true}}
	typist := must(s.Attach(able))(t)
	offered("with one viewer", true)
	other := must(s.Attach(ViewerOptions{Size: laptop}))(t)
	offered("with a viewer that lacks it", false)
	other.SetDisplay(able.Display)
	offered("once that has it", true)
	check(t, other.Resize(phone))
	offered("while it is painted", false)
	other.Leave()
	offered("once it has left", true)
	typist.Leave()
	offered("with no viewer", false)
}
