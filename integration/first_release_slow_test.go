//go:build slow

package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

const firstRelease = "eaa30f3"

func buildFirstRelease(t *testing.T) (binary string) {
	t.Helper()
	if exec.Command("git", "cat-file", "-e", firstRelease).Run() != nil {
		t.Skip("this copy of the source lacks the first release's commit")
	}
	dir := harness.TempDir(t)
	harness.Output(t, exec.Command("sh", "-c", `git -C .. archive "$1" | tar -x -C "$0"`, dir, firstRelease))
	binary = filepath.Join(dir, "panemux")
	if output, err := exec.Command("go", "-C", dir, "build", "-o", binary, "./cmd/panemux").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return binary
}

func TestFirstReleaseKeeperIsTakenOver(t *testing.T) {
	released := buildFirstRelease(t)
	server := harness.Prepare(t)
	server.Binary = released
	server.Start()
	old, keeper := server.New("--", "sh", "-c", "seq 100; exec cat"), server.KeeperPID()
	server.Await(old, "^100$")
	server.Do("token", "add", "ci")
	server.Signal(syscall.SIGTERM)

	server.Binary = harness.Binary
	server.Start()
	wantMatch(t, server.Do("capture", old, "--history"), `\A1\n2\n`)
	server.Do("token", "remove", "ci")
	later := server.New("--", "cat")
	if result := server.Try("await", server.New("--", "sh", "-c", "exit 3"), "--exit"); result.Status != 3 || server.KeeperPID() != keeper {
		t.Errorf("under keeper %d, once %d, a program gave %+v", server.KeeperPID(), keeper, result)
	}

	// That keeper cannot make its socket again, so even a server that is stopping must replace it.
	harness.Check(t, os.Remove(filepath.Join(server.StateDir, "keeper.sock")))
	server.Signal(syscall.SIGTERM)
	awaitDeath(t, keeper)
	server.Start()
	for _, id := range []string{old, later} {
		server.Do("send", id, "alive", "--await", "alive")
	}
}
