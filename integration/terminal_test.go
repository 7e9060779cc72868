package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

const (
	prefixKey = "\x1c"
	detachKey = prefixKey + "d"

	// tmuxModes are the modes of a tmux pane that a program may leave set.
	tmuxModes = "#{alternate_on}#{mouse_any_flag}#{mouse_sgr_flag}#{keypad_cursor_flag}#{keypad_flag}#{insert_flag}#{origin_flag}" +
		" #{cursor_flag}#{wrap_flag} #{scroll_region_upper}"
	cleanModes = "0000000 11 0"
)

// awaitSameScreen waits until the terminal shows what the session does.
func awaitSameScreen(t *testing.T, server *harness.Server, id string, term *harness.Terminal) {
	t.Helper()
	harness.Eventually(t, func() error {
		if want, got := strings.TrimRight(server.Do("capture", id), "\n"), term.Screen(); got != want {
			return fmt.Errorf("the terminal shows\n%s\nand the session\n%s", got, want)
		}
		return nil
	})
}

func awaitFormat(t *testing.T, term *harness.Terminal, format, want string) {
	t.Helper()
	harness.Eventually(t, func() error {
		if got := term.Format(format); got != want {
			return fmt.Errorf("%s is %q, want %q", format, got, want)
		}
		return nil
	})
}

func awaitSize(t *testing.T, server *harness.Server, id, want string) {
	t.Helper()
	harness.Eventually(t, func() error {
		if info := server.Info(id); fmt.Sprintf("%dx%d", info.Cols, info.Rows) != want {
			return fmt.Errorf("the size is %dx%d, want %s", info.Cols, info.Rows, want)
		}
		return nil
	})
}

func wantOnce(t *testing.T, text, part string) {
	t.Helper()
	if n := strings.Count(text, part); n != 1 {
		t.Errorf("%.60q is there %d times:\n%.4000s", part, n, text)
	}
}

func TestReattachInsideVim(t *testing.T) {
	eachDoor(t, func(t *testing.T, server *harness.Server, door verbDoor) {
		harness.Check(t, os.WriteFile(filepath.Join(server.Home, "file"), []byte(numberedLines(1001, 1100, " in the file\n")), 0o600))
		first := server.Terminal(80, 24)
		first.Start(withTerminal(door("new", "--name", "work")))
		first.Await(`^\$$`)
		first.Enter("seq 60; " + harness.Need(t, "vim") + " --clean -c 'set mouse=a ttymouse=sgr ruler' file")
		first.Await(`^1023 in the file\n.*1,1`)
		first.Type("5j")
		first.Await(`6,1`)
		screen, cursor := first.Tmux("capture-pane", "-pe"), first.Format("#{cursor_x},#{cursor_y}")
		first.Type(detachKey)
		first.Await(`^\[detached from session (far/)?work\]\nstatus=0$`)
		awaitFormat(t, first, tmuxModes, cleanModes)

		second := server.Terminal(80, 24)
		second.Start(withTerminal(door("attach", "work")))
		second.Await(`6,1`)
		awaitFormat(t, second, "#{cursor_x},#{cursor_y} #{alternate_on}#{mouse_any_flag}#{mouse_sgr_flag}", cursor+" 111")
		if got := second.Tmux("capture-pane", "-pe"); trimRows(got) != trimRows(screen) {
			t.Errorf("after reattaching the screen is\n%q\nnot\n%q", got, screen)
		}
		second.Type("\x1b[<0;9;12M\x1b[<0;9;12m")
		second.Await(`12,9`)

		second.Enter(":q")
		second.Await(`^60\n\$$`)
		awaitSameScreen(t, server, "work", second)
		wantOnce(t, second.History(), "\n"+numberedLines(1, 60, "\n"))
		wantOnce(t, second.History(), "\n59\n")
		second.Enter("exit 3")
		second.Await(`^status=3$`)
		if infos := server.List(); len(infos) != 0 {
			t.Errorf("a session that its user saw exit is still listed: %+v", infos)
		}
	})
}

func trimRows(screen string) string {
	rows := strings.Split(screen, "\n")
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	return strings.Join(rows, "\n")
}

