package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func awaitAudit(t *testing.T, server *harness.Server, parts ...string) {
	t.Helper()
	harness.Eventually(t, func() error {
		log, err := os.ReadFile(filepath.Join(server.StateDir, "audit.log"))
		for _, part := range parts {
			if !strings.Contains(string(log), part) {
				return fmt.Errorf("no %s in the audit log (%w):\n%s", part, err, log)
			}
		}
		return nil
	})
}

func TestAIOWritesAsSendDoes(t *testing.T) {
	t.Parallel()
	c := startAIO(t)
	id := c.server.New("--", "sh", "-c", "echo ready; cat")
	c.server.Await(id, "ready")
	reply := c.call("POST /v1/shell/write", "id", id, "input", strings.Repeat("x", 5000)+"\n", "press_enter", false).want("success", false)
	wantMatch(t, reply.text("message"), "keeps only")
	awaitAudit(t, c.server, `"event":"send"`)
}

func TestAGuestCannotCloseASessionByATimeout(t *testing.T) {
	t.Parallel()
	c := startAIO(t)
	id := c.server.New()
	guest := aioClient{newHTTPClient(t, c.server.URL, "Authorization: Bearer "+makeShare(t, c.server, id, "--write").Token), c.server}
	guest.call("POST /v1/shell/exec", "id", id, "command", "trap '' INT; while :; do read -t 1; done", "hard_timeout", 0.1, "async_mode", true)
	awaitAudit(t, c.server, `"manage `+id+`"`)
	c.server.Info(id)
}

func TestShellsOfOneOffCommandsExpire(t *testing.T) {
	t.Parallel()
	c := startAIO(t, "--max-sessions", "8")
	exec := func(pairs ...any) string {
		return c.call("POST /v1/shell/exec", pairs...).want("data.exit_code", 0).text("data.session_id")
	}
	serving, reused := exec("command", "sleep 1000 &"), exec("command", "true")
	exec("command", "true", "id", reused)
	for range 8 {
		exec("command", "true")
		harness.Eventually(t, func() error {
			if n := len(c.server.List()); n > 4 {
				return fmt.Errorf("there are %d sessions", n)
			}
			return nil
		})
	}
	c.server.Info(serving)
	c.server.Info(reused)
}
