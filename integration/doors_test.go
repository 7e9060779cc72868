package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/sessions"
)

// A verbDoor is one way to run a verb.
type verbDoor func(args ...string) *exec.Cmd

// eachDoor runs test against a new server, once for each way in. Through a hub, every verb gets --on.
func eachDoor(t *testing.T, test func(t *testing.T, server *harness.Server, door verbDoor)) {
	for _, name := range []string{"local", "url", "ssh", "url to a hub", "ssh to a hub"} {
		t.Run(name, func(t *testing.T) {
			if t.Parallel(); name == "url to a hub" {
				harness.Bulky(t)
			}
			front := harness.Start(t)
			server, on := front, []string(nil)
			if strings.HasSuffix(name, "hub") {
				server, on = front.Join(hostName), []string{"--on=" + hostName}
			}
			test(t, server, func(args ...string) *exec.Cmd {
				switch args = slices.Insert(slices.Clone(args), 1, on...); name[:3] {
				case "url":
					return front.Command(append([]string{"--url", front.URL}, args...)...)
				case "ssh":
					return front.SSH(append([]string{"-o", "RequestTTY=auto"}, quoteWords(t, args))...)
				}
				return front.Command(args...)
			})
		})
	}
}

const hostName = "far"

// ownID is a session's id on its own machine, from what a verb has printed.
func ownID(printed string) string { return path.Base(strings.TrimSpace(printed)) }

func quoteWords(t *testing.T, words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		quoted[i], err = syntax.Quote(word, syntax.LangBash)
		harness.Check(t, err)
	}
	return strings.Join(quoted, " ")
}

// withTerminal has ssh ask for a terminal. The other doors do so by themselves.
func withTerminal(cmd *exec.Cmd) *exec.Cmd {
	for i, arg := range cmd.Args {
		if arg == "RequestTTY=auto" {
			cmd.Args[i] = "RequestTTY=yes"
		}
	}
	return cmd
}

func wantMatch(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
		t.Fatalf("no %q in:\n%.3000s", pattern, text)
	}
}

func TestVerbsOnEveryDoor(t *testing.T) {
	eachDoor(t, func(t *testing.T, server *harness.Server, door verbDoor) {
		do := func(args ...string) string { t.Helper(); return harness.Output(t, door(args...)) }
		id := ownID(do("new", "-d", "--name", "my job", "--cwd", "/usr", "--env", "GREETING=a,b c", "--size", "90x20"))

		do("send", id[:4], `echo "$GREETING|$TERM|$PANEMUX_SESSION|$PWD|$(stty size)|$(locale charmap)|$PANEMUX_TOKEN|"`, "--enter", "--await", `UTF-8\|`)
		wantMatch(t, do("capture", "my job"), `^a,b c\|xterm-256color\|`+id+`\|/usr\|20 90\|UTF-8\|\|$`)
		wantMatch(t, do("list"), `^(far/)?`+id+` +my job +running +90x20 +0 +\d+s ago +bash +bash +/usr +(working|idle) +-$`)

		do("modify", id, "--name", "renamed", "--size", "70x10")
		typed := door("send", "renamed")
		typed.Stdin = strings.NewReader("printf '\\e[31mred\\e[m\\n'; seq 30; stty size\n")
		harness.Output(t, typed)
		do("await", id, "--for", `^10 70$`)
		do("await", id, "--for", `^\$ $`)
		do("await", id, "--idle", "50ms")
		wantMatch(t, do("capture", id, "--history", "--ansi"), `\x1b\[[0;]*31mred`)
		if screen := do("capture", id); strings.Contains(screen, "red") {
			t.Errorf("the screen has a line from history:\n%s", screen)
		}

		timedOut := harness.Run(t, door("await", id, "--for", "never", "--timeout", "10ms"))
		if timedOut.Status != 124 || !strings.Contains(timedOut.Stderr, "10 70") {
			t.Errorf("a time-out gave %+v", timedOut)
		}

		do("send", id, "echo sleeping; sleep 1000", "--enter", "--await", "^sleeping")
		harness.Eventually(t, func() error {
			do("send", id, "--key", "C-c")
			if result := harness.Run(t, door("await", id, "--for", `\^C\n\$`, "--timeout", "1s")); result.Status != 0 {
				return fmt.Errorf("%+v", result)
			}
			return nil
		})
		do("send", id, "exit 7", "--key", "Enter")
		if result := harness.Run(t, door("await", id, "--exit")); result.Status != 7 {
			t.Errorf("await --exit gave %+v", result)
		}
		if info := server.Info(id); info.State != sessions.Exited || *info.ExitCode != 7 {
			t.Errorf("after its exit the session is %+v", info)
		}

		log := do("logs", id, "--follow")
		if tail := do("logs", id, "--since", "100"); tail != log[100:] {
			t.Errorf("logs --since 100 gave %q of %q", tail, log)
		}
		again := ownID(do("respawn", "renamed"))
		if infos := server.List(); len(infos) != 1 || infos[0].ID != again || infos[0].Name != "renamed" {
			t.Errorf("after respawn the sessions are %+v", infos)
		}
		do("close", again)
		if list := do("list", "--json"); list != "[]\n" {
			t.Errorf("after close the list is %s", list)
		}
	})
}

