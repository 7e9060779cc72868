package sessions

import (
	"errors"
	"regexp"
	"strings"
	"testing"
)

func TestAwaitNamesAGap(t *testing.T) {
	st := openStore(t, t.TempDir())
	s := startScript(t, st, "echo needle; seq 300000")
	early, late := s.Tail(-1, false), s.Tail(-1, false)
	defer early.Close()
	defer late.Close()
	check(t, s.Send(patient(t), []byte("\n")))
	awaitExit(t, s)
	if err := early.Await(patient(t), regexp.MustCompile("needle")); !errors.Is(err, ErrGap) || !errors.Is(err, ErrExited) {
		t.Errorf("text in the gap gave %v", err)
	}
	check(t, late.Await(patient(t), regexp.MustCompile("300000")))
}

func TestCaptureAgreesWithItsOffset(t *testing.T) {
	st := openStore(t, t.TempDir())
	s := must(st.Create(Spec{Argv: []string{"sh", "-c", `for i in $(seq 3000); do printf .; done; printf '\033[3'`}}))(t)
	for exited := false; !exited; {
		exited = s.exited()
		text, state := s.CaptureAt(CaptureOptions{History: true})
		if dots := strings.Count(string(text), "."); int64(dots) != state.Offset {
			t.Fatalf("%d bytes are shown at offset %d", dots, state.Offset)
		}
	}
	if info := s.Info(); info.ExitedAt.Before(info.CreatedAt) {
		t.Errorf("it exited at %v", info.ExitedAt)
	}
}
