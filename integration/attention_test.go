package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/mux"
	"github.com/panemux/panemux/sessions"
)

// standingOf is a session's status, and then any mark's reason and message.
func standingOf(info sessions.Info) string {
	if info.Attention == nil {
		return info.Status
	}
	return strings.TrimSpace(info.Status + " " + info.Attention.Reason + " " + info.Attention.Message)
}

func awaitStanding(t *testing.T, server *harness.Server, id, want string) {
	t.Helper()
	harness.Eventually(t, func() error {
		if got := standingOf(server.Info(id)); !regexp.MustCompile("^" + want + "$").MatchString(got) {
			return fmt.Errorf("it is %q, not %q, at\n%s", got, want, server.Do("capture", id))
		}
		return nil
	})
}

func wantStanding(t *testing.T, server *harness.Server, id, want string) {
	t.Helper()
	if got := standingOf(server.Info(id)); got != want {
		t.Errorf("it is %q, not %q", got, want)
	}
}

func TestStatusOfRealPrograms(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	cases := [][3]string{ // a command, the program that then has the terminal, and the standing
		{"true", "bash", "idle"},
		{"sleep 1000", "sleep", "working"},
		{"tail -f /etc/passwd", "tail", "working"},
		{"vim -u NONE -n", "vim", "idle"},
		{"less /etc/passwd", "less", "idle"},
		{"cat", "cat", "idle"},
		{"read -p 'Name: ' x", "bash", "waiting waiting Name:"},
		{"read -e -p 'File: ' x", "bash", "waiting waiting File:"},
		{"read -s -p 'Secret word ' x", "bash", "waiting waiting Secret word"},
		{"read -n1 -p 'Go on? [y/N] ' x", "bash", `waiting waiting Go on\? \[y/N\]`},
		{"touch f; rm -i f", "rm", `waiting waiting rm: remove .*\?`},
		{"sleep 7; (exit 3)", "bash", `idle finished sleep 7; \(exit 3\) \(status 3\)`},
		{"sleep 7; (exit 4)\rtrue", "bash", `idle finished sleep 7; \(exit 4\) \(status 4\)`},
		{"bash --norc\rsleep 7", "bash", "idle finished sleep"},
		{`printf '\a'`, "bash", "idle bell"},
		{`printf '\033]777;notify;Build;done\a'`, "bash", "idle notification Build: done"},
		{server.Binary + " notify all done", "bash", "idle notification all done"},
		{"exit 4", "", `exited exited bash \(status 4\)`},
	}
	ids := make([]string, len(cases))
	for i, c := range cases {
		ids[i] = server.New()
		server.Await(ids[i], `^\$ $`)
		server.Do("send", ids[i], c[0], "--key", "Enter")
	}
	for i, c := range cases {
		harness.Eventually(t, func() error {
			if got := server.Info(ids[i]).Foreground; got != c[1] {
				return fmt.Errorf("%s: %q is in front", c[0], got)
			}
			return nil
		})
		awaitStanding(t, server, ids[i], c[2])
	}
	for i, c := range cases { // Seconds have passed since the first were seen.
		awaitStanding(t, server, ids[i], c[2])
	}
	if marked := strings.Count(server.Do("list", "--attention"), "\n"); marked != 1+12 {
		t.Errorf("list --attention has %d lines", marked)
	}
}

func TestAMarkLastsUntilAnOwnerLooks(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "bash", "-c", "read -p 'First? ' x; read -p 'Second? ' x; read -t 1000 -p 'Third? ' x")
	server.Do("await", id, "--status", "waiting")
	harness.Eventually(t, func() error { _, err := os.Stat(filepath.Join(server.StateDir, "attention.json")); return err })
	server.Signal(syscall.SIGKILL)
	server.Start()
	server.Do("await", id, "--status", "waiting")

	watcher, err := mux.Dial(t.Context(), server.URL, strings.TrimSpace(server.Do("token", "add", "wall", "--role=watcher")))
	harness.Check(t, err)
	defer watcher.Close()
	harness.Open(t, watcher, 80, 24, "attach", id).Await("First?")
	tab := harness.Open(t, server.Dial(), 120, 40, "attach", id, "--background")
	tab.Await("First?")
	tab.Type("\x1b[O") // as a terminal says that it has lost the focus
	tab.Await("^[[O")  // which is output, so the session counts as working for a moment
	awaitStanding(t, server, id, `waiting waiting First\?`)

	harness.Check(t, tab.Send(mux.Frame{Type: mux.FrameEvent, Payload: []byte(`{"type":"looking","looking":true}`)}))
	awaitStanding(t, server, id, "waiting")
	tab.Type("\r")
	tab.Await("Second?")
	server.Do("await", id, "--status", "waiting")
	wantStanding(t, server, id, "waiting")
	server.Signal(syscall.SIGTERM)
	server.Start()
	wantStanding(t, server, id, "waiting") // before the screen has been looked at, too
	server.Do("await", id, "--status", "waiting")
	wantStanding(t, server, id, "waiting")

	server.Do("send", id, "--key", "Enter")
	awaitStanding(t, server, id, `waiting waiting Third\?`)
	server.Do("modify", id, "--seen")
	wantStanding(t, server, id, "waiting")
	server.Do("send", id, "--key", "Enter")
	wantStatus(t, server.Try("await", id, "--status", "waiting,idle"), 125, "exited")
}

