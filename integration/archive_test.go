package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/sessions"
)

// ran starts a script, and waits for its end.
func ran(server *harness.Server, script string, flags ...string) (id string) {
	id = server.New(append(flags, "--", "sh", "-c", script)...)
	server.Do("await", id, "--exit", "--timeout=0")
	return id
}

func wantOutput(t *testing.T, got harness.Result, want string) {
	t.Helper()
	if got.Status != 0 || got.Stderr != "" || got.Stdout != want {
		t.Errorf("got status %d, %q and %d bytes, %.80q; want %d bytes, %.80q", got.Status, got.Stderr, len(got.Stdout), got.Stdout, len(want), want)
	}
}

// filesHolding lists those in the state directory that hold text. Sealed segments are listed whatever they hold.
func filesHolding(t *testing.T, server *harness.Server, text string) (paths []string) {
	t.Helper()
	harness.Check(t, filepath.WalkDir(server.StateDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) || strings.HasSuffix(path, ".sealed") {
				paths = append(paths, path)
			}
		}
		return nil
	}))
	return paths
}

// printThroughCrashes kills the server at even steps of a flood. After the last kill, away lets time pass.
func printThroughCrashes(t *testing.T, lines, kills int, away func(server *harness.Server, id string)) {
	server := harness.Start(t)
	want := numberedLines(1, lines, "\n")
	id := server.New("--", "sh", "-c", fmt.Sprintf("seq %d; exec sleep 1000", lines))
	for kill := range kills {
		for due := int64(len(want) * (kill + 1) / (kills + 1)); server.Info(id).Offset < due; {
			continue
		}
		if server.Signal(syscall.SIGKILL); kill == kills-1 {
			away(server, id)
		}
		server.Start()
	}
	server.Do("await", id, "--for", fmt.Sprintf("^%d$", lines), "--timeout=5m")
	wantOutput(t, server.Try("logs", id, "--text"), want)
	wantOutput(t, server.Try("logs", id), strings.ReplaceAll(want, "\n", "\r\n"))
}

func TestEveryLineOutlastsCrashes(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	printThroughCrashes(t, 1_000_000, 2, func(server *harness.Server, id string) {
		harness.Eventually(t, func() error { // The keeper has written the last segment.
			segments, err := os.ReadDir(filepath.Join(server.StateDir, "archive", id))
			if len(segments) < 8 {
				return fmt.Errorf("%d segments: %w", len(segments), err)
			}
			return nil
		})
	})
}

func TestTheArchiveOutlastsCloseUntilItIsForgotten(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := ran(server, `printf '\033[31mfirst\033[m error\n1%%\r100%%\n'; seq 3`, "--name", "build")
	server.Do("close", id)
	server.Signal(syscall.SIGKILL)
	server.Start()

	var all []sessions.Info
	harness.Check(t, json.Unmarshal([]byte(server.Do("list", "--all", "--json")), &all))
	if len(all) != 1 || all[0].State != sessions.Archived || all[0].Name != "build" || *all[0].ExitCode != 0 || len(server.List()) > 0 {
		t.Errorf("the list is %+v", all)
	}
	wantOutput(t, server.Try("logs", "build", "--text"), "first error\n100%\n1\n2\n3\n")
	wantOutput(t, server.Try("logs", id[:5], "--tail", "2", "--follow"), "2\r\n3\r\n")
	wantOutput(t, harness.Run(t, server.SSH("search -i -C1 'FIRST ERR'")), "build:first error\nbuild-100%\n")
	wantMatch(t, playCast(t, server, server.Do("recording", "build")), `first.* error\r\n1%\r100%\r\n1\r\n2\r\n3\r\n`)
	for _, path := range filesHolding(t, server, "100%") {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}

	server.Do("close", "--forget", "build", server.New("--record", "--", "sh", "-c", "echo 100%; cat"))
	wantStatus(t, server.Try("logs", id), 125, "no such session")
	wantStatus(t, server.Try("search", "."), 1, "")
	if left := filesHolding(t, server, "100%"); len(left) > 0 {
		t.Errorf("left are %q", left)
	}
}

func TestStopLeavesTheArchiveTheNamesAndLastWordsOfSessions(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	ran(server, "echo early", "--name", "exited")
	server.Do("stop", "--close-sessions") // with no keeper to ask
	server.Signal(0)
	server.Start()
	server.Await(server.New("--name", "running", "--", "sh", "-c", `trap 'echo late; exit' HUP; echo ready; read x`), "ready")
	server.Do("stop", "--close-sessions")
	server.Signal(0)
	server.Start()
	wantOutput(t, server.Try("logs", "exited", "--text"), "early\n")
	wantOutput(t, server.Try("logs", "running", "--text"), "ready\nlate\n")
}

