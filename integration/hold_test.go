package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

// A ciJob is a runner's home, environment and log, for one `panemux hold`.
type ciJob struct {
	*exec.Cmd
	t         *testing.T
	home, tmp string
}

func newCIJob(t *testing.T, hubURL, token string, args ...string) *ciJob {
	t.Helper()
	runner := harness.Prepare(t)
	j := &ciJob{Cmd: runner.Command(append([]string{"hold", "--join", hubURL}, args...)...), t: t, home: runner.Home, tmp: harness.TempDir(t)}
	j.Env = append(j.Env, "PANEMUX_JOIN_TOKEN="+token, "TMPDIR="+j.tmp, "SHELL="+harness.Need(t, "bash"))
	harness.Check(t, os.WriteFile(filepath.Join(j.home, ".bashrc"), []byte("PS1='$ ' HISTFILE=\n"), 0o600))
	return j
}

func (j *ciJob) start() {
	j.t.Helper()
	log, err := os.Create(filepath.Join(j.home, "log"))
	harness.Check(j.t, err)
	defer log.Close()
	if j.Stderr = log; j.Stdout == nil {
		j.Stdout = log
	}
	harness.Check(j.t, j.Start())
	j.t.Cleanup(func() {
		_ = j.Process.Signal(syscall.SIGTERM)
		_ = j.Wait()
	})
}

// await returns the last group of pattern's match in the log.
func (j *ciJob) await(pattern string) (group string) {
	j.t.Helper()
	harness.Eventually(j.t, func() error {
		log, _ := os.ReadFile(filepath.Join(j.home, "log"))
		match := regexp.MustCompile("(?m)" + pattern).FindSubmatch(log)
		if match == nil {
			return fmt.Errorf("no %q in the log:\n%s", pattern, log)
		}
		group = string(match[len(match)-1])
		return nil
	})
	return group
}

func (j *ciJob) wantExit(status int) {
	j.t.Helper()
	defer time.AfterFunc(harness.Patience, func() { _ = j.Process.Kill() }).Stop()
	if _ = j.Wait(); j.ProcessState.ExitCode() != status {
		j.t.Errorf("hold ended with %v, not status %d:\n%s", j.ProcessState, status, j.await(`(?s).*`))
	}
	j.wantNothingLeft()
}

func (j *ciJob) wantNothingLeft() {
	j.t.Helper()
	if files, _ := os.ReadDir(j.tmp); len(files) > 0 {
		j.t.Errorf("hold has left %v", files)
	}
	paths, _ := filepath.Glob("/proc/*/environ")
	for _, path := range paths {
		if env, _ := os.ReadFile(path); strings.Contains(string(env), "TMPDIR="+j.tmp+"\x00") {
			command, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline"))
			j.t.Errorf("hold has left the process %q", command)
		}
	}
}

func TestHoldRunsAStepAsTheJobWould(t *testing.T) {
	t.Parallel()
	hub := harness.Start(t)
	token := hub.HostToken("ci", "--many")
	job := newCIJob(t, hub.URL, token, "--", "bash", "-c", `pwd; cat; echo "$MAKEFLAGS,$SSH_AUTH_SOCK,$TERM,$LC_ALL,$GIT_PAGER,$PANEMUX_TOKEN" >&2
		printenv ODD-NAME; env | grep -c 'JOIN_TOKEN=\|COPY='; cat token; printf 'own\r\n'; trap '' HUP; sleep 1000 & seq 200000`)
	job.Env = append(job.Env, "MAKEFLAGS=-j2", "SSH_AUTH_SOCK=/agent", "TERM=dumb", "LC_ALL=C", "ODD-NAME=odd", "COPY=x"+token, "PANEMUX_TOKEN=short", "PANEMUX_SANDBOX=true")
	job.Stdin = strings.NewReader("piped\n")
	harness.Check(t, os.MkdirAll(filepath.Join(job.home, ".config/panemux"), 0o700))
	harness.Check(t, os.WriteFile(filepath.Join(job.home, ".config/panemux/config.toml"), []byte("not TOML"), 0o600))
	job.Dir = harness.TempDir(t)
	harness.Check(t, os.WriteFile(filepath.Join(job.Dir, "token"), []byte(token+"\n"), 0o600))

	result := harness.Run(t, job.Cmd)
	if want := job.Dir + "\npiped\n-j2,/agent,dumb,C,cat,short\nodd\n0\n***\nown\r\n" + numberedLines(1, 200000, "\n"); result.Stdout != want || result.Status != 0 {
		t.Errorf("hold gave status %d, %q, and %d bytes for %d: %.200q", result.Status, result.Stderr, len(result.Stdout), len(want), result.Stdout)
	}
	job.wantNothingLeft()
	harness.Eventually(t, func() error {
		if hosts := hub.Hosts(); len(hosts) > 0 {
			return fmt.Errorf("the hub still has %+v", hosts)
		}
		return nil
	})
}

