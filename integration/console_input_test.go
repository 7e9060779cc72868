package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func bracketed(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

// pasteInto pastes more text than a command line holds.
func pasteInto(t *testing.T, term *harness.Terminal, text string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "paste")
	harness.Check(t, os.WriteFile(file, []byte(text), 0o600))
	term.Tmux("load-buffer", file)
	term.Tmux("paste-buffer", "-p")
}

func TestAPasteIsNeverTakenForCommands(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	left := server.New("--name", "left", "--", "sh", "-c", "echo ready; exec cat -v")
	server.New("--name", "right", "--beside", left, "--", "cat")
	term := server.Terminal(80, 24)
	term.Start(server.SSH("-t", "attach", left))
	term.Await(`^ready`)
	for _, overlay := range []struct{ key, sign string }{{"[", `\[copy `}, {"?", `These keys`}, {"x", `Close session left`}} {
		term.Type(prefixKey + overlay.key + bracketed("yq leak\r"))
		term.Await(overlay.sign)
		term.Type("q")
		term.Enter("typed")
	}
	term.Type(prefixKey + "," + bracketed("\x15-\rover") + "\r" + bracketed("\x1b[<0;60;5M") + "end\r")
	server.Await("left-over", `end$`)
	if got := server.Do("capture", left); strings.Contains(got, "leak") || strings.Count(got, "typed") != 6 {
		t.Errorf("the program was sent:\n%s", got)
	}
}

func TestAProgramThatDoesNotReadHoldsUpNoOtherPane(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	const script = `stty -echo; echo ready; while [ ! -e "$0" ]; do sleep 0.1; done; head -n 30000 | tail -n 1; exec sleep 1000`
	gate := filepath.Join(server.Home, "gate")
	deaf := server.New("--name", "deaf", "--", "sh", "-c", script, gate)
	other := server.New("--name", "other", "--beside", deaf, "--", "cat")
	term := server.Terminal(80, 24)
	term.Start(server.SSH("-t", "attach", deaf))
	term.Await(`^ready`)
	lines := numberedLines(1, 30000, "\n")

	pasteInto(t, term, lines+"\n")
	term.Type(prefixKey + "o" + prefixKey + "zheard\r")
	server.Await(other, `^heard\nheard$`)
	harness.Check(t, os.WriteFile(gate, nil, 0o600))
	server.Await(deaf, `^30000$`)

	term.Type(prefixKey + "o")
	pasteInto(t, term, lines)
	term.Type(prefixKey + "d")
	term.Await(`was not reading, and the rest(?s:.*)^status=0$`)

	term.Start(server.SSH("-t", "attach", deaf))
	term.Await(`^30000`)
	pasteInto(t, term, lines)
	term.Type(prefixKey + "o" + "again\r" + prefixKey + "o")
	server.Await(other, `^again\nagain$`)
	term.Type("\x03")
	term.Await(`deaf +has exited`)
	term.Type(prefixKey + "xyend\r")
	server.Await(other, `^heard\nheard\nagain\nagain\nend\nend$`)
}

func TestNoticesLeaveStreamingOutputWhole(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	const lines = 1500
	id := server.New("--size", "80x24", "--", "sh", "-c", fmt.Sprintf(`stty -echo; echo ready; for i in $(seq %d); do [ $((i%%30)) = 1 ] && read x; echo n$i; done; exec cat`, lines))
	term := server.Terminal(80, 24)
	term.Start(server.SSH("-t", "attach", id))
	term.Await(`^ready$`)
	for range lines / 30 {
		term.Type("\r" + prefixKey + "q")
		term.Await(`Nothing was sent`)
	}
	term.Type(" ")
	term.Await(fmt.Sprintf(`^n%d$`, lines))
	awaitSameScreen(t, server, id, term)
	for i, line := range regexp.MustCompile(`(?m)^n(\d+)$`).FindAllStringSubmatch(term.History(), -1) {
		if line[1] != strconv.Itoa(i+1) {
			t.Fatalf("line %d is %s, in\n%s", i+1, line[0], term.History())
		}
	}
}

func TestPanesEndWithoutSurprises(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	job := server.New("--name", "job", "--", "sh", "-c", "echo working; read x")
	shell := server.New("--name", "shell", "--beside", job)
	server.New("--name", "a-job-with-a-very-long-name", "--below", shell, "--", "sh", "-c", "exit 3")
	server.New("--name", "apart", "--", "cat")
	term := server.Terminal(60, 24)
	term.Start(server.SSH("-t", "attach", job))
	term.Await(`^working(?s:.*)a-job.*… +exited \(3\)`)

	// Copy mode keeps a pane that would go, and its keys; a zoom outlasts a visit elsewhere.
	term.Type(prefixKey + "z" + prefixKey + "n" + prefixKey + "p" + prefixKey + "[")
	term.Await(`\[copy (?s:.*)job, 1 of 3 panes`)
	server.Do("send", job, "--enter", "")
	server.Do("await", job, "--exit")
	term.Type("gVy")
	term.Await(`^ 1!? shell\|a-job`) // The failed job may have been marked before anyone looked.

	term.Await(`^\$`)
	term.Enter("echo begun; sleep 1000")
	server.Await(shell, `\A\$ echo begun; sleep 1000\nbegun$`)
	term.Type("\x03")
	server.Await(shell, `^\^C\n\$$`)
	term.Type("\x04")
	term.Await(`^ session a-job.* has exited`)
	if result := server.Try("capture", shell); result.Status == 0 {
		t.Error("a shell that was left after Ctrl-C is still listed")
	}
}

func TestAnErrorAtAQuestionOutlastsTheQuestion(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	server.New("--name", "taken", "--", "cat")
	term := server.Terminal(80, 24)
	term.Start(server.SSH("-t", "new"))
	term.Await(`^\$$`)
	term.Type(prefixKey + ",taken\r")
	harness.Eventually(t, func() error {
		if screen := term.Screen(); term.Format("#{alternate_on}") != "0" || !regexp.MustCompile(`\A .*taken`).MatchString(screen) {
			return fmt.Errorf("the screen is\n%s", screen)
		}
		return nil
	})
}