func TestTheArchiveOutlastsAReboot(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", waitForGo+"; seq 3; exec sleep 1000")
	writeHomeFile(t, server, "go", "")
	server.Await(id, "^3$")
	server.Do("logs", id) // which waits for the disk
	keeper, program := server.KeeperPID(), server.Info(id).PID
	harness.Check(t, syscall.Kill(keeper, syscall.SIGSTOP))
	server.Signal(syscall.SIGKILL)
	harness.Check(t, syscall.Kill(keeper, syscall.SIGKILL))
	awaitDeath(t, keeper)
	awaitDeath(t, program)
	server.Start()
	wantOutput(t, server.Try("logs", id, "--text"), "1\n2\n3\n")
	wantOutput(t, server.Try("capture", id), "1\n2\n3\n")
}

func TestNoArchiveKeepsOutputOffTheDisk(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	server := harness.Start(t)
	script := `printf '\033]2;%s\a%s\n' $((6*7))42 $((6*7))42; `
	running := server.New("--no-archive", "--", "sh", "-c", script+"cat")
	server.Do("await", server.Do("respawn", ran(server, script, "--no-archive"))[:12], "--exit")
	server.Await(running, "4242")
	server.Signal(syscall.SIGTERM)
	server.Start()
	wantOutput(t, server.Try("capture", running), "4242\n")
	wantOutput(t, server.Try("search", "4242", running), running+":4242\n")
	server.Signal(syscall.SIGTERM)
	if found := filesHolding(t, server, "4242\x1b"); len(found)+len(filesHolding(t, server, "4242\r"))+len(filesHolding(t, server, `"4242"`)) > 0 {
		t.Errorf("it is on disk: %q", found)
	}

	server.Start("--archive-size=0")
	server.Do("close", ran(server, "echo other"))
	server.Await(server.New("--", "sh", "-c", "echo another; cat"), "another")
	server.Do("stop", "--close-sessions")
	if _, err := os.Stat(filepath.Join(server.StateDir, "archive")); err == nil {
		t.Error("there is an archive")
	}
}

func TestReadersGoOnFromTheArchive(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	const lines = 300_000
	server := harness.Start(t)
	id := server.New("--size=80x24", "--", "sh", "-c", "echo start; "+waitForGo+"; seq "+strconv.Itoa(lines))
	terminal := harness.Open(t, server.Dial(), 80, 24, "attach", id)
	terminal.Await("start")
	follower := harness.Open(t, server.Dial(), 0, 0, "logs", id, "--text", "--follow")
	follower.Await("start")
	server.Do("kick", id)
	terminal.Finish()
	writeHomeFile(t, server, "go", "")
	server.Do("await", id, "--exit")

	all := numberedLines(1, lines, "\r\n")
	wantOutput(t, server.Try("attach", id, "--since", "0", "--read-only"), "start\r\n"+all+farewellOf(server, id))
	resumed := harness.Open(t, server.Dial(), 80, 24, append([]string{"attach", id}, terminal.Resume()...)...)
	if resumed.Finish(); !strings.Contains(resumed.Output.String(), all) {
		t.Errorf("a terminal that came back got %d bytes of %d: %s", resumed.Output.Len(), len(all), resumed.Stderr)
	}
	if follower.Finish(); follower.Output.String() != "start\n"+numberedLines(1, lines, "\n") {
		t.Errorf("a follower got %d bytes", follower.Output.Len())
	}
	server.Do("await", id, "--since", "0", "--for", "^start$")
}

// farewellOf is what a viewer is sent after the last of a session's output.
func farewellOf(server *harness.Server, id string) string {
	return server.Try("attach", id, "--read-only", "--since", strconv.FormatInt(server.Info(id).Offset, 10)).Stdout
}

func TestOnAFullDiskTheProgramRunsOnAndTheGapIsMarked(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	server := harness.Prepare(t)
	disk := mountSmallDisk(t, server)
	server.Start()
	id := server.New("--", "sh", "-c", "echo before; read x; seq 400000; read x; echo after")
	server.Await(id, "before")
	server.Do("logs", id)
	disk.fill()
	server.Do("send", id, "--key", "Enter", "--await", "^400000$")
	server.Try("logs", id, "--tail", "1")
	disk.free()
	server.Do("send", id, "--key", "Enter")
	server.Do("await", id, "--exit")
	server.Do("close", id)
	got := server.Try("logs", id, "--text")
	wantStatus(t, got, 0, "gap: the output from offset")
	wantMatch(t, got.Stdout, `\Abefore\n(?s:.*)after\n\z`)
}

