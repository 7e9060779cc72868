package integration

import (
	"encoding/json"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/clipperhouse/displaywidth"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/layout"
)

func layoutOf(t *testing.T, server *harness.Server, ref string) (tree layout.Tree) {
	t.Helper()
	harness.Check(t, json.Unmarshal([]byte(server.Do("layout", ref, "--json")), &tree))
	return tree
}

// awaitLayout waits for the outline that the layout verb prints, less its ids and with its lines joined by commas.
func awaitLayout(t *testing.T, server *harness.Server, ref, want string) {
	t.Helper()
	harness.Eventually(t, func() error {
		outline := server.Do("layout", ref)
		for _, session := range server.List() {
			outline = strings.ReplaceAll(outline, session.ID, "")
		}
		if got := strings.Join(strings.Fields(strings.ReplaceAll(strings.TrimSpace(outline), "\n", " , ")), " "); strings.ReplaceAll(got, " ,", ",") != want {
			return fmt.Errorf("the layout is %q, want %q", got, want)
		}
		return nil
	})
}

// cutOut returns the part of a screen that is in area, less trailing blanks.
func cutOut(screen string, area image.Rectangle) string {
	var part strings.Builder
	for y, row := range strings.Split(screen, "\n") {
		if y >= area.Min.Y && y < area.Max.Y {
			row = displaywidth.TruncateString(row, area.Max.X, "")
			part.WriteString(strings.TrimRight(row[len(displaywidth.TruncateString(row, area.Min.X, "")):], " ") + "\n")
		}
	}
	return strings.TrimRight(part.String(), "\n")
}

func click(cell image.Point) string {
	return fmt.Sprintf("\x1b[<0;%d;%dM\x1b[<0;%[1]d;%[2]dm", cell.X+1, cell.Y+1)
}

func drag(from, to image.Point) string {
	return fmt.Sprintf("\x1b[<0;%d;%dM\x1b[<32;%d;%dM\x1b[<0;%[3]d;%[4]dm", from.X+1, from.Y+1, to.X+1, to.Y+1)
}

// Each program also runs by itself in a tmux of its pane's size, but for htop, which never shows the same twice.
func TestEachPaneShowsWhatItsProgramShowsAlone(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	file := filepath.Join(server.Home, "file")
	harness.Check(t, os.WriteFile(file, []byte(numberedLines(1001, 1100, " 漢字 in the file, which has lines that are long enough to wrap in a pane\n")), 0o600))
	programs := map[string][]string{
		"vim":   {harness.Need(t, "vim"), "--clean", "-n", "-c", "set ruler shortmess+=F", "file"},
		"less":  {harness.Need(t, "less"), "-S", "-Ps:", "file"},
		"shell": {"sh", "-c", `printf '\033[H\033[J漢字かな 🙂 é\n'; PS1='$ ' exec sh`},
		"htop":  {harness.Need(t, "htop"), "-d", "1000"},
	}
	ids, twins := map[string]string{}, map[string]*harness.Terminal{}
	for _, pane := range [][]string{{"vim"}, {"less", "--beside=vim"}, {"htop", "--below=vim"}, {"shell", "--below=less"}} {
		name := pane[0]
		ids[name] = server.New(slices.Concat([]string{"--name"}, pane, []string{"--"}, programs[name])...)
		if name != "htop" {
			twins[name] = server.Terminal(120, 40)
			twins[name].Start(exec.Command(programs[name][0], programs[name][1:]...))
			twins[name].Await("漢字")
			server.Await(name, "漢字")
		}
	}
	term := server.Terminal(100, 31)
	term.Start(server.Command("attach", "vim"))

	awaitPane := func(name string, area image.Rectangle) {
		t.Helper()
		awaitSize(t, server, name, fmt.Sprintf("%dx%d", area.Dx(), area.Dy()))
		alone := func() string { return strings.TrimRight(server.Do("capture", name), "\n") }
		if twin := twins[name]; twin != nil {
			twin.Resize(area.Dx(), area.Dy())
			alone = twin.Screen
		}
		harness.Eventually(t, func() error {
			if screen, want := term.Screen(), alone(); cutOut(screen, area) != want || want == "" {
				return fmt.Errorf("the terminal shows\n%s\nand %s by itself\n%s", screen, name, want)
			}
			return nil
		})
	}
	paneOf := func(name string, cols, rows int) image.Rectangle {
		plan, _ := layoutOf(t, server, "vim").Arrange(image.Rect(0, 0, cols, rows-1))
		return plan.Pane(ids[name]).Content()
	}
	awaitPanes := func(cols, rows int) {
		t.Helper()
		for name := range ids {
			awaitPane(name, paneOf(name, cols, rows))
		}
	}
	awaitPanes(100, 31)
	term.Await(`\A─ vim  vim ─+┬─ less  less ─+$`)
	term.Await(`^─ htop  htop ─+┼─ shell  sh ─+$`)
	term.Await(`^ 1 vim\|htop\|less\|shell .* for help$`)

	term.Resize(131, 44)
	awaitPanes(131, 44)
	term.Type(prefixKey + "z")
	awaitPane("vim", image.Rect(0, 0, 131, 43))
	term.Type(prefixKey + "z")
	awaitPanes(131, 44)

	server.Signal(syscall.SIGKILL)
	term.Await(`reconnecting`)
	server.Start()
	term.Await(`\A─ vim  vim ─+┬─ less  less ─+$`) // Until then, the panes are as they were before.
	awaitPanes(131, 44)
	term.Resize(9, 4)
	awaitSize(t, server, "vim", "9x3")
	term.Resize(80, 24)
	term.Await(`\A─ vim  vim ─+┬─ less  less ─+$`)
	awaitPane("htop", paneOf("htop", 80, 24))
	term.Type(detachKey)
	term.Await(`^\[detached from session vim\]\nstatus=0$`)
	awaitFormat(t, term, tmuxModes, cleanModes)
}

