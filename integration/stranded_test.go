package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/sessions"
)

func wantRunning(t *testing.T, server *harness.Server, ids ...string) {
	t.Helper()
	infos := server.List()
	for _, id := range ids {
		if !slices.ContainsFunc(infos, func(i sessions.Info) bool { return i.ID == id && i.State == sessions.Running && harness.Alive(i.PID) }) {
			t.Fatalf("session %s, one of %d, is not running", id, len(ids))
		}
	}
}

func awaitFile(t *testing.T, path string) {
	t.Helper()
	harness.Eventually(t, func() error {
		_, err := os.Stat(path)
		return err
	})
}

func TestEverySessionAdmittedCanBeHandedOver(t *testing.T) {
	t.Parallel()
	server := harness.Prepare(t)
	start := func() { server.StartCommand(underShell(server, "sh", "-c", `ulimit -n 256; exec "$@"`)) }
	start()
	client := server.Dial()
	var ids []string
	for {
		stream := harness.Open(t, client, 0, 0, "new", "-d", "--", "cat")
		if stream.Finish().Status != 0 {
			break
		}
		ids = append(ids, strings.TrimSpace(stream.Output.String()))
	}
	if len(ids) < 90 {
		t.Errorf("only %d sessions were admitted", len(ids))
	}
	// The server is told to stop while it is still replacing the keeper.
	harness.Check(t, syscall.Kill(server.KeeperPID(), syscall.SIGKILL))
	server.Signal(syscall.SIGTERM)
	start()
	wantRunning(t, server, ids...)

	client = server.Dial()
	for _, id := range ids {
		harness.Verb(t, client, "send", id, "--key", "C-d")
	}
	for _, id := range ids {
		harness.Open(t, client, 0, 0, "await", id, "--exit").Finish()
	}
	if i := slices.IndexFunc(server.List(), func(i sessions.Info) bool { return i.State != sessions.Exited }); i >= 0 {
		t.Errorf("the exit of session %d was missed", i)
	}
}

func TestDeletedSocketsAreMadeAgain(t *testing.T) {
	for _, victim := range []string{"keeper.sock", "server.sock", ""} {
		t.Run("while serving, "+victim, func(t *testing.T) {
			t.Parallel()
			server := harness.Start(t)
			id := server.New("--", "cat")
			harness.Eventually(t, func() error { return os.RemoveAll(filepath.Join(server.StateDir, victim)) })
			for _, name := range []string{"server.sock", "sessions/" + id + ".screen"} {
				awaitFile(t, filepath.Join(server.StateDir, name))
			}
			wantMatch(t, server.Try("serve").Stderr, "another server is running")
			server.Do("send", id, "before", "--await", "before")
			server.Signal(syscall.SIGKILL)
			server.Start()
			server.Do("send", id, "after", "--await", "after")
		})
	}
	t.Run("with no server", func(t *testing.T) {
		t.Parallel()
		server := harness.Start(t)
		id := server.New("--", "cat")
		server.Signal(syscall.SIGTERM)
		harness.Eventually(t, func() error { return os.RemoveAll(server.StateDir) })
		server.Start()
		server.Do("send", id, "after", "--await", "after")
	})
}

func TestNewWithAStoppedOrDyingKeeper(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	keeper := server.KeeperPID()
	harness.Check(t, syscall.Kill(keeper, syscall.SIGSTOP))
	result := server.Try("new", "-d", "--", "nohup", "touch", "ran")
	harness.Check(t, syscall.Kill(keeper, syscall.SIGCONT))
	wantMatch(t, result.Stderr, fmt.Sprintf(`the keeper \(process %d\) has not answered`, keeper))
	server.Do("await", server.New("--", "true"), "--exit")

	client := server.Dial()
	for range 5 {
		keeper = server.KeeperPID()
		harness.Check(t, syscall.Kill(keeper, syscall.SIGSTOP))
		pending := harness.Open(t, client, 0, 0, "new", "-d", "--", "cat")
		harness.Check(t, syscall.Kill(keeper, syscall.SIGKILL))
		if exit := pending.Finish(); exit.Status != 0 {
			t.Fatalf("new gave %+v: %s", exit, pending.Stderr)
		}
		wantRunning(t, server, strings.TrimSpace(pending.Output.String()))
	}
	if _, err := os.Stat(filepath.Join(server.Home, "ran")); err == nil {
		t.Error("the program that was refused ran")
	}
}

func TestFailedNewEvictsNothing(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--max-sessions", "1")
	exited := server.New("--", "true")
	server.Do("await", exited, "--exit")
	wantMatch(t, server.Try("new", "-d", "--", "no-such-program").Stderr, "no-such-program")
	server.Info(exited)
	if id, infos := server.New(), server.List(); len(infos) != 1 || infos[0].ID != id {
		t.Errorf("the sessions are %+v", infos)
	}
}

