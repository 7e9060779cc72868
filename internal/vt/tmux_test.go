package vt

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A tmuxPane is a real terminal that has been shown some output.
type tmuxPane struct {
	t   *testing.T
	dir string
}

func showInTmux(t *testing.T, cols, rows int, output []byte) *tmuxPane {
	t.Helper()
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("tmux is not installed")
	}
	p := &tmuxPane{t: t, dir: t.TempDir()}
	if err := os.WriteFile(filepath.Join(p.dir, "output"), output, 0o600); err != nil {
		t.Fatal(err)
	}
	// Once tmux has answered the status query, it has drawn all that came before.
	const show = `stty raw -echo; cat output; printf '\033[5n'; head -c 4 >/dev/null; tmux -S socket wait-for -S shown; exec cat`
	p.run("set", "-g", "status", "off", ";", "new-session", "-d", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows), "sh", "-c", show)
	t.Cleanup(func() { p.run("kill-server") })
	p.run("wait-for", "shown")
	return p
}

func (p *tmuxPane) run(args ...string) string {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	tmux := exec.CommandContext(ctx, "tmux", append([]string{"-u", "-f", os.DevNull, "-S", "socket"}, args...)...)
	tmux.Dir, tmux.Env = p.dir, append(os.Environ(), "LC_ALL=C.UTF-8", "TMUX=")
	output, err := tmux.CombinedOutput()
	if err != nil {
		p.t.Fatalf("tmux %v: %v: %s", args, err, output)
	}
	return strings.TrimRight(string(output), "\n")
}

func (p *tmuxPane) capture(args ...string) string {
	return p.run(append([]string{"capture-pane", "-p"}, args...)...)
}

func (p *tmuxPane) format(format string) string { return p.run("display-message", "-p", format) }

func TestTmuxKeepsWhatItShowedAndGetsHistoryOnce(t *testing.T) {
	term, painter := fed(30, 6, counting(1, 20)), NewPainter(30, 6)
	output := painter.Paint([]byte("before\r\n"), term, unlimited)
	long := strings.Repeat("long 漢", 9)
	for _, more := range []string{counting(21, 22), long + "\r\n", counting(23, 50), "\x1b[?1049hfull screen", "\x1b[?1049l$ "} {
		term.Write([]byte(more))
		output = painter.Paint(output, term, unlimited)
	}
	pane := showInTmux(t, 30, 6, append(painter.Leave(output), "after"...))
	mustEqual(t, "text", pane.capture("-S", "-"), "before\n"+allText(term)+"\nafter")
	if joined := pane.capture("-S", "-", "-J"); !strings.Contains(joined, long) {
		t.Errorf("the long line does not wrap:\n%s", joined)
	}
}

func TestTmuxGetsNoScrollbackFromAShortSession(t *testing.T) {
	pane := showInTmux(t, 30, 6, NewPainter(30, 6).Handover(nil, fed(30, 6, "one\r\n$ "), unlimited))
	mustEqual(t, "text", pane.capture("-S", "-"), "one\n$")
	mustEqual(t, "history and cursor", pane.format("#{history_size} #{cursor_x},#{cursor_y}"), "0 2,1")
}

func TestTmuxJoinsAndLeavesVim(t *testing.T) {
	const modes = "#{alternate_on} #{mouse_button_flag} #{mouse_sgr_flag} #{keypad_cursor_flag} #{keypad_flag}"
	recording := readFile(t, "testdata/vim.ansi")
	cut := strings.Index(recording, ":vsplit")
	term, painter := fed(80, 24, counting(1, 40)+"$ vim\r\n"+recording[:cut]), NewPainter(80, 24)
	joined := painter.Handover(nil, term, unlimited)

	pane := showInTmux(t, 80, 24, joined)
	mustEqual(t, "vim's screen", pane.capture(), screenText(term))
	mustEqual(t, "cursor", pane.format("#{cursor_x},#{cursor_y}"), fmt.Sprintf("%d,%d", term.x, term.y))
	mustEqual(t, "modes", pane.format(modes), "1 1 1 1 1")
	mustEqual(t, "attributes", describeScreen(fed(80, 24, strings.ReplaceAll(pane.capture("-e", "-N"), "\n", "\r\n")).screen, 80),
		strings.ReplaceAll(describeScreen(term.screen, 80), " wraps", ""))

	shell := strings.ReplaceAll(counting(1, 40), "\r", "") + "$ vim\n$"
	quit := showInTmux(t, 80, 24, append(joined, filtered(recording[cut:]+"$ ")...))
	mustEqual(t, "text after quitting", quit.capture("-S", "-"), shell)

	left := showInTmux(t, 80, 24, append(painter.Leave(joined), '$'))
	mustEqual(t, "text after leaving", left.capture("-S", "-"), shell)
	mustEqual(t, "modes after leaving", left.format(modes), "0 0 0 0 0")
}

// tmux gives these emoji other widths than we do.
func TestTmuxKeepsAWidthMismatchToItsRow(t *testing.T) {
	var output strings.Builder
	for i := range 30 {
		fmt.Fprintf(&output, "%02d %s wraps on\r\n", i, strings.Repeat([]string{"⚠\ufe0f", "👍🏽"}[i%2], 8))
	}
	term := fed(20, 6, output.String()+"$")
	got := strings.Split(showInTmux(t, 20, 6, NewPainter(20, 6).Paint(nil, term, unlimited)).capture("-S", "-"), "\n")
	want := strings.Split(allText(term), "\n")
	mustEqual(t, "rows", len(got), len(want))
	for y := range want {
		mustEqual(t, fmt.Sprint("the start of row ", y), got[y][:1], want[y][:1])
	}
}

func TestTmuxKeepsAnAccentInTheLastColumnOfARowWithEmoji(t *testing.T) {
	term := fed(20, 6, "😀"+strings.Repeat("0", 16)+"Xe\u0301\r\n$")
	got := showInTmux(t, 20, 6, NewPainter(20, 6).Paint(nil, term, unlimited)).capture()
	mustEqual(t, "the screen", got, allText(term))
}