func TestBadInputIsNamedAndHarmsNothing(t *testing.T) {
	harness.Bulky(t)
	eachDoor(t, func(t *testing.T, server *harness.Server, door verbDoor) {
		id := server.New("--name", "taken", "--", "cat")
		for _, c := range []struct {
			args []string
			want string
		}{
			{[]string{"attach", "missing"}, `no such session( on far)?: "missing"`},
			{[]string{"close", id, "missing"}, `no such session`},
			{[]string{"close", id[:3]}, `at least 4 characters of its id`},
			{[]string{"send", id, strings.Repeat("x", 5000)}, `keeps only \d+ bytes`},
			{[]string{"send", id, "--enter", "short\n" + strings.Repeat("x", 5000)}, `keeps only \d+ bytes`},
			{[]string{"new", "-d", "--name", "taken"}, `already called "taken"`},
			{[]string{"new", "-d", "--name", "a\x1b[2Jb"}, `cannot be shown`},
			{[]string{"new", "-d", "--size", "99999x1"}, `not between 1x1 and 1000x500`},
			{[]string{"new", "-d", "--size", "big"}, `not COLSxROWS`},
			{[]string{"new", "-d", "--env", "NOVALUE"}, `not NAME=VALUE`},
			{[]string{"new", "-d", "--cwd", "/no/such/dir"}, `/no/such/dir`},
			{[]string{"new", "-d", "--", "no-such-program"}, `no-such-program`},
			{[]string{"new", "--prefix", "x"}, `not none, or a control key`},
			{[]string{"list", "--frob"}, `unknown flag --frob`},
			{[]string{"send", id, "text", "--key", "Hyper"}, `no key is called "Hyper"`},
			{[]string{"send", id, "text", "--await", "("}, `missing closing \)`},
			{[]string{"await", id}, `needs --for`},
			{[]string{"attach", id, "--since", "99"}, `offset 99 is outside`},
			{[]string{"attach", id, "--since", "0", "--position", "x"}, `not from an offset event`},
			{[]string{"modify", id, "--size", "0x0"}, `not between`},
			{[]string{"kick", id, "7"}, `has no viewer "7"`},
			{[]string{"respawn", id}, `still running`},
		} {
			result := harness.Run(t, door(c.args...))
			if !regexp.MustCompile(`^panemux: .*`+c.want+`.*\n$`).MatchString(result.Stderr) || result.Status != 125 || result.Stdout != "" {
				t.Errorf("%q gave %+v, want %q", c.args, result, c.want)
			}
		}
		if infos := server.List(); len(infos) != 1 || infos[0].State != sessions.Running || infos[0].Offset != 0 {
			t.Errorf("afterwards the sessions are %+v", infos)
		}
	})
}

func TestCreatingAShortNameJoinsNoSessionWhoseIDStartsSo(t *testing.T) {
	server := harness.Start(t)
	name := server.New("--", "cat")[:1]
	harness.Background(t, server.SSH("-tt", "attach", "--create", name))
	harness.Eventually(t, func() error {
		if infos := server.List(); len(infos) != 2 || infos[1].Name != name {
			return fmt.Errorf("the sessions are %+v", infos)
		}
		return nil
	})
}

