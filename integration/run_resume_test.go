package integration

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func numberLines(from, to int) string {
	var lines strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintln(&lines, i)
	}
	return lines.String()
}

func TestRunResumesAfterATimeOut(t *testing.T) {
	inEveryShell(t, func(t *testing.T, sh *liveShell) {
		wantStatus(t, sh.do("run", "--resume"), 125, "no run to resume")
		wantStatus(t, sh.do("run"), 125, "either a command")
		wantStatus(t, sh.do("run", "--resume", "--", "true"), 125, "either a command")
		wantStatus(t, sh.do("run", "--resume", "--place=x"), 125, "not a place")
		wantStatus(t, sh.do("run", "--resume", "--place=0.0.0.OTHER"), 125, "not tried again")

		left := harness.Open(t, sh.server.Dial(), 0, 0, "run", sh.id, "-n", "--", `sh -c 'echo "name"?; read x; echo hello $x; exit 124'`)
		left.Await("name?")
		harness.Eventually(t, func() error {
			got := sh.do("run", "--resume", "--json", "--timeout", "50ms")
			if got.Status != 124 || got.Stdout != `{"exit_code":null,"timed_out":true,"output":"name?\n"}`+"\n" {
				return fmt.Errorf("timed out: %+v", got)
			}
			return nil
		})
		sh.send("you\r")
		if got := sh.do("run", "--resume"); got != (harness.Result{Stdout: "name?\nyou\nhello you\n", Status: 124}) {
			t.Errorf("resumed: %+v", got)
		}
		if got := sh.do("run", "--resume", "--json"); got.Stdout != `{"exit_code":124,"timed_out":false,"output":"name?\nyou\nhello you\n"}`+"\n" {
			t.Errorf("resumed again: %+v", got)
		}
		sh.want("echo next", "next\n", 0)
	})
}

func TestRunResumesMoreThanTheJournalHolds(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	sh := startShell(t, harness.Start(t), "dash")
	got := sh.do("run", "--json", "--", "seq 400000")
	if all := sh.do("run", "--resume"); all != (harness.Result{Stdout: numberLines(1, 400000)}) {
		t.Errorf("resumed %d bytes, with status %d and %q", len(all.Stdout), all.Status, all.Stderr)
	}
	if !strings.HasSuffix(got.Stdout, `\n400000\n","truncated":true}`+"\n") || len(got.Stdout) > 2<<20 {
		t.Errorf("got %d bytes, ending in %q", len(got.Stdout), got.Stdout[max(0, len(got.Stdout)-100):])
	}
}

func TestRunSaysWhatItCannotResume(t *testing.T) {
	t.Parallel()
	sh := startShell(t, harness.Start(t), "dash", "--no-archive")
	sh.run("seq 300000; false")
	wantStatus(t, sh.do("run", "--resume"), 125, "the command's status was 1")
	sh.send("seq 300000\r", "--await", "^300000")
	wantStatus(t, sh.do("run", "--resume"), 125, "and the command's status with them")
}

// startReading starts cmd, and returns its output once that has a first line.
func startReading(t *testing.T, cmd *exec.Cmd) (rest func() harness.Result) {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	harness.Check(t, err)
	harness.Background(t, cmd)
	reader := bufio.NewReader(stdout)
	first, err := reader.ReadString('\n')
	harness.Check(t, err)
	return func() harness.Result {
		more, _ := io.ReadAll(reader)
		_ = cmd.Wait() // The status tells.
		return harness.Result{Stdout: first + string(more), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
	}
}

func TestRunGoesOnThroughARestart(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			server := harness.Start(t)
			id := server.New()
			// The server goes in the middle of an escape sequence.
			rest := startReading(t, server.Command("run", id, "--", `echo >>ran; printf '1\n2\033[3'; `+waitForGo+`; echo 1m; seq 3 50000; echo >ended; (exit 7)`))
			server.Signal(signal)
			writeHomeFile(t, server, "go", "")
			readHomeFile(t, server, "ended")
			server.Start()
			want := numberLines(1, 50000)
			for _, got := range []harness.Result{rest(), harness.Run(t, server.SSH("run", id, "--resume"))} {
				if got.Stdout != want || got.Status != 7 {
					t.Errorf("got %d bytes of %d, from %.20q, status %d and %q", len(got.Stdout), len(want), got.Stdout, got.Status, got.Stderr)
				}
			}
			if ran := readHomeFile(t, server, "ran"); ran != "\n" {
				t.Errorf("it ran %d times", len(ran))
			}
		})
	}
}

func TestRunResumesItsOwnCommandAfterAnother(t *testing.T) {
	t.Parallel()
	sh := startShell(t, harness.Start(t), "bash")
	first := harness.Open(t, sh.server.Dial(), 0, 0, "run", sh.id, "-n", "--", "echo first")
	first.Finish()
	sh.want("echo second", "second\n", 0)
	if got := sh.server.Do(first.Events[0].Resume...); got != "first\n" {
		t.Errorf("got %q", got)
	}
}

func withInput(cmd *exec.Cmd, input io.Reader) *exec.Cmd {
	cmd.Stdin = input
	return cmd
}

func TestRunPassesOnPipedInput(t *testing.T) {
	data := make([]byte, 1<<20)
	_, _ = rand.Read(data) // It never fails.
	inEveryShell(t, func(t *testing.T, sh *liveShell) {
		pipe := func(input []byte, command, want string) {
			t.Helper()
			if got := harness.Run(t, withInput(sh.server.Command("run", sh.id, "--input", "--", command), bytes.NewReader(input))); got != (harness.Result{Stdout: want}) {
				t.Errorf("%s: %+v", command, got)
			}
		}
		pipe([]byte("hi\n"), "cat", "hi\n")
		pipe(nil, "cat", "")
		pipe(data, "cksum >/dev/null; cd /usr", "")
		pipe(data, "sha256sum", fmt.Sprintf("%x  -\n", sha256.Sum256(data)))
		pipe(bytes.Repeat([]byte("cd /etc\n"), 100_000), "head -n 1", "cd /etc\n")
		sh.want("pwd; test -t 0", "/usr\n", 0)
		if log := sh.do("logs").Stdout; strings.Count(log, "cd /etc") != 1 {
			t.Errorf("the terminal saw the input: %q", log)
		}
	})
}

