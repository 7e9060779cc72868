package integration

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

const longOutput = `printf '\033[31mfirst\033[m needle\n'; seq 30000; stty -echo; exec cat`

func TestAGuestsCopyModeGoesOnIntoTheArchive(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	server := harness.Start(t)
	browseLongOutput(t, server, server.New("--size", "80x24", "--", "sh", "-c", longOutput))
}

func browseLongOutput(t *testing.T, server *harness.Server, id string) {
	key := filepath.Join(server.Home, "guest")
	server.Do("share", id, "--write", "--key", harness.NewKey(t, key))
	term := server.Terminal(80, 24)
	term.Tmux("set", "-g", "set-clipboard", "on")
	term.Start(exec.Command("ssh", slices.Concat(server.SSHOptions(key), []string{"-t", "127.0.0.1", "attach"})...))
	term.Await(`^30000$`)

	term.Type(prefixKey + "[g")
	term.Await(`\Afirst needle\n1\n(?s:.*)\[archive 0%, offset 0\]`)
	if screen := term.Tmux("capture-pane", "-p", "-e"); !strings.Contains(screen, "\x1b[31mfirst") {
		t.Errorf("the colour is gone from %q", screen)
	}
	server.Do("send", id, "--enter", "meanwhile")
	server.Await(id, "meanwhile")
	term.Resize(60, 20)
	term.Type("jVGy")
	term.Await(`^meanwhile$`)
	if got, want := term.Tmux("show-buffer"), harness.Output(t, exec.Command("seq", "30000"))+"\n"; got != want {
		t.Errorf("the clipboard has %d bytes, not %d", len(got), len(want))
	}

	// The keys behind the search wait for it, and those behind y are the program's.
	term.Type(prefixKey + "[?needle\rVyahead " + prefixKey + "]")
	term.Await(`^meanwhile\nahead first needle$`)
}

func TestCopyModeEndsWithHistoryWithoutAnArchive(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--size", "80x24", "--no-archive", "--", "sh", "-c", longOutput)
	term := server.Terminal(80, 24)
	term.Start(server.SSH("-t", "attach", id))
	term.Await(`^30000$`)
	term.Type(prefixKey + "[g?needle\r")
	term.Await(`\A19978\n(?s:.*)no match \[copy 10000/10000\]`)
}
