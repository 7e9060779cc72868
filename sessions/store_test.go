package sessions

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"regexp"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/launch"
)

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "keeper" {
		if RunKeeper() != nil {
			os.Exit(1)
		}
		return
	}
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0") // For the keeper, whose exit Shutdown waits for.
	goleak.VerifyTestMain(m)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t *testing.T, dir string) *Store {
	t.Helper()
	return openArchivingStore(t, dir, nil)
}

func openArchivingStore(t *testing.T, dir string, output *archive.Store) *Store {
	t.Helper()
	st := must(Open(Config{
		Archive: output,
		Dir:     dir, Keeper: []string{must(os.Executable())(t), "keeper"}, Log: slog.New(slog.DiscardHandler),
		Launcher: must(launch.New(launch.Config{Shell: "/bin/sh", StateDir: dir}))(t),
	}))(t)
	t.Cleanup(func() {
		if st.ctx.Err() == nil { // Or else the test has restarted it.
			check(t, st.Close(st.List()...))
			st.Shutdown()
		}
	})
	for _, s := range st.List() {
		<-s.ready // Find waits only so long, and recovery is slow under the race detector.
	}
	return st
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// startScript runs script once the program is sent a line.
func startScript(t *testing.T, st *Store, script string) *Session {
	t.Helper()
	s := must(st.Create(Spec{Argv: []string{"sh", "-c", "stty -echo; echo ready; read x; " + script}}))(t)
	awaitText(t, s, "ready")
	return s
}

func awaitText(t *testing.T, s *Session, pattern string) {
	t.Helper()
	if err := s.AwaitText(patient(t), regexp.MustCompile(pattern)); err != nil {
		t.Fatalf("no %q (%v) on:\n%s", pattern, err, s.Capture(false, false))
	}
}

func TestOneOfManyGetsAName(t *testing.T) {
	st := openStore(t, t.TempDir())
	var creators sync.WaitGroup
	for range 8 {
		creators.Go(func() {
			if _, err := st.Create(Spec{Name: "wanted", Argv: []string{"cat"}}); err != nil && !errors.Is(err, ErrNameTaken) {
				t.Error(err)
			}
		})
	}
	creators.Wait()
	if n := len(st.List()); n != 1 {
		t.Errorf("%d sessions have the name", n)
	}
}

func TestExitedSessionIsKeptForADay(t *testing.T) {
	st := openStore(t, t.TempDir())
	running, exited := startScript(t, st, ""), must(st.Create(Spec{Argv: []string{"true"}}))(t)
	<-exited.Done()
	st.tidy(time.Now().Add(23 * time.Hour))
	must(st.Find(exited.ID()))(t)
	st.tidy(time.Now().Add(25 * time.Hour))
	if list := st.List(); len(list) != 1 || list[0] != running {
		t.Errorf("%d sessions are left", len(list))
	}
	if files := st.storedIDs(); len(files) != 1 {
		t.Errorf("the disk has %v", files)
	}
}

func TestSessionBeingRecoveredIsNotReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := &Store{sessions: map[string]*Session{"a": {ready: make(chan struct{})}}}
		if _, err := st.Find("a"); !errors.Is(err, ErrNotReady) {
			t.Errorf("Find gave %v", err)
		}
	})
}

func TestBackgroundChildDoesNotDelayTheExit(t *testing.T) {
	st := openStore(t, t.TempDir())
	// The child ends when the terminal is closed under it.
	s := startScript(t, st, `trap '' HUP; yes & echo last; exit 3`)
	check(t, s.Send(patient(t), []byte("\n")))
	select {
	case <-s.Done():
	case <-patient(t).Done():
		t.Fatal("the session did not end")
	}
	if code := s.Info().ExitCode; code == nil || *code != 3 {
		t.Errorf("the status is %v", code)
	}
}

func TestProgramThatClosesItsTerminalGoesOn(t *testing.T) {
	st := openStore(t, t.TempDir())
	s := startScript(t, st, `exec </dev/null >/dev/null 2>&1; sleep 0.1; echo again >/dev/tty; exec sleep 1000`)
	check(t, s.Send(patient(t), []byte("\n")))
	awaitText(t, s, "again")
}

func TestEmulatorPanicResetsOneScreen(t *testing.T) {
	st := openStore(t, t.TempDir())
	broken, other := startScript(t, st, "echo lost; read x; echo after; read x"), startScript(t, st, "")
	tail := broken.Tail(-1, false)
	defer tail.Close()
	broken.mu.Lock()
	broken.screen = nil
	broken.mu.Unlock()

	check(t, broken.Send(patient(t), []byte("\n")))
	check(t, tail.Await(patient(t), regexp.MustCompile("lost")))
	check(t, broken.Send(patient(t), []byte("\n")))
	awaitText(t, broken, `^\s*after`)
	awaitText(t, other, "ready")
}