func TestRunTellsAPipeFromSilence(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New()
	cats := []*exec.Cmd{server.Command("run", id, "--", "cat"), server.SSH("run", id, "--", "cat")}
	if runtime.GOOS == "linux" {
		cats = append(cats, server.Command("run", server.New("--sandbox"), "--", "cat"))
	}
	for _, cmd := range cats {
		if got := harness.Output(t, withInput(cmd, strings.NewReader("hi\n"))); got != "hi\n" {
			t.Errorf("%s: %q", cmd, got)
		}
	}
	if got := harness.Output(t, withInput(server.Command("run", id, "-n", "--", "test -t 0"), strings.NewReader("hi\n"))); got != "" {
		t.Errorf("with -n: %q", got)
	}

	cmd := server.Command("run", id, "--", `echo name?; read x; echo "hello $x"`)
	silent, err := cmd.StdinPipe()
	harness.Check(t, err)
	stderr, err := cmd.StderrPipe()
	harness.Check(t, err)
	harness.Background(t, cmd)
	server.Await(id, `^name\?`)
	_, err = io.WriteString(silent, "late\n")
	harness.Check(t, err)
	warning, _ := bufio.NewReader(stderr).ReadString('\n')
	wantMatch(t, warning, "too late.*--input")
	wantMatch(t, server.Do("send", id, "you\r", "--await", "hello"), "^hello")
	wantMatch(t, server.Do("run", id, "--resume"), "^hello you$")
}

func TestRunSaysWhenItsInputWasCutShort(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	cmd := server.Command("run", server.New(), "--input", "--", "echo begun; cat")
	_, err := cmd.StdinPipe()
	harness.Check(t, err)
	rest := startReading(t, cmd)
	server.Signal(syscall.SIGKILL)
	server.Start()
	wantStatus(t, rest(), 125, "input was cut short")
}

func TestRunSitsInNoPager(t *testing.T) {
	inEveryShell(t, func(_ *testing.T, sh *liveShell) {
		const report = `true | cat; sh -c 'env | grep -E "^(GIT_)?PAG.R=" | sort'`
		sh.want("export PAGER=less", "", 0)
		sh.want(report, "GIT_PAGER=cat\nPAGER=cat\n", 0)
		sh.want(map[string]string{"bash": "set -o posix", "zsh": "setopt posix_builtins"}[sh.name], "", 0)
		sh.want(report, "GIT_PAGER=cat\nPAGER=cat\n", 0)
		interrupted := sh.start(`sh -c 'echo started; exec sleep 600'`)
		sh.await(`^started`)
		sh.send("--key", "C-c")
		<-interrupted
		sh.want(`echo "$PAGER,$GIT_PAGER"`, "less,\n", 0)
	})
}

func TestRunMarksItsCommandOnce(t *testing.T) {
	marks := regexp.MustCompile(`\x1b\](133;[CD][^\a]*|7;[^\a]*)`)
	check := func(t *testing.T, sh *liveShell) {
		sh.want("mkdir -p 'a b'; cd 'a b'", "", 0)
		from := sh.server.Info(sh.id).Offset
		sh.want("sh -c 'exit 3'", "", 3)
		var seen []string
		for _, mark := range marks.FindAllStringSubmatch(sh.do("logs", fmt.Sprint("--since=", from)).Stdout, -1) {
			seen = append(seen, mark[1])
		}
		isStart := func(mark string) bool { return strings.HasPrefix(mark, "133;C") }
		i := slices.IndexFunc(seen, isStart)
		if i < 1 || i+1 >= len(seen) || slices.ContainsFunc(seen[i+1:], isStart) {
			t.Fatalf("marks: %q", seen)
		}
		wantMatch(t, strings.Join(seen[i-1:i+2], " "), `^7;file://[^/]+/.*(a|%61)%20(b|%62) 133;C;cmdline_url=sh%20-c%20%27exit%203%27 133;D;3$`)
	}
	inEveryShell(t, check)
	server := harness.Start(t)
	writeHomeFile(t, server, ".zshrc", "")
	for _, name := range []string{"bash", "zsh", "fish"} {
		t.Run("marked "+name, func(t *testing.T) {
			check(t, &liveShell{t: t, server: server, client: server.Dial(), id: server.New("--", name, "-l"), name: name})
		})
	}
}

func TestPromptMarksCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]bool{"--no-prompt-marks": false, "--no-prompt-marks=false": true} {
		server := harness.Start(t, flag)
		id := server.New()
		server.Await(id, `\$`)
		if log := server.Do("logs", id); strings.Contains(log, "\x1b]133;A") != want {
			t.Errorf("%s: %q", flag, log)
		}
	}
}

func TestRunLeavesALoopItsLines(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New()
	writeHomeFile(t, server, "lines", "a\nb\nc\n")
	for _, script := range []string{`%s <lines`, `cat lines | %s`} {
		loop := exec.Command("sh", "-c", fmt.Sprintf(script, `while read x; do "$0" run "$1" -- echo $x; done`), server.Binary, id)
		loop.Dir, loop.Env = server.Home, server.Env
		wantOutput(t, harness.Run(t, loop), "a\nb\nc\n")
	}
}
