package integration

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/sessions"
)

func wantStatus(t *testing.T, got harness.Result, status int, stderr string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Stderr, stderr) {
		t.Errorf("want status %d and %q; got %d, %.300q, %.300q", status, stderr, got.Status, got.Stdout, got.Stderr)
	}
}

func TestOnlyAShellThatItsTypistLeftIsRemoved(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	for name, c := range map[string]struct {
		argv  []string
		end   func(id string, viewer *harness.Stream)
		stays bool
	}{
		"a shell, left": {nil, func(_ string, viewer *harness.Stream) { viewer.Type("exit 3\r") }, false},
		"a command":     {[]string{"sh", "-c", "echo '$ '; read x; exit 3"}, func(_ string, viewer *harness.Stream) { viewer.Type("\r") }, true},
		"a shell, ended by a script": {nil, func(id string, viewer *harness.Stream) {
			viewer.Type("echo $((6*7))\r")
			viewer.Await("42")
			server.Try("run", id, "--", "exit 3")
		}, true},
		"a script's job, answered": {nil, func(id string, viewer *harness.Stream) {
			server.Do("send", id, "--enter", "sh -c 'echo $((6*7)); read x'; exit 3", "--await", "42")
			viewer.Type("\r")
		}, true},
	} {
		id := server.New(append([]string{"--"}, c.argv...)...)
		viewer := harness.Open(t, server.Dial(), 80, 24, "attach", id)
		viewer.Await("$")
		c.end(id, viewer)
		exit := viewer.Finish()
		if listed := server.Try("capture", id).Status == 0; exit.Status != 3 || listed != c.stays {
			t.Errorf("%s: status %d, listed %v", name, exit.Status, listed)
		}
	}
}

func TestAttachCreateGivesTheResultFirst(t *testing.T) {
	eachDoor(t, func(t *testing.T, server *harness.Server, door verbDoor) {
		id := server.New("--name", "job", "--", "sh", "-c", "echo the result; exit 3")
		server.Try("await", id, "--exit")
		term := server.Terminal(100, 24)
		term.Start(withTerminal(door("attach", "--create", "job")))
		term.Await(`^the result\n+\[session (far/)?job exited with status 3\. Press Enter`)
		term.Type("\x03")
		term.Await(`^status=3$`)
		if server.Info("job").ID != id {
			t.Fatal("the session was replaced by a look at it")
		}

		term = server.Terminal(100, 24)
		term.Start(withTerminal(door("attach", "--create", "job")))
		term.Await(`Press Enter`)
		term.Type("echo $((6*7))\r")
		term.Await(`^(\$ )?42$`)
		wantMatch(t, server.Do("capture", "job", "--history"), `^the result\n(?s:.*)42$`)
	})
}

func TestAShellStartsAgainWhereItWas(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	for _, verb := range [][]string{{"respawn"}, {"attach", "--create"}} {
		id := server.New("--name", verb[0])
		shell := strings.TrimSpace(server.Do("pair", id))
		server.Do("run", id, "--", "cd /usr; echo $((6*7))")
		server.Info(id)
		server.Try("run", id, "--", "exit")
		again := harness.Open(t, server.Dial(), 0, 0, append(verb, verb[0])...)
		again.Step()
		harness.Eventually(t, func() error {
			if info := server.Info(verb[0]); info.ID == id || info.Dir != "/usr" || server.Info(shell).PairedWith != info.ID {
				return fmt.Errorf("after %v: %+v", verb, info)
			}
			return nil
		})
		wantMatch(t, server.Do("capture", verb[0], "--history"), `^42$`)
	}
}

func TestAPipedSessionGetsTheEndOfItsInput(t *testing.T) {
	eachDoor(t, func(t *testing.T, _ *harness.Server, door verbDoor) {
		cmd := door("new", "--", "wc", "-c")
		cmd.Stdin = strings.NewReader("one\ntwo")
		wantMatch(t, harness.Output(t, cmd), `7\r$`)
	})
}

