package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/mux"
)

// A liveShell is a session to run commands in.
type liveShell struct {
	t      *testing.T
	server *harness.Server
	client *mux.Client
	id     string
	name   string
}

// startShell starts a shell, whose prompt is "$ ", and does not wait for it.
func startShell(t *testing.T, server *harness.Server, name string, flags ...string) *liveShell {
	t.Helper()
	argv := map[string][]string{
		"bash": {"bash", "--norc"},
		"zsh":  {"zsh", "-f"},
		"fish": {"fish", "--no-config", "-C", "function fish_prompt; printf '$ '; end"},
		"dash": {"dash"},
		"ash":  {"busybox", "ash"},
	}[name]
	harness.Need(t, argv[0])
	id := server.New(append(append(flags, "--env", "PS1=$ ", "--"), argv...)...)
	return &liveShell{t: t, server: server, client: server.Dial(), id: id, name: name}
}

func inEveryShell(t *testing.T, test func(*testing.T, *liveShell)) {
	server := harness.Start(t)
	for _, name := range []string{"bash", "zsh", "fish", "dash", "ash"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, startShell(t, server, name))
		})
	}
}

// do runs a verb on the session, over one connection, since a process for each would take most of the time.
func (sh *liveShell) do(verb string, args ...string) harness.Result {
	var stdout, stderr strings.Builder
	stream, err := sh.client.Open(mux.Request{Args: append([]string{verb, sh.id}, args...)})
	if err == nil {
		defer stream.Close()
		_ = stream.CloseInput() // or run would give input a moment to come
	}
	for err == nil {
		var frame mux.Frame
		switch frame, err = stream.Receive(); frame.Type {
		case mux.FrameData:
			stdout.Write(frame.Payload)
		case mux.FrameStderr:
			stderr.Write(frame.Payload)
		case mux.FrameExit:
			var exit struct{ Status int }
			if err = json.Unmarshal(frame.Payload, &exit); err == nil {
				return harness.Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: exit.Status}
			}
		}
	}
	return harness.Result{Stderr: err.Error(), Status: -1}
}

// send presses keys, and whatever else args ask of the verb.
func (sh *liveShell) send(args ...string) {
	sh.t.Helper()
	if got := sh.do("send", args...); got.Status != 0 {
		sh.t.Fatalf("send %q: %+v", args, got)
	}
}

func (sh *liveShell) run(command ...string) harness.Result {
	return sh.do("run", append([]string{"--timeout", harness.Patience.String(), "--"}, command...)...)
}

// start runs command in the background.
func (sh *liveShell) start(command string) <-chan harness.Result {
	result := make(chan harness.Result, 1)
	go func() { result <- sh.run(command) }()
	return result
}

func (sh *liveShell) want(command, output string, status int) {
	sh.t.Helper()
	if got := sh.run(command); got != (harness.Result{Stdout: output, Status: status}) {
		sh.t.Fatalf("%.100q: got %.300q, %q and status %d; want %.300q and %d", command, got.Stdout, got.Stderr, got.Status, output, status)
	}
}

func (sh *liveShell) wantRefusal(reason string) {
	sh.t.Helper()
	if got := sh.run("echo intruder"); got.Status != 125 || !strings.Contains(got.Stderr, reason) {
		sh.t.Fatalf("got %+v, want a refusal with %q", got, reason)
	}
}

func (sh *liveShell) await(pattern string) {
	sh.t.Helper()
	if got := sh.do("await", "--for", pattern, "--timeout", harness.Patience.String()); got.Status != 0 {
		sh.t.Fatalf("no %q: %s", pattern, got.Stderr)
	}
}

// pick chooses between the POSIX and the fish way to say something.
func (sh *liveShell) pick(posix, fish string) string {
	if sh.name == "fish" {
		return fish
	}
	return posix
}

