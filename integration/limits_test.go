package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestSessionsThatComeAndGoLeakNothing(t *testing.T) {
	t.Parallel()
	wantNoLeak(t, 50)
}

func wantNoLeak(t *testing.T, sessions int) {
	server := harness.Start(t)
	rounds := func(n int) {
		client := server.Dial()
		defer client.Close()
		for range n {
			id := harness.Verb(t, client, "new", "-d", "--", "cat")
			viewer := harness.Open(t, client, 80, 24, "attach", id)
			viewer.Type("typed")
			viewer.Await("typed")
			harness.Verb(t, client, "close", id)
			if exit := viewer.Finish(); exit.Code != 4001 {
				t.Fatalf("the viewer ended with %+v", exit)
			}
		}
		harness.Output(t, server.SSH("-tt", "new", "--", "true"))
	}
	server.Metric("go_goroutines")
	before := server.Usage()
	rounds(sessions)
	harness.Eventually(t, func() error {
		after := server.Usage()
		if after.Goroutines > before.Goroutines || after.Descriptors > before.Descriptors ||
			after.KeeperDescriptors > before.KeeperDescriptors || after.Children > 0 {
			return fmt.Errorf("the usage was %+v and is %+v", before, after)
		}
		return nil
	})
}

func TestSessionLimitEvictsOnlyTheExited(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--max-sessions", "2")
	running := server.New()
	server.Do("await", server.New("--", "true"), "--exit")
	server.New()
	wantMatch(t, server.Try("new", "-d").Stderr, "holds 2 sessions")
	server.Info(running)
}

// underShell is serve, started by shell code that ends by executing "$@".
func underShell(server *harness.Server, wrapper ...string) *exec.Cmd {
	serve := server.Command("serve")
	cmd := exec.Command(wrapper[0], append(append(wrapper[1:], "sh"), serve.Args...)...)
	cmd.Env, cmd.Dir = serve.Env, serve.Dir
	return cmd
}

func TestRunningOutOfDescriptorsHarmsNoSession(t *testing.T) {
	t.Parallel()
	server := harness.Prepare(t)
	server.StartCommand(underShell(server, "sh", "-c", `ulimit -n 64; exec "$@"`))
	client := server.Dial()
	var ids []string
	for {
		stream := harness.Open(t, client, 0, 0, "new", "-d", "--", "cat")
		if exit := stream.Finish(); exit.Status != 0 {
			if exit.Code != 1011 || exit.Reason != "openpty_failed" || !strings.Contains(stream.Stderr, "too many open files") {
				t.Errorf("session %d was refused with %+v %q", len(ids), exit, stream.Stderr)
			}
			break
		}
		ids = append(ids, strings.TrimSpace(stream.Output.String()))
	}
	for _, id := range ids {
		harness.Verb(t, client, "send", id, "alive", "--await", "alive")
	}
	harness.Verb(t, client, append([]string{"close"}, ids[:3]...)...)
	server.New()
}

func TestRunningOutOfPTYsHarmsNoSession(t *testing.T) {
	t.Parallel()
	server := harness.Prepare(t)
	server.StartCommand(inOwnMounts(t, server, "mount -t devpts -o newinstance,max=2,ptmxmode=666 devpts /dev/pts && mount --bind /dev/pts/ptmx /dev/ptmx"))
	id := server.New("--", "cat")
	server.New("--", "cat")
	stream := harness.Open(t, server.Dial(), 80, 24, "new")
	if exit := stream.Finish(); exit.Code != 1011 || exit.Reason != "openpty_failed" {
		t.Errorf("a third session gave %+v %q", exit, stream.Stderr)
	}
	server.Do("send", id, "alive", "--await", "alive")
}

// inOwnMounts is serve in a mount namespace of its own, after setup has run there.
func inOwnMounts(t *testing.T, server *harness.Server, setup string) *exec.Cmd {
	if exec.Command("unshare", "-rm", "true").Run() != nil {
		t.Skip("this system does not allow user namespaces")
	}
	return underShell(server, "unshare", "-rm", "sh", "-c", setup+` && exec "$@"`)
}

func TestFullDiskEndsNoSessionAndDamagesNoFile(t *testing.T) {
	t.Parallel()
	server := harness.Prepare(t)
	saved := filepath.Join(server.StateDir, "sessions")
	harness.Check(t, os.Mkdir(saved, 0o700))
	server.StartCommand(inOwnMounts(t, server, "mount -t tmpfs -o size=256k tmpfs "+saved))
	id := server.New("--name", "old", "--", "cat")
	saved = fmt.Sprintf("/proc/%d/root%s", server.KeeperPID(), saved)
	before, err := os.ReadFile(filepath.Join(saved, id+".screen"))
	harness.Check(t, err)
	if err := os.WriteFile(filepath.Join(saved, "filler"), make([]byte, 1<<20), 0o600); err == nil {
		t.Fatal("the disk did not fill")
	}

	server.Do("modify", id, "--name", "renamed")
	second := server.New("--", "cat")
	server.Do("send", second, "on a full disk", "--await", "full disk")
	exited := server.New("--", "sh", "-c", "exit 6")
	server.Try("await", exited, "--exit")
	server.Signal(syscall.SIGTERM)
	wantMatch(t, server.Log(), "cannot save the session.*no space left")
	if after, err := os.ReadFile(filepath.Join(saved, id+".screen")); string(after) != string(before) {
		t.Errorf("the saved screen changed: %v", err)
	}
	server.Start()
	server.Do("send", "renamed", "alive", "--await", "alive")
	wantMatch(t, server.Do("capture", second), "on a full disk")
	if result := server.Try("await", exited, "--exit"); result.Status != 6 {
		t.Errorf("the exit on a full disk is now %+v", result)
	}
}
