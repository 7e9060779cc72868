package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func wantFailure(t *testing.T, result harness.Result, pattern string) {
	t.Helper()
	if result.Status != 125 {
		t.Errorf("wanted a failure with %q, and got %+v", pattern, result)
	}
	wantMatch(t, result.Stderr, pattern)
}

func TestJoiningIsTwoCommands(t *testing.T) {
	t.Parallel()
	hub, host := harness.Start(t), harness.Prepare(t)
	line := hub.Do("token", "add", "gpu1", "--role", "host")
	wantMatch(t, hub.Do("hosts"), `^gpu1 +offline +0 +- +never$`)
	wantFailure(t, hub.Try("new", "-d", "--on", "gpu1"), `host gpu1 is offline: it has never joined`)

	shell := exec.Command("sh", "-c", strings.Replace(line, " panemux ", " "+host.Binary+" ", 1))
	shell.Env = host.Env
	wantMatch(t, harness.Output(t, shell), `Joined: +`+hub.URL+` as gpu1$`)
	wantMatch(t, hub.Do("hosts"), `^gpu1 +online +0 `)
	id := hub.New("--on", "gpu1", "--name", "train")
	if got := hub.Do("run", "gpu1/train", "--", `echo "$HOME,$PANEMUX_JOIN_TOKEN,"`); got != host.Home+",,\n" {
		t.Errorf("the session's home and token are %q", got)
	}
	if info := hub.Info("train"); info.ID != id || info.Host != "gpu1" || id != "gpu1/"+host.Info("train").ID {
		t.Errorf("new printed %s, and the hub lists %+v", id, info)
	}

	hub.Do("token", "remove", "gpu1")
	if hosts, list := hub.Hosts(), hub.List(); len(hosts)+len(list) != 0 {
		t.Errorf("after its token has gone, the hub has %+v and %+v", hosts, list)
	}
	harness.Eventually(t, func() error {
		if log, _ := os.ReadFile(filepath.Join(host.StateDir, "server.log")); !strings.Contains(string(log), "the hub refused the token") {
			return fmt.Errorf("the host's log is:\n%s", log)
		}
		return nil
	})
	host.Do("run", "train", "--", "true")
}

func TestASecondMachineIsRefusedWhileTheFirstAnswers(t *testing.T) {
	t.Parallel()
	hub := harness.Start(t)
	first, second := hub.Join("box"), harness.Prepare(t)
	file := filepath.Join(second.Home, "token")
	token := strings.TrimPrefix(first.Env[len(first.Env)-1], "PANEMUX_JOIN_TOKEN=")
	harness.Check(t, os.WriteFile(file, []byte("\ufeff# for box\r\n\r\n "+token+" \r\n"), 0o600))
	second.Start("--join", hub.URL, "--join-token-file", file)
	wantMatch(t, second.Log(), `another machine is online as box`)

	harness.Check(t, syscall.Kill(first.PID(), syscall.SIGSTOP))
	defer syscall.Kill(first.PID(), syscall.SIGCONT) //nolint:errcheck // Its clean-up fails if it stays stopped.
	second.New("--name", "second", "--", "cat")
	harness.Eventually(t, func() error {
		if list := hub.List(); len(list) != 1 || list[0].Label() != "box/second" {
			return fmt.Errorf("the hub lists %+v", list)
		}
		return nil
	})
}

func TestMachinesThatShareATokenAreForgottenWhenTheyLeave(t *testing.T) {
	t.Parallel()
	hub := harness.Start(t)
	token := hub.HostToken("ci", "--many")
	var runners []*harness.Server
	for range 2 {
		runner := harness.Prepare(t)
		runner.Env = append(runner.Env, "PANEMUX_JOIN_TOKEN="+token)
		runner.Start("--join", hub.URL)
		runners = append(runners, runner)
	}
	wantMatch(t, hub.Do("hosts"), `^ci-[a-z2-7]{4} +online .*\nci-[a-z2-7]{4} +online `)
	runners[0].Signal(syscall.SIGTERM)
	harness.Eventually(t, func() error {
		if hosts := hub.Hosts(); len(hosts) != 1 || !strings.Contains(runners[1].Banner, hosts[0].Name) {
			return fmt.Errorf("the hosts are %+v", hosts)
		}
		return nil
	})
}