func TestClosingAnExitedSessionEndsWhatItLeft(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	leave := func(name string) (id string, pid int) {
		id = server.New("--", "sh", "-c", `trap '' HUP; sleep 1000 & echo $! >$0`, name)
		server.Do("await", id, "--exit")
		return id, readPID(t, server, name)
	}
	id, closed := leave("closed")
	_, spared := leave("spared")
	server.Signal(syscall.SIGTERM)
	server.Start()
	server.Do("close", id)
	if harness.Alive(closed) || !harness.Alive(spared) {
		t.Errorf("close left %d, or ended %d", closed, spared)
	}
}

func TestProgramReopensItsTerminalWhileNoServerIsUp(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", "exec </dev/null >/dev/null 2>&1; echo >closed; "+waitForGo+"; sleep 0.2; seq 100000 >/dev/tty; echo >written")
	readHomeFile(t, server, "closed")
	server.Signal(syscall.SIGTERM)
	writeHomeFile(t, server, "go", "")
	readHomeFile(t, server, "written")
	server.Start()
	server.Await(id, "^100000$")
}

func TestExitWhileNoServerIsUpHasItsTime(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", waitForGo)
	pid := server.Info(id).PID
	server.Signal(syscall.SIGTERM)
	writeHomeFile(t, server, "go", "")
	harness.Eventually(t, func() error {
		if syscall.Kill(pid, 0) == nil {
			return fmt.Errorf("process %d has not been reaped", pid)
		}
		return nil
	})
	started := time.Now()
	server.Start()
	server.Do("await", id, "--exit")
	if info := server.Info(id); !info.ExitedAt.After(info.CreatedAt) || info.ExitedAt.After(started.Add(time.Since(started)/2)) {
		t.Errorf("it exited at %v, and the server started at %v", info.ExitedAt, started)
	}
}

func TestProcessLimitRefusesNew(t *testing.T) {
	t.Parallel()
	server := harness.Prepare(t)
	// A user namespace has a count of its own, but root has no limit in any.
	wrapper := []string{"unshare", "-c", "bash", "-c", `ulimit -u 160; exec "$@"`}
	if os.Geteuid() == 0 {
		root := filepath.Dir(server.Home)
		server.Binary = filepath.Join(root, "panemux")
		harness.Output(t, exec.Command("cp", harness.Binary, server.Binary))
		harness.Output(t, exec.Command("chown", "-R", "65534:65534", root))
		t.Cleanup(func() { harness.Output(t, exec.Command("chown", "-R", "0:0", root)) })
		wrapper = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, wrapper...)
	}
	if exec.Command(wrapper[0], append(wrapper[1:], "sh", "true")...).Run() != nil {
		t.Skip("this system does not allow user namespaces")
	}
	server.StartCommand(underShell(server, wrapper...))
	client, keeper := server.Dial(), server.KeeperPID()
	var ids []string
	for {
		stream := harness.Open(t, client, 0, 0, "new", "-d", "--", "/bin/cat")
		if stream.Finish().Status != 0 {
			wantMatch(t, stream.Stderr, `ulimit -u`)
			break
		}
		ids = append(ids, strings.TrimSpace(stream.Output.String()))
	}
	// Work that blocks in many system calls at once, with no thread to be had.
	var streams []*harness.Stream
	for _, id := range ids[:min(len(ids), 100)] {
		streams = append(streams, harness.Open(t, client, 0, 0, "modify", id, "--name", "n"+id), harness.Open(t, client, 0, 0, "token", "add", "t"+id, "--role", "watcher"))
	}
	for _, stream := range streams {
		if exit := stream.Finish(); exit.Status != 0 {
			t.Fatalf("%+v: %s", exit, stream.Stderr)
		}
	}
	harness.Verb(t, client, "close", ids[0])
	if !harness.Alive(keeper) {
		t.Error("the keeper died")
	}
}

func TestAgentIsForwardedUnderALongStateDirectory(t *testing.T) {
	t.Parallel()
	server := harness.Prepare(t)
	long := server.StateDir + strings.Repeat("x", 90)
	harness.Check(t, os.Rename(server.StateDir, long))
	server.StateDir = long
	server.Env = append(server.Env, "PANEMUX_STATE_DIR="+long, "TMPDIR="+harness.TempDir(t))
	server.Start()
	ssh := server.SSH("-A", "new", "--", "ssh-add", "-l")
	cmd := exec.Command(harness.Need(t, "ssh-agent"), ssh.Args...)
	cmd.Env = ssh.Env
	wantMatch(t, harness.Run(t, cmd).Stdout, "has no identities")
}
