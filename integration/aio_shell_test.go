package integration

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/panemux/panemux/integration/internal/harness"
)

const aioExec = "POST /v1/shell/exec"

func TestAIOExec(t *testing.T) {
	t.Parallel()
	c := startAIO(t)
	odd := filepath.Join(c.server.Home, `it's a \dir`)
	harness.Check(t, os.Mkdir(odd, 0o700))
	harness.Check(t, os.Symlink(odd, filepath.Join(c.server.Home, "link")))

	id := c.call(aioExec, "command", "kept=é; echo one; echo two >&2; (exit 3)", "timeout", nil).
		want("success", true, "data.status", "completed", "data.output", "one\ntwo\n", "data.exit_code", 3).text("data.session_id")
	c.call(aioExec, "id", id, "command", "echo $kept; pwd", "exec_dir", odd).want("data.output", "é\n"+odd+"\n")
	c.call(aioExec, "id", id, "command", "pwd", "exec_dir", "/no/such").want("data.output", odd+"\n")
	c.call(aioExec, "id", id, "command", "pwd", "exec_dir", "/no/such", "strict", true).want("success", false)
	c.call(aioExec, "command", "basename $PWD", "exec_dir", "link", "preserve_symlinks", true).want("data.output", "link\n")
	c.call("POST /v1/shell/view", "id", id).want("data.status", "completed", "data.command", "pwd", "data.exit_code", 0, "data.console.0.output", "one\ntwo\n")
	if kept := c.server.Do("run", id, "--", "echo $kept"); kept != "é\n" {
		t.Errorf("through another door, the variable is %q", kept)
	}

	long := c.call(aioExec, "id", id, "command", "seq 100000")
	if output := long.text("data.output"); utf8.RuneCountInString(output) > 30000 || !strings.HasSuffix(output, "\n100000\n") || long.at("hint") == nil {
		t.Errorf("truncated to %d bytes, with hint %v", len(output), long.at("hint"))
	}
	if output := c.call(aioExec, "id", id, "command", "seq 100000", "truncate", false).text("data.output"); strings.Count(output, "\n") != 100000 {
		t.Errorf("untruncated, %d lines", strings.Count(output, "\n"))
	}

	// A client's own id may be how one of ours begins.
	c.call(aioExec, "id", id[:2], "command", `echo "<$kept>"; exit 7`).want("data.session_id", id[:2], "data.exit_code", 7)
	c.call(aioExec, "id", id[:2], "command", `echo "<$kept>"`).want("data.output", "<>\n")
}

func TestAIOLongCommands(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "dash"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			s := harness.Prepare(t)
			harness.Check(t, os.WriteFile(filepath.Join(s.Home, ".zshrc"), nil, 0o600))
			harness.Check(t, os.MkdirAll(filepath.Join(s.Home, ".local/share/fish/generated_completions"), 0o700)) // or fish makes them
			s.Start("--shell=" + harness.Need(t, shell))
			c := aioClient{ownerHTTPClient(t, s.URL), s}
			on := func(route string, pairs ...any) aioJSON {
				t.Helper()
				return c.call("POST /v1/shell/"+route, append(pairs, "id", "job")...)
			}

			on("exec", "command", "head -n1 | tr a-z A-Z", "async_mode", true).want("data.status", "running", "data.output", nil)
			on("exec", "command", "true").want("success", false)
			on("wait", "seconds", 0).want("data.status", "running")
			c.call("GET /v1/shell/sessions").want("data.sessions.job.current_command", "head -n1 | tr a-z A-Z")
			on("write", "input", "answer", "press_enter", true)
			on("wait").want("data.status", "completed")
			on("view").want("data.exit_code", 0, "data.console.0.output", "answer\nANSWER\n")

			on("exec", "command", "sleep 600", "timeout", 0.05).want("data.status", "running", "data.exit_code", nil)
			on("kill").want("data.status", "terminated", "data.exit_code", nil)
			on("view").want("data.status", "terminated")
			on("exec", "command", "sleep 600", "no_change_timeout", 0.05).want("data.status", "no_change_timeout")
			on("write", "input", "\x03", "press_enter", false)
			on("wait").want("data.status", "completed")

			pid := s.Info("job").PID
			on("exec", "command", `sh -c 'trap "" INT; sleep 600'`, "hard_timeout", 0.3).want("data.status", "hard_timeout", "data.exit_code", nil)
			on("exec", "command", "echo alive").want("data.output", "alive\n")
			if now := s.Info("job").PID; now != pid {
				t.Errorf("the shell was %d and is %d", pid, now)
			}
		})
	}
}

