package integration

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/ledger/natstest"
)

func TestIfMissingFindsTheSessionOfAnotherHub(t *testing.T) {
	t.Parallel()
	a, b, _ := twoHubs(t)
	a.Join("box")
	a.New("--on", "box", "--name", "job", "--", "cat")
	first := a.New("--name", "job", "--if-missing", "--", "cat")
	awaitMatch(t, b, first, "list")
	if second := b.New("--name", "job", "--if-missing", "--", "cat"); second != first || !strings.HasPrefix(first, "a/") {
		t.Errorf("one hub has answered with %s, and the other with %s", first, second)
	}
}

func TestWhatIsRevokedDoesNotComeBackFromAHubsOwnFile(t *testing.T) {
	t.Parallel()
	bus, hubs, old := natstest.Start(t), harness.NewHubs(t), harness.Prepare(t)
	old.Start()
	hubs.HostKey = filepath.Join(old.StateDir, "host_key")
	kept, doomed := newToken(t, old, "kept"), newToken(t, old, "doomed")
	file := filepath.Join(old.StateDir, "credentials.json")
	backup, err := os.ReadFile(file)
	harness.Check(t, err)
	old.Signal(syscall.SIGTERM)
	old.Env = append(old.Env, "PANEMUX_NATS="+bus.URL(), "PANEMUX_HUB_NAME=old")
	old.StartAgain()
	old.Do("token", "remove", "doomed")

	// The store is lost while the hub runs, so that it imports its file again.
	bus.Kill()
	harness.Check(t, os.RemoveAll(filepath.Join(bus.Dir, "jetstream")))
	bus.StartAgain()
	other := hubs.Start("other", bus.URL())
	awaitMatch(t, other, "kept", "token", "list")
	awaitStatus(t, ownerHTTPClient(t, old.URL), "readyz", http.StatusOK)
	tokenHTTPClient(t, other, kept).get("login").want(http.StatusNoContent, "")
	tokenHTTPClient(t, other, doomed).get("login").want(http.StatusUnauthorized, "")

	// An old copy of the file is put back.
	other.Do("token", "remove", "kept")
	old.Signal(syscall.SIGTERM)
	harness.Check(t, os.WriteFile(file, backup, 0o600))
	old.StartAgain()
	awaitStatus(t, ownerHTTPClient(t, old.URL), "readyz", http.StatusOK)
	tokenHTTPClient(t, old, kept).get("login").want(http.StatusUnauthorized, "")
}
