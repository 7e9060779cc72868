package integration

import (
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

// tap starts cmd in a new terminal, and returns the way to read all that it has been sent.
func tap(t *testing.T, server *harness.Server, cmd *exec.Cmd) (term *harness.Terminal, sent func() string) {
	t.Helper()
	term, path := server.Terminal(80, 24), filepath.Join(harness.TempDir(t), "sent")
	term.Tmux("pipe-pane", "cat >"+path)
	term.Start(cmd)
	return term, func() string {
		output, _ := os.ReadFile(path) // It may not be there yet.
		return string(output)
	}
}

func awaitSent(t *testing.T, sent func() string, text string) {
	t.Helper()
	harness.Eventually(t, func() error {
		if output := sent(); !strings.Contains(output, text) {
			return fmt.Errorf("%q is not in %q", text, output)
		}
		return nil
	})
}

func TestTheConsoleShowsWhoNeedsYouAndGoesThere(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	server.New("--name", "work", "--", "sleep", "600")
	server.New("--name", "tests", "--beside", "work", "--", "sleep", "600")
	server.New("--name", "api", "--", "sh", "-c", "echo migrating; exec sleep 600")
	term, sent := tap(t, server, server.SSH("-t", "attach", "work"))
	term.Await(`^ 1 work\|tests  2 api `)

	server.Do("notify", "--id", "tests", "all green")
	term.Await(`┬─ tests  ! notification: all green (?s:.*)^ 1! work\|tests  2 api .* ! tests: Ctrl-\\ then a$`)
	awaitSent(t, sent, "\x1b]9;[panemux] tests: all green\x1b\\")
	server.Do("notify", "--id", "api", "--status", "waiting", "Migrate?")
	term.Type(prefixKey + "z")
	term.Await(`^ 1! work\|tests  2! api .* 1 of 2 panes  ! api \+1`)

	term.Type(prefixKey + "s")
	term.Await(`2 need you.*\n.*\n api +waiting .* ! Migrate\?\n tests .* ! notification: all green\n>work `)
	term.Type("!")
	term.Await(`^>api .*\n tests .*\n\n(?s:.*)^migrating$`)
	if server.Info("api").Attention == nil {
		t.Error("a preview cleared the mark")
	}

	term.Type("\x03" + prefixKey + "a")
	term.Await(`^ api is waiting: Migrate\? \(and 1 more\)`)
	term.Type(prefixKey + "a")
	term.Await(`^ tests: all green`)
	term.Type(prefixKey + "a")
	term.Await(`No other session needs you`)

	server.Do("notify", "--id", "api", "again")
	term.Type("\x1b[I")
	term.Await(`! api: Ctrl-\\ then a$`)
	term.Type(click(image.Pt(75, 23)))
	term.Await(`^ api: again`)
	term.Type(click(image.Pt(75, 23)) + "key") // The rest of a double click, on a slow link.
	term.Await(`^migrating\nkey$`)
}

func TestOnlyAPersonsTerminalIsNotifiedAndNeverInsideASequence(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	work := server.New("--size", "80x24", "--", "sh", "-c", `stty -echo; printf 'ready\n\033]2;half'; read x; printf ' and half\007done\n'; exec sleep 600`)
	server.New("--name", "4;1", "--", "sleep", "600")
	server.Await(work, "ready")
	others := map[string]func() string{}
	for _, flag := range []string{"--notifications=none", "--exact", "--follow-size"} {
		_, others[flag] = tap(t, server, server.SSH("-t", "attach", work, flag))
	}
	nested := server.New("--size", "80x24", "--", server.Binary, "attach", work, "--alone")
	term, sent := tap(t, server, server.Command("attach", work))
	server.AwaitViewers(work, 5)

	server.Do("notify", "--id", "4;1", "built")
	awaitSent(t, sent, "\x1b]9;[panemux] 4,1: built\x1b\\")
	term.Enter("")
	term.Await(`^ready\ndone$`)
	awaitFormat(t, term, "#{pane_title}", "half and half")
	server.Await(nested, "done")
	others["inside a session"] = func() string { return server.Do("logs", nested) }
	for who, sent := range others {
		if awaitSent(t, sent, "done"); strings.Contains(sent(), "built") {
			t.Errorf("%s: it was sent %q", who, sent())
		}
	}
}