func TestPipedNewGivesEveryByteAndTheStatus(t *testing.T) {
	harness.Bulky(t)
	eachDoor(t, func(t *testing.T, _ *harness.Server, door verbDoor) {
		result := harness.Run(t, door("new", "--", "sh", "-c", "seq 300000; kill -TERM $$"))
		if want := numberedLines(1, 300000, "\r\n"); result.Stdout != want || result.Status != 143 {
			t.Errorf("got %d of %d bytes, status %d, and %q", len(result.Stdout), len(want), result.Status, result.Stderr)
		}
	})
}

func numberedLines(from, to int, end string) string {
	var lines strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprint(&lines, n, end)
	}
	return lines.String()
}

func TestEventsFollowASessionsLife(t *testing.T) {
	eachDoor(t, func(t *testing.T, server *harness.Server, door verbDoor) {
		cmd := door("events", "--snapshot")
		stdout, err := cmd.StdoutPipe()
		harness.Check(t, err)
		harness.Background(t, cmd)
		events := json.NewDecoder(stdout)
		expect := func(want string) (event sessions.Event) {
			t.Helper()
			for event.Type == "" || event.Type == sessions.EventUpdated || event.Type == sessions.EventAttention {
				harness.Check(t, events.Decode(&event))
			}
			if string(event.Type) != want {
				t.Fatalf("got %+v, want %s", event, want)
			}
			return event
		}
		expect("snapshot")
		id := server.New("--", "sh", "-c", `printf '\a'; read x; printf '\033]9;built\a'; exit 3`)
		expect("created")
		expect("bell")
		server.Do("send", id, "--key", "Enter")
		if event := expect("notification"); event.Message != "built" {
			t.Errorf("the notification is %+v", event)
		}
		if event := expect("exited"); ownID(event.ID) != id || *event.Session.ExitCode != 3 {
			t.Errorf("the exit is %+v", event)
		}
		server.Do("close", id)
		expect("removed")
	})
}

func TestVerbLeavesAScriptsInputAlone(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	script := exec.Command("sh", "-c", `"$0" list >/dev/null; cat`, server.Binary)
	script.Env, script.Stdin = server.Env, strings.NewReader("for cat")
	if got := harness.Output(t, script); got != "for cat" {
		t.Errorf("cat was left %q", got)
	}
}

func TestSendEnterPastesThenSubmits(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	// Each read is shown by itself, between bars.
	id := server.New("--", "sh", "-c", `stty raw -echo; printf '\033[?2004hready'; while :; do dd bs=99 count=1 2>/dev/null; printf '|'; done | tee got >/dev/null`)
	server.Await(id, "ready")
	server.Do("send", id, "two\nlines\x1b[201~", "--enter")
	harness.Eventually(t, func() error {
		got, _ := os.ReadFile(server.Home + "/got")
		if want := "\x1b[200~two\nlines\x1b[201~\r"; string(bytes.ReplaceAll(got, []byte("|"), nil)) != want {
			return fmt.Errorf("the program read %q, want %q", got, want)
		}
		return nil
	})
}

func TestPairedShellStartsWhereTheSessionIs(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New()
	server.Do("send", id, "cd /usr/bin; echo moved", "--enter", "--await", "^moved")
	paired := strings.TrimSpace(server.Do("pair", id))
	if info := server.Info(paired); info.Dir != "/usr/bin" || info.PairedWith != id {
		t.Errorf("the paired shell is %+v", info)
	}
	if again := strings.TrimSpace(server.Do("pair", id)); again != paired {
		t.Errorf("a second pair gave %s, not %s", again, paired)
	}
	server.Do("send", paired, "exit 0", "--enter")
	server.Do("await", paired, "--exit")
	if next := strings.TrimSpace(server.Do("pair", id)); next == paired || len(server.List()) != 2 {
		t.Errorf("after its exit, pair gave %s among %+v", next, server.List())
	}
}
