package sessions

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panemux/panemux/internal/vt"
)

func awaitExit(t *testing.T, s *Session) *Session {
	t.Helper()
	select {
	case <-s.Done():
	case <-patient(t).Done():
		t.Fatalf("the session did not end:\n%s", s.Capture(false, false))
	}
	return s
}

func TestRespawnKeepsWhatWasShownAsHistory(t *testing.T) {
	dir := t.TempDir()
	st := openStore(t, dir)
	script := `seq 8; echo 0123456789abc; printf '\033]2;old\a\033[?2004h\033[?1049h\033[2;3r\033[31mfull'`
	old := awaitExit(t, must(st.Create(Spec{Name: "job", Size: Size{10, 4}, Argv: []string{"sh", "-c", script}}))(t))
	s := must(st.Respawn(old, Spec{Size: Size{40, 6}, Argv: []string{"sh", "-c", "echo new; exec cat"}}))(t)
	awaitText(t, s, "new")

	const history = "1\n2\n3\n4\n5\n6\n7\n8\n0123456789abc\nfull\n"
	got := string(s.Capture(true, false))
	if !strings.HasPrefix(got, history) || !strings.Contains(got, respawnNotice) || strings.Count(got, "\n") != 12 {
		t.Errorf("the history is %q", got)
	}
	if screen, info := s.Capture(false, true), s.Info(); string(screen) != "new\n" || info.Title != "" || info.Name != "job" || s.modes() != (vt.Modes{}) {
		t.Errorf("the screen is %q, of %+v", screen, info)
	}
	if saved := must(st.load(s.id, historySuffix))(t); saved == nil || !strings.Contains(string(saved.screen), "full") {
		t.Error("a crash would lose the history")
	}
}

func TestRespawnedShellGoesOnWhereItWas(t *testing.T) {
	st := openStore(t, t.TempDir())
	first := must(filepath.EvalSymlinks(t.TempDir()))(t)
	later := filepath.Join(first, "later")
	check(t, os.Mkdir(later, 0o700))
	leaveInLater := func(s *Session) *Session {
		must(s.Run(patient(t), "cd "+later, new(strings.Builder)))(t)
		s.Info()
		check(t, s.Send(patient(t), []byte("exit\n")))
		return awaitExit(t, s)
	}
	wantStart := func(old *Session, spec Spec, dir string) {
		t.Helper()
		if got := must(st.Respawn(old, spec))(t).Spec().Dir; got != dir {
			t.Errorf("%q started in %s, not %s", spec.Argv, got, dir)
		}
	}
	var shells []*Session
	for range 3 {
		shells = append(shells, leaveInLater(must(st.Create(Spec{Dir: first, Argv: []string{"sh"}}))(t)))
	}
	wantStart(shells[0], shells[0].Spec(), later)
	wantStart(shells[1], Spec{Argv: []string{"cat"}}, first)
	check(t, os.Remove(later))
	wantStart(shells[2], Spec{}, first)
}

func TestRespawnKeepsPairs(t *testing.T) {
	st := openStore(t, t.TempDir())
	job := awaitExit(t, must(st.Create(Spec{Argv: []string{"true"}, Host: true}))(t))
	shell := awaitExit(t, must(st.Create(Spec{Argv: []string{"true"}, PairedWith: job.ID()}))(t))
	job = must(st.Respawn(job, Spec{}))(t)
	shell = must(st.Respawn(shell, Spec{}))(t)
	if got := shell.Info().PairedWith; got != job.ID() || !job.Spec().Host || len(st.List()) != 2 {
		t.Errorf("the shell is paired with %q, and the job is %s, %+v", got, job.ID(), job.Spec())
	}
}
