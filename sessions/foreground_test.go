package sessions

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func awaitUpdate(t *testing.T, events *Subscription, foreground string) {
	t.Helper()
	for ctx := patient(t); ; {
		if event := must(events.Next(ctx))(t); event.Type == EventUpdated && event.Session.Foreground == foreground {
			return
		}
	}
}

func awaitForeground(t *testing.T, s *Session, name string) {
	t.Helper()
	for ctx := patient(t); s.Info().Foreground != name; time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatalf("the foreground is %q, not %q", s.Info().Foreground, name)
		}
	}
}

func TestForegroundOfAPipelineWhoseLeaderHasGone(t *testing.T) {
	st := openStore(t, t.TempDir())
	s := must(st.Create(Spec{Argv: []string{"bash", "--norc"}, Env: []string{"HISTFILE="}}))(t)
	awaitForeground(t, s, "bash")
	check(t, s.Send(patient(t), []byte("true | sleep 1000\n")))
	awaitForeground(t, s, "sleep")
	check(t, s.Send(patient(t), []byte("\x03")))
	awaitForeground(t, s, "bash")
	check(t, s.Send(patient(t), []byte("exit\n")))
	awaitForeground(t, s, "")
}

func TestASilentChangeOfForegroundIsAnnouncedOnceSeen(t *testing.T) {
	st := openStore(t, t.TempDir())
	gate := filepath.Join(t.TempDir(), "gate")
	check(t, syscall.Mkfifo(gate, 0o600))
	events := st.Subscribe()
	defer events.Close()
	s := must(st.Create(Spec{Argv: []string{"sh", "-c", `echo ready; read x <"$0"; exec sleep 1000`, gate}}))(t)
	for event := (Event{}); event.Type != EventUpdated || event.Session.Offset == 0; {
		event = must(events.Next(patient(t)))(t)
	}
	check(t, os.WriteFile(gate, []byte("\n"), 0))
	awaitForeground(t, s, "sleep")
	awaitUpdate(t, events, "sleep")
}