func TestRunGivesExactOutputAndStatus(t *testing.T) {
	var numbers strings.Builder
	for i := range 250_000 { // more than the journal holds
		fmt.Fprintln(&numbers, i+1)
	}
	long := strings.Repeat("x", 10_000)
	inEveryShell(t, func(t *testing.T, sh *liveShell) {
		sh.want("echo first", "first\n", 0)
		sh.want("printf 'no newline'", "no newline", 0)
		sh.want("sh -c 'echo out; echo err >&2; exit 3'", "out\nerr\n", 3)
		sh.want(sh.pick("echo $?", "echo $status"), "3\n", 0)
		sh.want("", "", 0)
		sh.want(sh.pick("A='b  c'; cd /usr", "set A 'b  c'; cd /usr"), "", 0)
		sh.want(`echo "$A" $PWD # comment`, "b  c /usr\n", 0)
		sh.want(`printf '%s\n' "it's" '"!!" é	%d'`, "it's\n\"!!\" é\t%d\n", 0)
		sh.want("echo one\r\n\r\necho 'two\nthree'\n", "one\ntwo\nthree\n", 0)
		sh.want(`printf '\033[31mred\033[0m\n\n'`, "red\n\n", 0)
		sh.want("echo "+long, long+"\n", 0)
		if got := sh.run("printf", `%s\n`, "a  b", `it's \ $A`, ""); got.Stdout != "a  b\nit's \\ $A\n\n" {
			t.Errorf("several arguments: %+v", got)
		}
		for _, broken := range []string{`echo "open`, "if )", "echo a |", "echo ${nothing?}"} {
			if got := sh.run(broken); got.Status == 0 || got.Stdout == "" || got.Stderr != "" || strings.Contains(got.Stdout, "panemux") {
				t.Errorf("%q: %+v", broken, got)
			}
		}
		if sh.name == "bash" {
			sh.want("seq 250000", numbers.String(), 0)
		}
		if got := sh.run("exit 7"); got.Status != 7 {
			t.Errorf("exit: %+v", got)
		}
	})
}

func TestRunLooksTypedAtThePrompt(t *testing.T) {
	inEveryShell(t, func(t *testing.T, sh *liveShell) {
		sh.want("echo one", "one\n", 0)
		sh.want("echo 'two'; false", "two\n", 1)
		sh.await(`^two\n\$ ?\z`)
		screen := strings.TrimSpace(sh.do("capture", "--history").Stdout)
		if !strings.HasSuffix(screen, "$ echo one\none\n$ echo 'two'; false\ntwo\n$") || strings.Contains(sh.do("logs").Stdout, "printf") {
			t.Errorf("the screen is:\n%s", screen)
		}
		if sh.name == "bash" || sh.name == "zsh" {
			sh.send("--key", "Up")
			sh.await(`^two\n\$ echo 'two'; false`)
		}
	})
}

func TestRunLeavesOnlyTheCommandInBashHistory(t *testing.T) {
	sh := startShell(t, harness.Start(t), "bash")
	sh.await(`\$`)
	sh.send("echo typed\r", "--await", "^typed")
	sh.want("true", "", 0)
	sh.want("HISTCONTROL=ignorespace", "", 0)
	sh.want("history | cut -c8-", "echo typed\ntrue\nHISTCONTROL=ignorespace\nhistory | cut -c8-\n", 0)
}

func TestRunFromViCommandMode(t *testing.T) {
	inEveryShell(t, func(_ *testing.T, sh *liveShell) {
		sh.want(sh.pick("set -o vi", "set -g fish_key_bindings fish_vi_key_bindings; $fish_key_bindings"), "", 0)
		sh.await(`\n.*\$ ?\z`)
		sh.send("echo half", "--key", "Escape")
		sh.want("echo whole", "whole\n", 0)
	})
}

func TestRunSharesTheShellWithPeople(t *testing.T) {
	inEveryShell(t, func(t *testing.T, sh *liveShell) {
		answered := sh.start(`sh -c 'echo "name"?; read x; echo hello $x'`)
		sh.await(`^name\?`)
		sh.wantRefusal("another run")
		sh.send("you\r")
		if got := <-answered; got.Stdout != "name?\nyou\nhello you\n" {
			t.Errorf("answered: %+v", got)
		}

		interrupted := sh.start(`sh -c 'echo started; exec sleep 600'`)
		sh.await(`^started`)
		sh.send("--key", "C-c")
		if got := <-interrupted; got.Status != 130 || strings.TrimSpace(got.Stdout) != "started\n^C" {
			t.Errorf("interrupted: %+v", got)
		}

		sh.want("true", "", 0)
		sh.await(`\$ ?\z`)
		sh.send("echo half")
		sh.want("echo whole", "whole\n", 0)
		sh.await(`^whole\n\$ ?\z`)
		sh.send("echo 'open\r")
		sh.want("echo closed", "closed\n", 0)
	})
}