func TestAIOHardTimeoutClosesAShellThatWillNotStop(t *testing.T) {
	t.Parallel()
	c := startAIO(t)
	c.call(aioExec, "id", "job", "command", `trap "" INT`)
	c.call(aioExec, "id", "job", "command", `while :; do sleep 600; done`, "hard_timeout", 0.01).want("data.status", "hard_timeout")
	c.call(aioExec, "id", "job", "command", "echo anew").want("data.output", "anew\n")
}

func TestAIOExecStreamsEvents(t *testing.T) {
	t.Parallel()
	c := startAIO(t)
	resp := c.open("POST", "v1/shell/exec", strings.NewReader(`{"id":"job","command":"echo first; read; echo second"}`), "Accept: text/event-stream")
	defer resp.Body.Close()
	lines := bufio.NewScanner(resp.Body)
	awaitLine := func(text string) {
		t.Helper()
		for !strings.Contains(lines.Text(), text) {
			if !lines.Scan() {
				t.Fatalf("the stream ended without %s: %v", text, lines.Err())
			}
		}
	}
	awaitLine(`data: {"output":"first`)
	c.call("POST /v1/shell/write", "id", "job", "input", "", "press_enter", true)
	awaitLine("event: result")
	awaitLine(`"exit_code":0`)
	c.post("v1/shell/view", `{"id":"job"}`, "Accept: text/event-stream").want(200, "event: result\ndata: {")
}

func TestAIOSessions(t *testing.T) {
	t.Parallel()
	c := startAIO(t, "--max-sessions=4")
	s := c.server
	other := s.New("--name=other")
	for range 2 {
		c.call("POST /v1/shell/sessions/create", "id", "mine", "exec_dir", "/usr").want("data.session_id", "mine", "data.working_dir", "/usr")
	}
	c.call("POST /v1/shell/sessions/update", "id", "mine", "no_change_timeout", 0.05).want("success", true)
	c.call(aioExec, "id", "mine", "command", "sleep 600").want("data.status", "no_change_timeout")
	c.call("POST /v1/shell/sessions/create").want("data.working_dir", s.Home)
	_, fromURL, _ := strings.Cut(c.call("GET /v1/shell/terminal-url").text("data"), s.URL+"terminal?session_id=")
	c.call("POST /v1/shell/sessions/create").want("success", false)
	c.call("GET /v1/shell/sessions/stats").want("data.total_sessions", 4, "data.max_sessions", 4, "data.usage_ratio", 1)
	c.call("GET /v1/sandbox").want("home_dir", s.Home)

	s.Signal(syscall.SIGTERM)
	s.Start()
	c.base = s.URL
	c.call("GET /v1/shell/sessions").want("data.sessions.mine.current_command", "sleep", "data.sessions."+other+".status", "completed")
	c.call("POST /v1/shell/kill", "id", "mine")
	c.call(aioExec, "id", "mine", "command", "pwd").want("data.output", "/usr\n")

	c.call("DELETE /v1/shell/sessions/"+fromURL).want("success", true)
	c.do("DELETE", "v1/shell/sessions/"+fromURL, nil).want(404, "no such session")
	c.do("DELETE", "v1/shell/sessions/"+other[:3], nil).want(404, "no such session")
	c.call("DELETE /v1/shell/sessions").want("data.closed", 3)
	if left := s.List(); len(left) > 0 {
		t.Errorf("left: %+v", left)
	}
}

func TestAIOInvalidBodies(t *testing.T) {
	t.Parallel()
	c := startAIO(t)
	for body, location := range map[string]string{
		``:                                "[body]",
		`{"command":`:                     "[body]",
		`["ls"]`:                          "[body]",
		"{\"command\":\"\xff\"}":          "[body]",
		`{}`:                              "[body command]",
		`{"command":null}`:                "[body command]",
		`{"command":5}`:                   "[body command]",
		`{"command":"ls","id":5}`:         "[body id]",
		`{"command":"ls","timeout":-1}`:   "[body timeout]",
		`{"command":"ls","timeout":"1m"}`: "[body timeout]",
	} {
		c.send(aioExec, 422, strings.NewReader(body)).want("detail.0.loc", location)
	}
	c.post("v1/shell/exec", strings.Repeat(" ", 16<<20+1)).want(413, "16 MiB")
	if made := c.server.List(); len(made) > 0 {
		t.Errorf("invalid requests made %+v", made)
	}
}