func TestSplittingByKeysAndByMouse(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	term := server.Terminal(81, 25)
	term.Start(server.SSH("-t", "new", "--name", "a"))
	term.Await(`^\$$`)
	// All is typed ahead, and each part must reach the pane that it was meant for.
	term.Type("echo in a\r" + prefixKey + "%echo in b\r" + prefixKey + ",b\r" + prefixKey + `"` + prefixKey + ",c\recho in c\r")
	awaitLayout(t, server, "a", "row, 50% a, 50% column, 50% b, 50% c")
	for _, name := range []string{"a", "b", "c"} {
		server.Await(name, `^(\$ )?in `+name+`$`)
	}
	awaitSize(t, server, "a", "40x23")

	term.Type(prefixKey + "\x1b[D" + prefixKey + "\x1b[1;5C\x1b[1;5Cstty size\r")
	server.Await("a", `^23 42$`)
	term.Type(drag(image.Pt(42, 5), image.Pt(20, 5)))
	awaitSize(t, server, "a", "20x23")
	term.Type(prefixKey + " " + click(image.Pt(60, 3)) + "stty size\r")
	server.Await("b", `^11 40$`)

	term.Enter(`stty -icanon -echo; printf '\033[?1000h\033[?1006h\033[?1004h\033[?2004h\033]2;titled\007\033]52;c;aGk=\007ready\n'; cat -v`)
	term.Await(`│ready`)
	awaitFormat(t, term, "#{pane_title}", "titled")
	term.Type(click(image.Pt(45, 3)) + prefixKey + "o")
	server.Await("b", `^\^\[\[<0;5;3M\^\[\[<0;5;3m\^\[\[O`)

	term.Enter("exit 3")
	term.Await(`─ c  has exited with status 3 ─`)
	term.Type("\recho again\r")
	term.Await(`echo again`) // Until then, the name may be that of the run that has exited.
	server.Await("c", `^(\$ )?again$`)
	awaitLayout(t, server, "a", "row, 50% a, 50% column, 50% b, 50% c")
	term.Enter("exit")
	awaitLayout(t, server, "a", "row, 50% a, 50% b")
	term.Await(`^ 1 a\|b `)
	term.Type(prefixKey + "xy")
	awaitSize(t, server, "a", "81x25")
	awaitFormat(t, term, tmuxModes, cleanModes)
	awaitSameScreen(t, server, "a", term)
	if infos := server.List(); len(infos) != 1 {
		t.Errorf("these are listed: %+v", infos)
	}
}