func TestNamesAndSearchCoverEveryHost(t *testing.T) {
	t.Parallel()
	hub := harness.Start(t)
	a, b := hub.Join("a"), hub.Join("b")
	for _, at := range []struct{ host, name string }{{"a", "build"}, {"b", "build"}, {"b", "only"}, {"", "a/build"}} {
		id := hub.New("--on="+at.host, "--name", at.name, "--", "sh", "-c", "echo needle on '"+at.host+"'.; cat")
		hub.Await(id, "needle")
	}
	wantMatch(t, hub.Do("capture", "only"), `needle on b\.`)
	wantMatch(t, hub.Do("capture", "b/build"), `needle on b\.`)
	wantMatch(t, hub.Do("capture", "a/build"), `needle on \.`) // An exact local name comes first.
	wantMatch(t, hub.Do("capture", "--on", "a", "build"), `needle on a\.`)
	wantFailure(t, hub.Try("capture", "build"), `on several hosts; name one of a/build, b/build`)
	wantFailure(t, hub.Try("capture", "--on", "c", "build"), `no host is named "c"`)
	wantFailure(t, hub.Try("teleport", "--on", "a"), `host a, which runs panemux .*, does not take that`)
	if hits := hub.Do("search", "needle"); strings.Count(hits, "\n") != 4 || !strings.Contains(hits, "b/only:needle on b.") {
		t.Errorf("search found:\n%s", hits)
	}

	hub.Do("close", "only")
	wantMatch(t, hub.Do("list", "--all"), `^b/\w+ +only +archived`)
	b.Signal(syscall.SIGKILL)
	hub.AwaitHost("b", false)
	hub.Restart(syscall.SIGTERM)
	hub.AwaitHost("a", true)
	wantMatch(t, hub.Do("list"), `^b/\w+ +build +offline`)
	wantFailure(t, hub.Try("send", "b/build", "x"), `host b is offline, since`)
	wantFailure(t, hub.Try("attach", "b/build"), `host b is offline, since`)
	if partial := hub.Try("search", "needle"); strings.Count(partial.Stdout, "\n") != 2 || !strings.Contains(partial.Stderr, "lacks b (offline)") {
		t.Errorf("a partial search gave %+v", partial)
	}
	a.Do("close", "build")
}

func TestAnAttachedSSHOutlastsItsHostsServer(t *testing.T) {
	t.Parallel()
	hub := harness.Start(t)
	host := hub.Join("gpu1")
	hub.New("--on", "gpu1", "--name", "train")
	term := hub.Terminal(100, 12)
	term.Start(hub.SSH("-t", "attach", "gpu1/train"))
	term.Await(`^\$`)
	term.Enter("mkfifo go; (read <go; seq 1 30) & seq -f 'before %g' 30")
	term.Await(`^before 30`)

	host.Signal(syscall.SIGKILL)
	term.Await(`Host gpu1 is away`)
	harness.Check(t, os.WriteFile(filepath.Join(host.Home, "go"), []byte("\n"), 0))
	term.Enter("wait; echo kept-$((1+1))")
	host.Start()
	term.Await(`^kept-2`)
	history := term.History()
	for _, want := range []string{numberedLines(2, 30, "\n"), "before 29\nbefore 30\n", "\nkept-2\n"} {
		if strings.Count(history, want) != 1 || strings.Contains(history, "is away") {
			t.Fatalf("%q is not there just once, or the notice has stayed:\n%s", want, history)
		}
	}
	term.Enter("exit 3")
	term.Await(`status=3`)
}

func TestTheCommandLineOutlastsTheHub(t *testing.T) {
	t.Parallel()
	hub := harness.Start(t)
	host := hub.Join("gpu1")
	id := hub.New("--on", "gpu1")
	term := hub.Terminal(100, 12)
	term.Start(hub.Command("--url", hub.URL, "attach", id))
	term.Await(`^\$`)
	var output strings.Builder
	run := hub.Command("--url", hub.URL, "run", id, "--no-input", "--", "mkfifo go; seq 1 20; read <go; seq 21 40; (exit 4)")
	run.Stdout = &output
	harness.Check(t, run.Start())
	term.Await(`^20`)

	hub.Signal(syscall.SIGKILL)
	harness.Check(t, os.WriteFile(filepath.Join(host.Home, "go"), []byte("\n"), 0))
	hub.StartAgain()
	if _ = run.Wait(); run.ProcessState.ExitCode() != 4 || output.String() != numberedLines(1, 40, "\n") {
		t.Errorf("run gave status %d and %q", run.ProcessState.ExitCode(), output.String())
	}
	term.Await(`^40`)
	if history := term.History(); strings.Count(history, numberedLines(1, 40, "\n")) != 1 {
		t.Errorf("the terminal has:\n%s", history)
	}
}