func TestSearchCoversOnlyWhatTheCallerMaySee(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	server := harness.Start(t)
	server.Do("close", ran(server, "echo word in closed", "--name", "closed"))
	ran(server, "echo word in private", "--name", "private")
	id := ran(server, "echo word one; echo word two", "--name", "shared")
	wantOutput(t, server.Try("search", "word"), "shared:word two\nshared:word one\nprivate:word in private\nclosed:word in closed\n")
	wantOutput(t, server.Try("search", "word", "--max-each=1"), "shared:word two\nprivate:word in private\nclosed:word in closed\n")

	var hit struct {
		ID, Name, Line string
		Offset         int64
		Time           time.Time
	}
	harness.Check(t, json.Unmarshal([]byte(server.Do("search", "two", "--json")), &hit))
	if hit.ID != id || hit.Name != "shared" || hit.Line != "word two" || hit.Offset != 10 || hit.Time.Before(server.Info(id).CreatedAt) {
		t.Errorf("the hit is %+v", hit)
	}

	var share struct{ Token string }
	harness.Check(t, json.Unmarshal([]byte(server.Do("share", id, "--json")), &share))
	guest := func(args ...string) harness.Result {
		cmd := server.Command(append([]string{"--url", server.URL}, args...)...)
		cmd.Env = append(cmd.Env, "PANEMUX_TOKEN="+share.Token)
		return harness.Run(t, cmd)
	}
	wantOutput(t, guest("search", "word"), "shared:word two\nshared:word one\n")
	for _, other := range []string{"private", "closed", "none"} {
		for _, args := range [][]string{{"logs"}, {"search", "word"}, {"commands"}, {"recording"}, {"close", "--forget"}} {
			wantStatus(t, guest(append(args, other)...), 125, "permission denied")
		}
	}
	if list := guest("list", "--all").Stdout; strings.Contains(list, "closed") {
		t.Errorf("a guest sees\n%s", list)
	}
}

func TestMistakesAboutTheArchiveAreExplained(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	ran(server, "echo hello", "--name", "a")
	server.Do("close", ran(server, "echo hello", "--name", "closed"))
	for line, want := range map[string]string{
		"search a(":                   "missing closing )",
		"capture closed":              "it has been closed",
		"run closed --resume":         "it has been closed",
		"search a nobody":             "no such session",
		"search a --since 1":          "exactly one",
		"search a -C 5000":            "at most 1000",
		"logs a --since 99":           "outside the session's output, which is 7 bytes",
		"logs a --since=-1":           "outside the session's output",
		"logs a --since 5 --until 2":  "comes before",
		"logs a --tail many":          "not a count",
		"logs a --command -1":         "has no commands",
		"logs a --follow --command 1": "has no end",
	} {
		wantStatus(t, server.Try(strings.Fields(line)...), 125, want)
	}
}

func TestSearchSaysWhatItCouldNotSearch(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	ran(server, "echo first; seq 300000", "--no-archive", "--name", "long")
	wantStatus(t, server.Try("search", "first", "long"), 1, "the output of session long from offset 0 to ")
}

func TestARecordingIsForgottenWithoutAnArchive(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--archive-size=0")
	id := ran(server, "echo $((6*7))42", "--record")
	server.Do("close", id)
	wantMatch(t, server.Do("recording", id), "4242")
	server.Do("close", "--forget", id)
	wantStatus(t, server.Try("close", "--forget", id), 125, "no such session")
	if left := filesHolding(t, server, `4242\r`); len(left) > 0 {
		t.Errorf("left are %q", left)
	}
}

func TestCommandsOfARealShell(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New()
	server.Try("run", id, "--", "cd /usr")
	server.Do("send", id, "--enter", "echo one; (exit 3)", "--await", `(?s)^one$.*\$ $`)
	wantMatch(t, server.Do("commands", id), `^1 .* 0 +`+server.Home+` +cd /usr\n2 .* 3 +/usr +echo one; \(exit 3\)$`)
	wantOutput(t, server.Try("logs", id, "--command", "-1", "--text"), "one\n")
}

func TestANewVerbGivesWayToAProgramOverSSH(t *testing.T) {
	t.Parallel()
	server := harness.Prepare(t)
	harness.Check(t, os.Symlink(harness.Need(t, "basename"), filepath.Join(server.Home, "search")))
	server.Env = append(server.Env, "PATH="+server.Home+":"+os.Getenv("PATH"))
	server.Start()
	wantOutput(t, harness.Run(t, server.SSH("search a/program")), "program\n")
	wantStatus(t, harness.Run(t, server.SSH("panemux search a/program")), 1, "")
}
