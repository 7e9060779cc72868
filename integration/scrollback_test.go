package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestAViewerOfAnotherSizeGetsTheClipboardAndAWipe(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--size", "100x10", "--", "sh", "-c",
		`seq 60; read x; printf '\033[2J\033[3J\033[H\033]52;c;%s\a' $(seq 9000 | base64 | tr -d '\n'); seq 61; read x`)
	server.Do("modify", id, "--size", "100x10")
	term := server.Terminal(60, 24)
	term.Tmux("set", "-g", "set-clipboard", "on")
	term.Start(server.SSH("-t", "attach", id))
	term.Await(`^60$`)
	term.Enter("")
	term.Await(`^61$`)
	wantOnce(t, "\n"+term.History(), "\n"+numberedLines(1, 40, "\n"))
	harness.Eventually(t, func() error {
		if got, want := term.Tmux("list-buffers", "-F", "#{buffer_size}"), fmt.Sprintln(len(numberedLines(1, 9000, "\n"))); got != want {
			return fmt.Errorf("the clipboard has %q bytes, want %q", got, want)
		}
		return nil
	})
}

func TestSwitchingSessionsLeavesEachLineOnce(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	first := server.New("--", "sh", "-c", "seq 100 199; read x; seq 200 250; read x")
	server.New("--", "sh", "-c", "seq 500 599; read x")
	term := server.Terminal(80, 24)
	term.Enter("echo mine")
	term.Start(server.SSH("-t", "attach", first))
	for _, last := range []string{"199", "599", "199"} {
		term.Await("^" + last + "$")
		term.Type(prefixKey + "n")
	}
	term.Await(`^599$`)
	server.Do("send", first, "--key", "Enter", "--await", "250")
	term.Type(prefixKey + "p")
	term.Await(`^250$`)
	awaitSameScreen(t, server, first, term) // Its name covers the top row for a moment.
	history := term.History()
	for line := range strings.Lines("mine\n" + numberedLines(100, 199, "\n") + numberedLines(200, 250, "\n") + numberedLines(500, 570, "\n")) {
		wantOnce(t, history, "\n"+line)
	}
}

func TestCaptureGivesTextAsItWasPrinted(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	long := strings.Repeat("a wide 漢 and spaces   ", 4) + "end"
	id := server.New("--size", "20x10", "--", "sh", "-c", `echo "$0"; printf '\033[H\033[2J'; echo "$0 again"`, long)
	server.Do("await", id, "--exit")
	if got, want := server.Do("capture", id, "--history", "--join"), long+"\n"+long+" again\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