func TestEveryWayOutLeavesTheTerminalClean(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	term := server.Terminal(80, 24)
	const messy = `stty -echo; printf '\033[?1049h\033[?1002h\033[?1006h\033[?2004h\033[?25l\033[?1h\033=\033[4h\033[?7l\033[3;9r\033[?6h\033[41mmessy'; read x`
	for _, way := range []struct {
		leave func(id string)
		want  string
	}{
		{func(string) { term.Type(detachKey) }, `detached from.*\nstatus=0`},
		{func(string) { term.Type("\x1b[27;5;92~d") }, `detached from.*\nstatus=0`},
		{func(string) { term.Type("\x1b[92;133u\x1b[92;133:3u\x1b[100u") }, `detached from.*\nstatus=0`},
		{func(id string) { server.Do("kick", id) }, `kicked from the session\nstatus=125`},
		{func(string) { term.Enter("") }, `status=0`},
		{func(id string) { server.Do("close", id) }, `status=129`},
		{func(string) { server.Do("stop") }, `shutting down; sessions keep running\n(.*\n)?status=125`},
	} {
		id := server.New("--size", "80x24", "--", "sh", "-c", messy)
		server.Await(id, "messy")
		term.Start(server.SSH("-t", "attach", id))
		awaitFormat(t, term, tmuxModes, "1111111 00 2")
		way.leave(id)
		term.Await(way.want)
		awaitFormat(t, term, tmuxModes, cleanModes)
		if screen := term.Tmux("capture-pane", "-pe"); strings.Contains(screen, "\x1b[41m") {
			t.Errorf("the pen is still red:\n%q", screen)
		}
		term.Enter("clear")
		term.Await(`\Alocal>\z`)
	}
}

func TestPrefixKeys(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	term := server.Terminal(100, 24)
	term.Start(server.SSH())
	term.Await(`^\$$`)
	term.Enter("stty -isig; echo first; cat -v")
	term.Await(`^first$`)
	first := server.List()[0].ID

	term.Enter(prefixKey + prefixKey + "," + prefixKey + "y")
	term.Await(`^\^\\,\n\^\\,$`)
	term.Type(prefixKey + "?")
	term.Await(`^ d +Detach`)
	term.Type("z")
	awaitSameScreen(t, server, first, term)
	term.Type(prefixKey + "n")
	term.Await(`no other running session`)

	term.Type(prefixKey + "c")
	server.AwaitViewers(first, 0)
	second := server.List()[1].ID
	server.AwaitViewers(second, 1)
	term.Enter("echo second")
	term.Await(`^second$`)
	awaitSameScreen(t, server, second, term)
	term.Type(prefixKey + "p")
	term.Await(`^first$`)
	awaitSameScreen(t, server, first, term)
	term.Type(detachKey)
	term.Await(`status=0`)

	term.Start(server.SSH("-t", "attach", "--prefix", "C-b"))
	term.Await(`new session`)
	term.Enter(second)
	server.AwaitViewers(second, 1)
	term.Type("\x02d")
	server.AwaitViewers(second, 0)
}

func TestSizeFollowsTheLastTypist(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New()
	wide, narrow, watcher := server.Terminal(100, 30), server.Terminal(45, 12), server.Terminal(60, 10)

	watcher.Start(server.SSH("-t", "attach", id, "--read-only"))
	server.AwaitViewers(id, 1)
	watcher.Enter("echo ignored")
	watcher.Await(`Read-only`)
	awaitSize(t, server, id, "120x40")

	wide.Start(server.SSH("-t", "-s", id))
	awaitSize(t, server, id, "100x30")
	narrow.Start(server.Command("attach", id))
	server.AwaitViewers(id, 3)
	narrow.Type("\x1b[I")
	server.Do("send", id, "--key", "C-c")
	server.Do("send", id, "seq 50; printf '%070d\\n' 7; stty size", "--enter", "--await", `^30 100`)
	awaitSameScreen(t, server, id, wide)
	narrow.Await(`^50\n0{45}\n30 100\n\$$`)

	narrow.Enter("stty size")
	narrow.Await(`^12 45\n\$$`)
	awaitSameScreen(t, server, id, narrow)
	awaitSameScreen(t, server, id, wide)
	wantOnce(t, wide.History(), "\n"+numberedLines(1, 50, "\n"))
	narrow.Resize(50, 15)
	awaitSize(t, server, id, "50x15")

	server.Do("modify", id, "--size", "80x20")
	wide.Enter("stty size")
	wide.Await(`^20 80\n\$$`)
	server.Do("modify", id, "--size", "auto")
	awaitSize(t, server, id, "100x30")
	awaitSameScreen(t, server, id, wide)
	if history := server.Do("capture", id, "--history"); strings.Contains(history, "ignored") {
		t.Errorf("a read-only viewer typed:\n%s", history)
	}
}