func TestHoldOpensAShellOnlyAfterAFailure(t *testing.T) {
	t.Parallel()
	posts := make(chan []byte, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- body
	}))
	defer hook.Close()
	hub := harness.Start(t, "--webhook", hook.URL)
	token := hub.HostToken("ci", "--many")

	passing := newCIJob(t, hub.URL, token, "--", "bash", "-c", `printf 'live\a\n'; read -r; echo the end`)
	input, err := passing.StdinPipe()
	harness.Check(t, err)
	passing.start()
	step := passing.await(`attach (ci-\w+/step)$`)
	hub.Await(step, "live")
	if mark := hub.Info("step").Attention; mark != nil {
		t.Errorf("the step has the mark %+v", mark)
	}
	term := hub.Terminal(100, 12)
	term.Start(hub.SSH("-t", "attach", step))
	term.Await(`^live`)
	input.Close()
	term.Await(`(?s)the end.*status=0`)
	passing.wantExit(0)

	failing := newCIJob(t, hub.URL, token, "--", "sh", "-c", "echo broken; exit 3")
	failing.Env = append(failing.Env, "PATH=/job:"+os.Getenv("PATH"), "TERM=dumb")
	failing.start()
	shell := failing.await(`^broken\n(?s:.*)failed with status 3.* 30m:\n.*ssh -t -p ` + strconv.Itoa(hub.SSHPort) + ` 127.0.0.1 attach (\S+)\n.* ` + hub.URL + `s/ci-\w+/shell$`)
	var post struct{ Text string }
	harness.Check(t, json.Unmarshal(<-posts, &post))
	wantMatch(t, post.Text, `(?s)^`+shell+` says.*exit 3.* has failed with status 3`)
	wantMatch(t, hub.Do("logs", "step"), `^broken`)
	term = hub.Terminal(100, 12)
	term.Start(hub.SSH("-t", "attach", shell))
	term.Await(`^\$`)
	term.Enter(`echo "$PWD,${PATH%%:*},$TERM,$PANEMUX_JOIN_TOKEN,$PAGER,"; exit 9`)
	term.Await(`(?s)^` + failing.home + `,/job,xterm-256color,,,.*status=9`)
	failing.wantExit(3)
	if len(posts) > 0 {
		t.Errorf("the webhook also got %s", <-posts)
	}
}

func TestHoldEnds(t *testing.T) {
	t.Parallel()
	shared := harness.Start(t)
	run := func(name string, test func(t *testing.T, hub *harness.Server, job func(args ...string) *ciJob)) {
		t.Run(name, func(t *testing.T) {
			hub := shared.For(t)
			token := hub.HostToken(name, "--many")
			test(t, hub, func(args ...string) *ciJob { return newCIJob(t, hub.URL, token, args...) })
		})
	}
	run("deserted", func(_ *testing.T, _ *harness.Server, job func(...string) *ciJob) {
		j := job("--always", "--wait", "100ms", "--", "true")
		j.start()
		j.wantExit(0)
		j.await(`(?s)has succeeded.*the hold is over: nobody has been attached for 100ms`)
	})
	run("revoked", func(_ *testing.T, hub *harness.Server, job func(...string) *ciJob) {
		j := job("--", "no-such-program")
		j.start()
		j.await(`(?s)no-such-program.*not found.*/shell$`)
		hub.Do("token", "remove", "revoked")
		j.wantExit(127)
	})
	run("signal-in-step", func(t *testing.T, _ *harness.Server, job func(...string) *ciJob) {
		j := job("--", "bash", "-c", `trap 'echo tidied; exit 7' TERM; (trap '' HUP TERM; echo ready; exec sleep 1000) & wait`)
		j.start()
		j.await(`^ready`)
		harness.Check(t, j.Process.Signal(syscall.SIGTERM))
		j.await(`^tidied`)
		_ = j.Process.Signal(syscall.SIGTERM) // It may have gone.
		j.wantExit(7)
	})
	run("signal-in-shell", func(t *testing.T, hub *harness.Server, job func(...string) *ciJob) {
		j := job("--", "false")
		j.start()
		shell := j.await(`attach (\S+/shell)$`)
		hub.Do("capture", shell) // after which the hub lists it
		hub.New("--like", shell, "--", "sleep", "1000")
		harness.Check(t, j.Process.Signal(syscall.SIGTERM))
		j.wantExit(1)
	})
	run("unread-log", func(t *testing.T, _ *harness.Server, job func(...string) *ciJob) {
		j := job("--wait=0", "--", "sh", "-c", "seq 1000; exit 5")
		reader, writer, err := os.Pipe()
		harness.Check(t, err)
		defer writer.Close()
		reader.Close()
		j.Stdout = writer
		j.start()
		j.wantExit(5)
		j.await(`the log lacks .*broken pipe`)
	})
}

func TestHoldWithNoHubIsJustTheStep(t *testing.T) {
	t.Parallel()
	hub := harness.Start(t)
	gone := hub.HostToken("gone")
	hub.Do("token", "remove", "gone")
	rude, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	defer rude.Close()
	go func() {
		for conn, err := rude.Accept(); err == nil; conn, err = rude.Accept() {
			conn.Close()
		}
	}()
	for _, c := range []struct{ url, token, want string }{
		{"http://" + rude.Addr().String(), gone, "cannot reach"},
		{hub.URL, gone, "the hub refused the token"},
		{hub.URL, "", "--join needs a host's token"},
		{"", "", "no hub is given"},
	} {
		job := newCIJob(t, c.url, c.token, "--", "sh", "-c", "echo ran; exit 4")
		result := harness.Run(t, job.Cmd)
		if result.Status != 4 || result.Stdout != "ran\n" || !strings.Contains(result.Stderr, "no shell is held: "+c.want) {
			t.Errorf("wanted %q, and got %+v", c.want, result)
		}
		job.wantNothingLeft()
	}
}
