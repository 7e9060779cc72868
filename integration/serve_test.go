package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/mux"
)

func TestFirstRunPrintsWaysInThatWork(t *testing.T) {
	t.Parallel()
	server := harness.Prepare(t)
	harness.Check(t, os.RemoveAll(server.StateDir))
	server.Env = slices.DeleteFunc(server.Env, func(v string) bool { return strings.HasPrefix(v, "PANEMUX_TOKEN=") })
	term := server.Terminal(200, 24)
	term.Start(server.Command("serve"))
	term.Await(`State:`)
	banner := regexp.MustCompile(`Web: +(\S+)\s+SSH: +ssh (.*)\s+Host key: +(\S+)`).FindStringSubmatch(term.Screen())
	if banner == nil {
		t.Fatalf("the banner is\n%s", term.Screen())
	}

	client, err := mux.Dial(t.Context(), banner[1], "")
	harness.Check(t, err)
	defer client.Close()
	id := harness.Verb(t, client, "new", "-d")
	ssh := harness.Run(t, exec.Command("sh", "-c", "ssh -v -F /dev/null -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no "+banner[2]+" list"))
	wantMatch(t, ssh.Stdout, id)
	wantMatch(t, ssh.Stderr, "Server host key: ssh-ed25519 "+regexp.QuoteMeta(banner[3]))
	term.Type("\x03")
	term.Await(`status=0`)

	server.Start()
	token, err := os.ReadFile(filepath.Join(server.StateDir, "token"))
	harness.Check(t, err)
	if output := server.Banner + server.Log(); strings.Contains(output, strings.TrimSpace(string(token))) || !strings.Contains(output, banner[3]) {
		t.Errorf("away from a terminal, serve shows the token or another host key:\n%s", output)
	}
}

func TestServeRefusesClearly(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New()
	other := "--state-dir=" + filepath.Join(harness.TempDir(t), strings.Repeat("long", 40))
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"serve"}, "another server is running"},
		{[]string{"serve", other, "--ssh", fmt.Sprint("127.0.0.1:", server.SSHPort)}, "--ssh .* already in use"},
		{[]string{"serve", other, "--http", strings.Trim(strings.TrimPrefix(server.URL, "http:"), "/")}, "--http .* already in use"},
		{[]string{"serve", other, "--max-sessions", "0"}, "must be between"},
		{[]string{"serve", other, "--shell", "/no/such/shell"}, "/no/such/shell"},
		{[]string{"list", other}, "no server is running"},
		{[]string{"list", "--url", "nonsense"}, "must be a URL"},
		{[]string{"frobnicate"}, "unexpected argument frobnicate"},
	} {
		if result := server.Try(c.args...); result.Status != 125 || !regexp.MustCompile("(?m)^panemux: .*"+c.want).MatchString(result.Stderr) {
			t.Errorf("%q gave %+v, want %q", c.args, result, c.want)
		}
	}
	server.Do("send", id, "echo un''harmed", "--enter", "--await", "unharmed")
}

func TestLogsAreStructured(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--log-format", "json")
	server.Signal(syscall.SIGTERM)
	for line := range strings.Lines(server.Log()) {
		var entry struct{ Time, Level, Msg string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Msg == "" {
			t.Errorf("%q: %v", line, err)
		}
	}
	wantMatch(t, server.Log(), `"msg":"stopping`)
}

func TestCompletions(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	server.New("--name", "buildbox")
	server.HostToken("gpu1")
	server.Env = append(server.Env, "PATH="+filepath.Dir(server.Binary)+":"+os.Getenv("PATH"))
	term := server.Terminal(100, 24)
	for shell, start := range map[string]string{
		"bash": "bash --norc\r. <(panemux completion bash)",
		"zsh":  "zsh -f\rautoload compinit; compinit -u -D; . <(panemux completion zsh)",
		"fish": "fish -N\rpanemux completion fish | source",
	} {
		harness.Need(t, shell)
		term.Enter(start + "; clear; echo " + shell + "''-ready")
		term.Await("^" + shell + "-ready")
		for typed, want := range map[string]string{
			"atta":                      "attach",
			"attach buildbox --read-o":  "attach buildbox --read-only",
			"attach --read-only buildb": "attach --read-only buildbox",
			"new --beside buildb":       "new --beside buildbox",
			"search --on gp":            "search --on gpu1",
			"token rem":                 "token remove",
			"serve --webhook-format n":  "serve --webhook-format ntfy",
		} {
			term.Type("\x15panemux " + typed + "\t")
			term.Await("panemux " + want + " ?$")
		}
		term.Enter("\x15exit")
		term.Await(`^local>\z`)
	}
}
