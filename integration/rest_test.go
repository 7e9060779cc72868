package integration

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestASessionAtRestOutlivesACrashWhole(t *testing.T) {
	t.Parallel()
	harness.Bulky(t)
	server := harness.Start(t)
	// It is more than a new server would replay from the archive.
	id := server.New("--", "sh", "-c", "stty -echo; seq 800000; echo quiet; read x; seq 100; echo again; read x")
	server.Await(id, "^quiet")
	harness.Eventually(t, func() error {
		_, err := os.Stat(filepath.Join(server.StateDir, "sessions", id+".history"))
		return err
	})
	server.Do("send", id, "--enter", "go")
	server.Await(id, "^again")
	history, text := server.Do("capture", id, "--history"), server.Do("logs", id, "--text")
	server.Restart(syscall.SIGKILL)
	if got := server.Do("capture", id, "--history"); got != history || strings.Count(got, "\n") < 10_000 {
		t.Errorf("the history has %d lines, and had %d", strings.Count(got, "\n"), strings.Count(history, "\n"))
	}
	if got := server.Do("logs", id, "--text"); got != text {
		t.Errorf("the log has %d bytes, and had %d", len(got), len(text))
	}
}
