package integration

import (
	"fmt"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestAwaitSinceIgnoresEarlierText(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", "printf ready; read x")
	server.Await(id, "ready")
	since := fmt.Sprint("--since=", server.Info(id).Offset)
	wantStatus(t, server.Try("await", id, "--for", "ready", since, "--timeout", "50ms"), 124, "timed out")
	server.Do("await", id, "--for", "ready", "--since=0")
	wantStatus(t, server.Try("await", id, "--for", "ready", "--since=99"), 125, "outside the session's output")
	wantStatus(t, server.Try("await", id, "--exit", since), 125, "needs --for")
}

func TestAwaitTextOrExit(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	for script, status := range map[string]int{"echo ready; read x": 0, "echo ready; exit 3": 0, "exit 3": 3, "exit 0": 1} {
		wantStatus(t, server.Try("await", server.New("--", "sh", "-c", script), "--for", "ready", "--exit"), status, "")
	}
	wantStatus(t, server.Try("await", server.New(), "--idle", "1s", "--exit"), 125, "can't be used together")
}

func TestSendPrintsWhatItAwaited(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--env", "PS1=$ ", "--", "sh")
	server.Await(id, `\$`)
	if got := server.Do("send", id, "seq 41 43", "--enter", "--await", "^42"); got != "seq 41 43\n41\n42\n" {
		t.Errorf("got %q", got)
	}
}