func TestALostLinkIsNotTheEndOfInput(t *testing.T) {
	eachDoor(t, func(t *testing.T, server *harness.Server, door verbDoor) {
		cmd := door("new", "--name", "cat", "--", "cat")
		input, err := cmd.StdinPipe()
		harness.Check(t, err)
		harness.Background(t, cmd)
		_, err = io.WriteString(input, "before\n")
		harness.Check(t, err)
		harness.Eventually(t, func() error {
			if server.Try("await", "cat", "--for", "before").Status != 0 {
				return os.ErrNotExist
			}
			return nil
		})
		harness.Check(t, cmd.Process.Kill())
		server.AwaitViewers("cat", 0)
		server.Do("send", "cat", "--enter", "after", "--await", `after\s+after`)
	})
}

func TestAGapFailsAPipe(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	server := harness.Start(t)
	cmd := server.SSH("new --no-archive --name flood -- seq 1500000")
	output, err := cmd.StdoutPipe()
	harness.Check(t, err)
	var complaint strings.Builder
	cmd.Stderr = &complaint
	harness.Check(t, cmd.Start())
	lines := bufio.NewReader(output)
	_, _ = lines.ReadByte()
	server.Do("await", "flood", "--exit", "--timeout", "0") // which it reaches once it has stopped waiting for us
	_, _ = io.Copy(io.Discard, lines)
	_ = cmd.Wait()
	wantStatus(t, harness.Result{Status: cmd.ProcessState.ExitCode(), Stderr: complaint.String()}, 125, "gap: the output from offset")
}

func TestVerbsOutlastARestart(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	gate := filepath.Join(server.Home, "gate")
	harness.Check(t, syscall.Mkfifo(gate, 0o600))
	id := server.New("--", "sh", "-c", "echo before; read x <gate; echo needle; seq 500; exit 3")
	pid := server.Info(id).PID

	type follower struct {
		*bufio.Reader
		wait func() error
	}
	follow := func(args ...string) follower {
		cmd := server.Command(args...)
		output, err := cmd.StdoutPipe()
		harness.Check(t, err)
		harness.Check(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Process.Kill() })
		return follower{bufio.NewReader(output), cmd.Wait}
	}
	logs, events := follow("logs", id, "--follow"), follow("events", "--snapshot")
	first, _ := logs.ReadString('\n')
	_, _ = events.ReadString('\n')
	// Nothing shows that an await has begun, but the protocol does.
	waiting := harness.Open(t, server.Dial(), 0, 0, "await", id, "--for", "needle")
	waiting.Step()

	server.Signal(syscall.SIGKILL)
	harness.Check(t, os.WriteFile(gate, []byte("\n"), 0o600))
	harness.Eventually(t, func() error {
		if harness.Alive(pid) {
			return os.ErrExist
		}
		return nil
	})
	server.Start()

	server.Do(waiting.Events[0].Resume...)
	rest, _ := io.ReadAll(logs)
	if got, want := first+string(rest), server.Do("logs", id); got != want || logs.wait() != nil {
		t.Errorf("logs --follow gave %d bytes of %d", len(got), len(want))
	}
	for line := ""; !strings.HasPrefix(line, `{"type":"exited"`); {
		var err error
		line, err = events.ReadString('\n')
		harness.Check(t, err)
	}
}

func TestAStoppedServerCannotOutlastATimeout(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New()
	server.Do("await", id, "--for", ".", "--timeout", "1d")
	harness.Check(t, syscall.Kill(server.PID(), syscall.SIGSTOP))
	defer func() { harness.Check(t, syscall.Kill(server.PID(), syscall.SIGCONT)) }()
	wantStatus(t, server.Try("await", id, "--exit", "--timeout", "10ms"), 124, "not answering")
	wantStatus(t, server.Try("--url", server.URL, "run", id, "--timeout", "10ms", "--", "true"), 124, "not answering")
}

func TestRequestsThatCannotBeMetSaySo(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New()
	wantStatus(t, server.Try(append([]string{"send", id}, slices.Repeat([]string{strings.Repeat("\x01", 100_000)}, 2)...)...), 125, "over 1 MiB")
	wantStatus(t, server.Try("new", "-d", "--network"), 125, "needs --sandbox")
	for _, line := range []string{"share $", "send $ x", "run $ -- true", "modify $ --name x", "kick $", "pair $", "respawn $", "close $"} {
		wantStatus(t, server.Try(strings.Fields(strings.Replace(line, "$", id[:2], 1))...), 125, "at least 4 characters")
	}
	server.Do("capture", id[:2])
	if list := server.List(); len(list) != 1 || list[0].State != sessions.Running {
		t.Errorf("the sessions are %+v", list)
	}
}