func TestPromptSurvivesAResize(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", `seq 40; printf '\033]133;A\a%s\033]133;B\a' 'a rather long prompt> '; exec sleep 1000`)
	term := server.Terminal(80, 24)
	term.Start(server.SSH("-t", "attach", id))
	term.Await(`^a rather long prompt>$`)
	term.Resize(15, 10)
	awaitSize(t, server, id, "15x10")
	term.Await(`^40\na rather long p\nrompt>$`)
	awaitSameScreen(t, server, id, term)
}

func TestPagerIsRepaintedWithoutItsHelp(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--size", "80x24", "--", "sh", "-c", "seq 100 | "+harness.Need(t, "less"))
	server.Await(id, `^23\n:`)
	offset := server.Info(id).Offset
	term := server.Terminal(80, 24)
	term.Start(server.SSH("-t", "attach", id))
	term.Await(`^23\n:`)
	awaitSameScreen(t, server, id, term)
	if now := server.Info(id).Offset; now != offset {
		t.Errorf("attaching made the pager write %d bytes", now-offset)
	}
}

func TestNestedSessionsKeepTheCursor(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	outer, inner := server.New("--size", "80x24"), server.New()
	term := server.Terminal(80, 24)
	term.Start(server.SSH("-t", "attach", outer, "--prefix", "C-b"))
	term.Await(`^\$$`)
	term.Enter(server.Binary + " attach " + outer)
	term.Await(`would never end`)
	term.Enter("seq 50; " + server.Binary + " attach --alone " + inner)
	server.AwaitViewers(inner, 1)
	term.Type(detachKey)
	term.Await(`detached from session ` + inner + `\]\n\$$`)
	screen, cursor := term.Screen(), term.Format("#{cursor_x},#{cursor_y}")
	term.Type("\x02d")
	term.Await(`status=0`)

	term.Start(server.SSH("-t", "attach", outer))
	server.AwaitViewers(outer, 1)
	awaitSameScreen(t, server, outer, term)
	awaitFormat(t, term, "#{cursor_x},#{cursor_y}", cursor)
	if got := term.Screen(); got != screen {
		t.Errorf("the screen was\n%s\nand is\n%s", screen, got)
	}
}

func TestEachQueryIsAnsweredOnce(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	// Each round asks, and shows all that it reads up to the full stop that the test then sends.
	id := server.New("--", "bash", "-c", `stty -echo; for n in 0 1 3; do read -r -d '!' early
		printf '\033[H\033]11;?\033\\\033[6n\033[c'; read -r -d c first; printf '\033[9Hasked %s' $n; read -r -d . rest
		printf '\033[2%sH%s: %s\n' $n $n "$early|${first//$'\033'/E}|$rest|"; done; read`)
	attached := 0
	for _, viewers := range []int{0, 1, 3} {
		var terms []*harness.Terminal
		for ; attached < viewers; attached++ {
			term := server.Terminal(120, 40)
			term.Start(server.SSH("-t", "attach", id))
			terms = append(terms, term)
		}
		server.AwaitViewers(id, viewers)
		server.Do("send", id, "!", "--await", fmt.Sprint("asked ", viewers))
		for _, term := range terms {
			term.Await(fmt.Sprint("asked ", viewers))
		}
		if len(terms) > 0 {
			terms[0].Type(" .") // Behind any answer of that terminal's.
		} else {
			server.Do("send", id, " .")
		}
		server.Await(id, fmt.Sprintf(`^%d: \|E\]11;rgb:[0-9a-f/]+E\\E\[1;1RE\[\?[\d;]+\|\|$`, viewers))
	}
}