func TestALayoutMixesHostsAndThePrefixKeysWork(t *testing.T) {
	t.Parallel()
	hub := harness.Start(t)
	a, b := hub.Join("a"), hub.Join("b")
	left := hub.New("--on", "a", "--name", "left")
	hub.New("--on", "b", "--name", "right", "--beside", left)
	term := hub.Terminal(200, 12)
	term.Start(hub.SSH("-t", "attach", "left"))
	term.Await(`^\$ +│\$`)
	term.Type("echo $HOME\r" + prefixKey + "oecho $HOME\r")
	term.Await(`^` + a.Home + ` +│` + b.Home)
	term.Type(prefixKey + "cpwd; echo third\r")
	term.Await(`^` + b.Home + `\nthird`)
	if len(b.List()) != 2 {
		t.Errorf("the new session is not beside the last: %+v", hub.List())
	}
	term.Type(prefixKey + "d")
	term.Await(`detached from session b/`)
}

func TestKeysForAHostThatIsRemovedGoToNoOther(t *testing.T) {
	t.Parallel()
	hub := harness.Start(t)
	hub.Join("a")
	left := hub.New("--name", "left")
	hub.New("--on", "a", "--name", "right", "--beside", left)
	term := hub.Terminal(80, 12)
	term.Start(hub.SSH("-t", "attach", "a/right"))
	term.Await(`^\$ +│\$`)
	hub.Do("token", "remove", "a")
	term.Await(`Host a has left the hub`)
	term.Type("echo stray")
	term.Await(`echo stray`)
	if screen := hub.Do("capture", left); strings.Contains(screen, "stray") {
		t.Errorf("the hub's own session has:\n%s", screen)
	}
}

func TestOneWebhookServesEveryHost(t *testing.T) {
	t.Parallel()
	posts := make(chan []byte, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- body
	}))
	defer hook.Close()
	hub := harness.Start(t, "--webhook", hook.URL)
	id := "gpu1/" + hub.Join("gpu1").New("--name", "ask", "--", "bash", "-c", "read -p 'Go on? [y/N] '; cat")
	var post struct {
		Text, URL string
		Session   struct{ ID, Host string }
	}
	harness.Check(t, json.Unmarshal(<-posts, &post))
	if post.Session.ID != id || post.Session.Host != "gpu1" || post.URL != hub.URL+"s/"+id || !strings.HasPrefix(post.Text, "gpu1/ask ") {
		t.Errorf("the webhook got %+v", post)
	}
	if hub.Info(id).Attention == nil {
		t.Error("the hub lists no mark")
	}
	if hub.Do("modify", "ask", "--seen"); hub.Info(id).Attention != nil {
		t.Error("the mark has outlasted --seen")
	}
}

func TestJumpNeedsNoKeyOnTheHost(t *testing.T) {
	t.Parallel()
	hub := harness.Start(t)
	host := hub.Join("gpu1")
	options := hub.JumpOptions(hub.Key)
	shell := func(script string) string {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Env, cmd.Dir = append(slices.Clone(hub.Env), "SSH=ssh "+quoteWords(t, options), "OPTIONS="+quoteWords(t, options)), hub.Home
		return harness.Output(t, cmd)
	}
	harness.Need(t, "rsync")
	shell(`head -c 5000000 /dev/urandom >big; eval "scp $OPTIONS big gpu1:by-scp"; rsync -e "$SSH" gpu1:by-scp back; cmp big back`)
	if _, err := os.Stat(filepath.Join(host.Home, "by-scp")); err != nil {
		t.Error(err)
	}
	wantMatch(t, shell(`eval "$SSH gpu1 git init -q --bare repo"; git init -q work; cd work; git -c user.name=a -c user.email=a@localhost commit -q --allow-empty -m first
		export GIT_SSH_COMMAND="$SSH"; git push -q gpu1:repo HEAD:refs/heads/pushed; git ls-remote gpu1:repo`), `refs/heads/pushed`)
	wantMatch(t, shell(`printf 'GET / HTTP/1.0\r\n\r\n' | eval "$SSH -W 127.0.0.1:`+quietWebServer(t)+` gpu1"`), `200 OK`)

	// The host's own key is no way in: only the one that the hub admitted is.
	stranger := exec.Command("ssh", append(append(options[:4:4], hub.SSHOptions(host.Key)...), "gpu1", "true")...)
	if result := harness.Run(t, stranger); !strings.Contains(result.Stderr, "Permission denied") {
		t.Errorf("another key gave %+v", result)
	}
	audit, err := os.ReadFile(filepath.Join(host.StateDir, "audit.log"))
	harness.Check(t, err)
	wantMatch(t, string(audit), `"event":"transfer".*by-scp`)
}