func TestLayoutsAreSharedAndOutlastAReboot(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	a, b := server.New("--name", "a"), server.New("--name", "b")
	term := server.Terminal(80, 24)
	term.Start(server.SSH("-t", "attach", "a"))
	server.AwaitViewers(a, 1)
	events := harness.Open(t, server.Dial(), 0, 0, "events", "--layouts")
	events.Await(`{"layouts":[],"type":"layouts"}`)

	server.Do("layout", "b", "--below", "a")
	term.Await(`^─ b  `)
	events.Await(fmt.Sprintf(`"children":[{"session":%q,"size":0.5},{"session":%q,"size":0.5}]`, a, b))
	server.Do("layout", "a", "--set", fmt.Sprintf(`{"split":"row","children":[{"session":%q,"size":0.1},{"session":%q,"size":0.3}]}`, b, a))
	term.Await(`\A─ b  .*┬─ a  `)

	// None of these has asked for more than the one session.
	for _, args := range [][]string{{"--alone"}, {"--exact"}, {"--since=0"}} {
		alone := server.Terminal(80, 24)
		alone.Start(server.SSH(append([]string{"-t", "attach", "b"}, args...)...))
		alone.Await(`^\$$`)
		alone.Type(detachKey)
		alone.Await(`detached`)
	}
	stream := harness.Open(t, server.Dial(), 80, 24, "attach", "b")
	stream.Type("stty size\r")
	stream.Await("24 80")

	for _, bad := range []struct{ set, want string }{
		{`{"split":`, "not a layout in JSON"},
		{`{"split":"across","children":[{"session":"a","size":1}]}`, `"row" or "column"`},
		{`{"session":"b"}`, "whole ids"},
		{`{"session":"nothing"}`, "no such session"},
	} {
		if result := server.Try("layout", "a", "--set", bad.set); result.Status != 125 || !strings.Contains(result.Stderr, bad.want) {
			t.Errorf("--set %s gave %+v", bad.set, result)
		}
	}

	reboot(t, server)
	awaitLayout(t, server, "a", "row, 25% b, 75% a")
	server.Do("respawn", "b")
	awaitLayout(t, server, "a", "row, 25% b, 75% a")
	server.Do("layout", "b", "--alone")
	awaitLayout(t, server, "a", "a")
}

func TestGuestsAndWatchersOfALayout(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	shared := server.New("--name", "shared", "--", "sh", "-c", "echo public; exec cat")
	secret := server.New("--name", "secret", "--beside", "shared", "--", "sh", "-c", "echo private; exec cat")
	as := func(name string, args ...string) *exec.Cmd {
		return exec.Command("ssh", slices.Concat(server.SSHOptions(filepath.Join(server.Home, name)), []string{"-t", "127.0.0.1"}, args)...)
	}
	server.Do("share", "shared", "--write", "--key", harness.NewKey(t, filepath.Join(server.Home, "guest")))
	server.Do("key", "add", "onlooker", "--role", "watcher", harness.NewKey(t, filepath.Join(server.Home, "watcher")))

	guest := server.Terminal(80, 24)
	guest.Start(as("guest", "attach"))
	guest.Await(`^public$`)
	awaitSize(t, server, shared, "80x24")
	guest.Type(prefixKey + "s")
	guest.Await(`^>shared`)
	seen := guest.Screen() + harness.Output(t, as("guest", "layout", "shared", "--json"))
	if strings.Contains(seen, "secret") || strings.Contains(seen, secret) || strings.Contains(seen, "split") {
		t.Errorf("the guest saw\n%s", seen)
	}

	watcher := server.Terminal(80, 24)
	watcher.Start(as("watcher", "attach", "shared"))
	watcher.Await(`^public +│private$`)
	for _, keys := range []string{prefixKey + "%", prefixKey + "!", prefixKey + "\x1b[1;5C", drag(image.Pt(40, 5), image.Pt(20, 5)), prefixKey + "xy"} {
		watcher.Type(prefixKey + "?")
		watcher.Await(`Detach`)
		watcher.Type("q" + keys)
		watcher.Await(`permission denied`)
	}
	awaitLayout(t, server, shared, "row, 50% shared, 50% secret")
}
