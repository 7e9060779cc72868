package integration

import (
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestSwitcherLeavesVimAsItWas(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	server.New("--name", "builder", "--", "sh", "-c", "echo building; exec cat")
	term := server.Terminal(80, 24)
	term.Start(server.SSH("-t", "new", "--name", "work"))
	term.Await(`^\$$`)
	term.Enter("seq 60; " + harness.Need(t, "vim") + " --clean -c 'set mouse=a ttymouse=sgr ruler'")
	term.Await(`^~`)
	term.Type("ione\rtwo\x1b")
	term.Await(`^ +2,3 `)
	const state = tmuxModes + " #{cursor_x},#{cursor_y}"
	screen, modes := term.Screen(), term.Format(state)

	term.Type(prefixKey + "s")
	term.Await(`^ builder +\w+ +cat +\d+s ago +0 .*\n>work +\w+ +vim +\d+s ago +0 `)
	term.Type("bld")
	term.Await(`^>builder(?s:.*)^building$`)
	server.Do("send", "builder", "--enter", "live")
	term.Await(`^building\nlive$`)
	term.Type("\x03")
	awaitSameScreen(t, server, "work", term)
	awaitFormat(t, term, state, modes)
	if got := term.Screen(); got != screen {
		t.Errorf("the screen was\n%s\nand is\n%s", screen, got)
	}
	term.Enter(":q!")
	term.Await(`^60\n\$$`)
	wantOnce(t, term.History(), "\n"+numberedLines(1, 60, "\n"))
	wantOnce(t, term.History(), "\n59\n")
	wantOnce(t, term.History(), "\n2\n")
}

func TestSwitcherStartsRenamesAndCloses(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	server.New("--name", "first", "--", "cat")
	server.New("--name", "second", "--", "cat")
	term := server.Terminal(50, 24)
	term.Start(server.SSH("-t", "attach"))
	term.Await(`^.first .*\n.second .*\n \+ new session`)
	term.Type("\x03")
	term.Await(`^status=0$`)
	awaitFormat(t, term, tmuxModes, cleanModes)

	term.Start(server.SSH("-t", "attach"))
	term.Await(`^Session:`)
	term.Type("fir\x12\x15one\r\x15sec\x18y\x15third\recho made\r")
	term.Await(`^(\$ )?made$`)
	if infos := server.List(); len(infos) != 2 || infos[0].Name != "one" || infos[1].Name != "third" {
		t.Errorf("these are listed: %+v", infos)
	}
}

func TestAttachInsideASessionSwitchesAndExitGoesBack(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	first, second := server.New("--name", "first"), server.New("--name", "second")
	term, bystander := server.Terminal(80, 24), server.Terminal(80, 24)
	term.Start(server.SSH("-t", "attach", first))
	bystander.Start(server.SSH("-t", "attach", first))
	server.AwaitViewers(first, 2)
	term.Enter(server.Binary + " attach second; echo went $?")
	bystander.Await(`^went 0$`)
	server.AwaitViewers(first, 1)
	server.AwaitViewers(second, 1)

	term.Enter("exit")
	term.Await(`^went 0$`)
	server.AwaitViewers(first, 2)
	job := server.New("--name", "job", "--", "sh", "-c", "echo working; read x; exit 7")
	term.Type(prefixKey + "2")
	term.Await(`^working$`)
	term.Enter("")
	term.Await(`session job has exited with status 7, on \d+ \w+ at \d\d:\d\d`)
	term.Type(prefixKey + "l")
	server.AwaitViewers(job, 0)
	term.Enter("exit 4")
	term.Await(`^status=4$`)
}

func TestCopyMode(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	long := "needle " + strings.Repeat("漢字 wraps ", 12) + "end"
	id := server.New("--size", "80x24", "--", "sh", "-c", `seq 100; echo "$0"; seq 200 300; stty -echo; exec cat`, long)
	term, other := server.Terminal(80, 24), server.Terminal(80, 24)
	term.Tmux("set", "-g", "set-clipboard", "on")
	term.Start(server.SSH("-t", "attach", id))
	other.Start(server.SSH("-t", "attach", id))
	term.Await(`^300$`)

	term.Type(prefixKey + "[?needle\r")
	term.Await(`match 1 of 1(?s:.*)^100\nneedle`)
	held := term.Screen()
	other.Await(`^300$`)
	other.Enter("meanwhile")
	other.Await(`^meanwhile$`)
	if got := term.Screen(); got != held {
		t.Errorf("the screen was\n%s\nand is\n%s", held, got)
	}
	term.Type("Vy")
	term.Await(`^300\nmeanwhile$`)
	if got := term.Tmux("show-buffer"); got != long+"\n" {
		t.Errorf("the clipboard has %q", got)
	}
	term.Type(prefixKey + "]")
	other.Await(`^meanwhile\nneedle 漢字.*\n.* end$`)

	// In a layout the wheel enters it, and a drag copies from one pane only.
	server.New("--beside", id, "--", "sh", "-c", "yes neighbour | head -30; exec cat")
	term.Await(`^meanwhile +│neighbour$`)
	term.Type("\x1b[<64;5;5M")
	term.Await(`\[copy 3/`)
	top := strings.Fields(strings.Split(term.Screen(), "\n")[2])[0]
	term.Type(drag(image.Pt(0, 2), image.Pt(2, 3)))
	term.Await(`^meanwhile +│(?s:.*) end +│`)
	if got := strings.Split(term.Tmux("show-buffer"), "\n"); len(got) != 2 || got[0] != top || len(got[1]) != 3 {
		t.Errorf("the clipboard has %q, not %s and the next line", got, top)
	}
}

func TestKeysFromTheConfiguration(t *testing.T) {
	t.Parallel()
	server := harness.Prepare(t)
	config := filepath.Join(server.Home, "config.toml")
	harness.Check(t, os.WriteFile(config, []byte("[keys]\nv = 'split-right'\nM-x = 'spilt'\n"), 0o600))
	if result := server.Try("serve", "--config", config); !strings.Contains(result.Stderr, `config.toml:3: "spilt" is not a command`) {
		t.Errorf("serve gave %+v", result)
	}
	harness.Check(t, os.WriteFile(config, []byte("prefix = 'C-b'\n[keys]\nv = 'split-right'\nd = 'none'\nq = 'detach'\n"), 0o600))
	server.Start("--config", config)
	term := server.Terminal(80, 24)
	term.Start(server.SSH())
	term.Await(`^\$$`)
	term.Type("\x02v\x02d")
	term.Await(`┬(?s:.*)Nothing was sent.* q detaches`)
	term.Type("\x02q")
	term.Await(`^status=0$`)
}