func TestRunTypesIntoNoOtherProgram(t *testing.T) {
	server := harness.Start(t)
	for name, c := range map[string]struct{ shell, typed string }{
		"a program":       {"bash", "cat"},
		"a script":        {"bash", "dash -c 'read x'"},
		"read":            {"bash", "read x"},
		"read for a key":  {"bash", "read -sn1 x"},
		"wait":            {"dash", "sleep 600 & wait"},
		"the read of zsh": {"zsh", "read -k x"},
		"the read of ash": {"ash", "read -sn1 x"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sh := startShell(t, server, c.shell)
			sh.await(`\$`)
			sh.send("echo begun; " + c.typed + "\r")
			sh.await("^begun")
			sh.wantRefusal("busy")
			if log := sh.do("logs").Stdout; strings.Contains(log, "_panemux") || strings.Contains(log, "^C") {
				t.Errorf("something was typed: %q", log)
			}
		})
	}
	t.Run("no shell", func(t *testing.T) {
		t.Parallel()
		sh := &liveShell{t: t, client: server.Dial(), id: server.New("--", "cat")}
		sh.wantRefusal("not at a shell: it is running cat")
		if log := sh.do("logs").Stdout; log != "" {
			t.Errorf("something was typed: %q", log)
		}
	})
}

func TestRunLeavesATimedOutCommandRunning(t *testing.T) {
	sh := startShell(t, harness.Start(t), "dash")
	sh.want("true", "", 0)
	harness.Eventually(t, func() error { // A time-out can also strike before the command is typed.
		if got := sh.do("run", "--timeout", "300ms", "--", "read answer"); got.Status != 124 || !strings.Contains(got.Stderr, "$ read answer") {
			return fmt.Errorf("got %+v", got)
		}
		return nil
	})
	sh.wantRefusal("busy")
	sh.send("yes\r")
	sh.want("echo $answer", "yes\n", 0)
}

func TestRunRespectsShellOptions(t *testing.T) {
	inEveryShell(t, func(t *testing.T, sh *liveShell) {
		if sh.name == "fish" {
			t.Skip("fish has none of these options")
		}
		sh.want("set -x", "", 0)
		if got := sh.run("true"); strings.Count(got.Stdout, "\n") != 1 || !strings.HasSuffix(got.Stdout, " true\n") {
			t.Errorf("traced: %+v", got)
		}
		sh.run("set +x")
		sh.want("IFS=:e; PS1='> '; PROMPT_COMMAND=:; set -eu", "", 0)
		sh.want("false && true", "", 1)
		sh.want(`echo "$PROMPT_COMMAND" | tail -n 1; cat <<END`+"\nhere\nEND", ":\nhere\n", 0)
		sh.want("exec >/dev/null; echo unseen", "", 0)
		sh.want("sh -c 'exit 4'; echo not reached >&2", "", 4)
	})
}

func TestRunInANestedShell(t *testing.T) {
	sh := startShell(t, harness.Start(t), "bash")
	sh.want("LEVEL=outer", "", 0)
	sh.await(`outer\n\$`)
	sh.send("PS1='inner$ ' zsh -f\r")
	sh.await(`^inner\$`)
	sh.want(`echo ${LEVEL-inner} $ZSH_NAME`, "inner zsh\n", 0)
	if got := sh.run("exit"); got.Status != 125 || !strings.Contains(got.Stderr, "nested shell exited") {
		t.Errorf("exit: %+v", got)
	}
	sh.want("echo $LEVEL", "outer\n", 0)
}

func TestRunWaitsForASlowStartAndOutlivesTheServer(t *testing.T) {
	server := harness.Start(t)
	harness.Check(t, os.WriteFile(filepath.Join(server.Home, ".bash_profile"), []byte("sleep 1.2; STARTED=slowly\n"), 0o600))
	id := server.New()
	if got := harness.Output(t, server.SSH("run", id, "--", `'echo $STARTED | cat'`)); got != "slowly\n" {
		t.Errorf("over SSH: %q", got)
	}
	server.Signal(syscall.SIGKILL)
	server.Start()
	if got := server.Do("run", id, "--", "echo $STARTED"); got != "slowly\n" {
		t.Errorf("after a crash: %q", got)
	}
}

func TestRunFiveHundredTimes(t *testing.T) {
	harness.Bulky(t)
	inEveryShell(t, func(_ *testing.T, sh *liveShell) {
		for i := range 100 {
			sh.want(fmt.Sprintf("sh -c 'echo %d; echo last; exit %d'", i, i), fmt.Sprintf("%d\nlast\n", i), i)
		}
	})
}