func TestACommandThatOutlastsTheServerIsMarkedWithItsStatus(t *testing.T) {
	t.Parallel()
	const command = "until [ -e go ]; do sleep 0.1; done; false"
	server := harness.Start(t)
	id := server.New()
	server.Await(id, `^\$`)
	server.Do("send", id, command, "--enter")
	harness.Eventually(t, func() error {
		if marks, _ := os.ReadFile(filepath.Join(server.StateDir, "attention.json")); !strings.Contains(string(marks), `"long"`) {
			return fmt.Errorf("the command does not count as long yet: %s", marks)
		}
		return nil
	})
	server.Restart(syscall.SIGTERM) // The next has only its snapshot to go by.
	server.Do("await", id, "--status", "working")
	server.Signal(syscall.SIGKILL)
	writeHomeFile(t, server, "go", "")
	server.Start()
	awaitStanding(t, server, id, "idle finished "+regexp.QuoteMeta(command+" (status 1)"))
}

func TestAQuestionThatGoesAwayTakesItsMark(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", "trap 'echo; echo never mind; exec sleep 1000' USR1; printf 'Sure? '; read x")
	awaitStanding(t, server, id, `waiting waiting Sure\?`)
	harness.Check(t, syscall.Kill(server.Info(id).PID, syscall.SIGUSR1))
	awaitStanding(t, server, id, "working")
}

func TestAProgramStatesItsStatus(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "cat")
	server.Do("notify", "--id", id, "--status", "working")
	wantStanding(t, server, id, "working")
	server.Do("notify", "--id", id, "--status", "waiting", "Approve\x1b[2J?")
	wantStanding(t, server, id, "waiting waiting Approve [2J?")
	server.Do("notify", "--id", id, "--status", "idle", "All done")
	wantStanding(t, server, id, "idle finished All done")
	server.Do("notify", "--id", id, "--status", "waiting")
	server.Do("send", id, "--enter", "yes")
	awaitStanding(t, server, id, "idle")
	wantStatus(t, server.Try("notify", "--id", id, "--status", "asleep"), 125, "working, waiting or idle")
	wantStatus(t, server.Try("notify", "hello"), 125, "runs inside one")

	if sandboxed := server.Try("new", "-d", "--sandbox", "--", "sh", "-c", "setsid panemux notify --status waiting from inside; sleep 1000"); sandboxed.Status == 0 {
		awaitStanding(t, server, strings.TrimSpace(sandboxed.Stdout), "waiting waiting from inside")
	}
}

func TestAShellFindsNotifyThoughItsProfileSetsThePath(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	server.Env = append(server.Env, "PATH="+os.Getenv("PATH")+":"+filepath.Dir(server.Binary))
	writeHomeFile(t, server, ".bash_profile", "set -eu; PATH=/nowhere PS1='$ ' HISTFILE=")
	for _, flags := range [][]string{nil, {"--sandbox"}} {
		if started := server.Try(append([]string{"new", "-d"}, flags...)...); started.Status == 0 || flags == nil {
			id := strings.TrimSpace(started.Stdout)
			server.Do("run", id, "--", "panemux notify found")
			awaitStanding(t, server, id, "idle notification found")
		}
	}
}

func TestOwnRulesAreReadFromTheConfigurationFolder(t *testing.T) {
	t.Parallel()
	server := harness.Prepare(t)
	harness.Check(t, os.MkdirAll(filepath.Join(server.Home, ".config/panemux/rules"), 0o700))
	writeHomeFile(t, server, ".config/panemux/rules/sleep.toml", "[[rule]]\nstatus = 'waiting'\nscreen = '^ready to ship'\n")
	writeHomeFile(t, server, ".config/panemux/rules/bad.toml", "[[rule]]\nstatus = 'busy'\n")
	server.Start()
	awaitStanding(t, server, server.New("--", "sh", "-c", "echo ready to ship; exec sleep 1000"), "waiting waiting ready to ship")
	wantMatch(t, server.Log(), `bad\.toml:2: `)
}

type post struct {
	http.Header
	body string
}

// hook is a webhook that fails once.
func hook(t *testing.T) (address string, posts <-chan post) {
	received, failures := make(chan post, 100), make(chan int, 1)
	failures <- http.StatusServiceUnavailable
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		select {
		case status := <-failures:
			w.WriteHeader(status)
		default:
			received <- post{r.Header, string(body)}
		}
	}))
	t.Cleanup(service.Close)
	return service.URL + "/SECRET", received
}

func TestTheWebhookGetsMarksAsText(t *testing.T) {
	t.Parallel()
	address, posts := hook(t)
	server := harness.Start(t, "--webhook", address)
	server.Do("close", server.New("--", "cat")) // which is no news
	id := server.New("--name", "<b>", "--", "cat")
	server.Do("notify", "--id", id, "<!channel> & @here")
	var got struct {
		Text, Reason, Message, URL string
		Session                    struct{ ID, Name string }
	}
	harness.Check(t, json.Unmarshal([]byte((<-posts).body), &got))
	link := server.URL + "s/" + id
	if got.Text != "&lt;b&gt; says: &lt;!channel&gt; &amp; @\u200bhere\n"+link || got.Reason != "notification" || got.Message != "<!channel> & @here" || got.URL != link || got.Session.ID != id {
		t.Errorf("got %+v", got)
	}
	if log := server.Log(); !strings.Contains(log, "503") || strings.Contains(log, "SECRET") {
		t.Errorf("the log is\n%s", log)
	}

	server.Signal(syscall.SIGTERM)
	server.Start("--webhook", address, "--webhook-format=ntfy")
	server.Do("notify", "--id", id, "--status", "waiting", "Go on?")
	if got := <-posts; got.body != "Go on?" || got.Get("Title") != "<b> is waiting" || got.Get("Click") != server.URL+"s/"+id {
		t.Errorf("got %+v", got)
	}
}
