package vt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A script is what xterm.js is given: sizes as [2]int, and output as []byte.
type script []any

type xtermCell struct{ Text, Style string }

type xtermScreen struct {
	Rows    [][]xtermCell
	History []string
	X, Y    int
	Alt     bool
	Replies string
}

func playOnXterm(t *testing.T, scripts []script) []xtermScreen {
	t.Helper()
	if _, err := os.Stat("../../node_modules/@xterm/headless"); err != nil {
		t.Skip("@xterm/headless is not installed: run npm ci")
	}
	input, err := json.Marshal(scripts)
	if err != nil {
		t.Fatal(err)
	}
	node := exec.CommandContext(t.Context(), "node", "testdata/xterm.mjs")
	node.Stdin, node.Stderr = bytes.NewReader(input), os.Stderr
	output, err := node.Output()
	if err != nil {
		t.Fatalf("node: %v", err)
	}
	var screens []xtermScreen
	if err := json.Unmarshal(output, &screens); err != nil || len(screens) != len(scripts) {
		t.Fatalf("got %d screens for %d scripts: %v", len(screens), len(scripts), err)
	}
	return screens
}

func xtermColor(c color) string {
	switch {
	case c >= rgbColor:
		return fmt.Sprint("rgb", c-rgbColor)
	case c >= indexedColor:
		return fmt.Sprint("indexed", c-indexedColor)
	case c >= namedColor:
		return fmt.Sprint("named", c-namedColor)
	default:
		return ""
	}
}

func xtermCellAt(r *row, x int) xtermCell {
	var cell xtermCell
	if r.cellStart(x) == x {
		cell.Text = string(r.appendCell(nil, x))
	}
	st := r.styleAt(x)
	cell.Style = xtermColor(st.fg) + "," + xtermColor(st.bg) + ","
	for _, a := range []attributes{bold, dim, italic, blink, inverse, invisible, struck, overlined} {
		cell.Style += fmt.Sprint(min(st.attrs&a, 1))
	}
	if st.linked() {
		cell.Style += ",link"
	} else {
		cell.Style += fmt.Sprint(",", st.attrs&underlineBits/underlineUnit)
	}
	return cell
}

func (s *xtermScreen) mustMatch(r reporter, t *Terminal) {
	r.Helper()
	for y, cells := range s.Rows {
		for x, cell := range cells {
			if want := xtermCellAt(t.screen.peek(y), x); cell != want {
				r.Fatalf("cell %d,%d: xterm.js has %+q, and we have %+q in\n%s", x, y, cell, want, screenText(t))
			}
		}
	}
	mustEqual(r, "xterm.js's cursor", [2]int{s.X, s.Y}, [2]int{t.x, t.y})
	mustEqual(r, "xterm.js's screen", s.Alt, t.onAlt())
	mustEqual(r, "xterm.js's replies", s.Replies, "")
}

func (s *xtermScreen) mustHaveHistory(r reporter, t *Terminal) {
	r.Helper()
	history, _ := strings.CutSuffix(string(t.AppendText(nil, true)), string(t.AppendText(nil, false)))
	mustEqual(r, "xterm.js's history", strings.TrimRight(strings.Join(s.History, "\n"), "\n"), strings.TrimRight(history, "\n"))
}

func filtered(output string) []byte { return new(QueryFilter).Append(nil, []byte(output)) }

// The agreed sources keep clear of where we follow xterm and xterm.js does not.
// docs/terminal.md lists those differences.
func agreedSettings(g *generator) string {
	return g.pick("\x1b["+g.number()+";"+g.number()+"r", "\x1b[r", "\x1b[4h", "\x1b[4l", "\x1bH", "\x1b[g", "\x1b[3g",
		"\x1b(0lqk\x1b(B", "\x1b)0\x0exq\x0f", "\x1b[20h", "\x1b[20l", "\x1b[!p", "\x1b[?7l\x1b[2K"+words(g)+"\x1b[?7h",
		"\x1b7"+movements(g)+"\x1b[31m\x1b8", "\x1b[?6h\x1b["+g.number()+"Hx\x1b[?6l", "\x1b[r\x1b[?1049h"+words(g)+"\x1b[?1049l")
}

func agreedEdits(g *generator) string {
	edit := edits(g)
	if strings.HasSuffix(edit, "T") {
		return "\x1b[49m" + edit
	}
	return edit
}

func agreedUnicode(g *generator) string {
	return g.pick("\x1b[m"+unicodeText(g), "\x1b[m\x1b[4l⚠\ufe0f", "\r漢")
}

// A comparison is a script for xterm.js, and the terminal that it should end up like.
type comparison struct {
	reporter reporter
	script   script
	want     *Terminal
}

func compareWithXterm(t *testing.T, comparisons []comparison, history bool) {
	t.Helper()
	var scripts []script
	for _, c := range comparisons {
		scripts = append(scripts, c.script)
	}
	for i, s := range playOnXterm(t, scripts) {
		c := comparisons[i]
		if s.mustMatch(c.reporter, c.want); history {
			s.mustHaveHistory(c.reporter, c.want)
		}
	}
}

func TestGeneratedOutputAgreesWithXterm(t *testing.T) {
	var comparisons []comparison
	forSeeds(t, 300, func(g *generator) {
		cols, rows := 2+g.IntN(14), 2+g.IntN(6)
		g.note("size %dx%d", cols, rows)
		// Until it has scrollback, xterm.js throws on an ED 1 in the last cell.
		output := strings.Repeat("\n", rows) + "\x1b[H" + g.output(40, words, words, agreedUnicode, newlines, movements, agreedEdits, renditions, agreedSettings, queries, brokenSequences)
		comparisons = append(comparisons, comparison{g, script{[2]int{cols, rows}, filtered(output)}, fed(cols, rows, output)})
	})
	compareWithXterm(t, comparisons, false)
}

func TestPaintedOutputAgreesWithXterm(t *testing.T) {
	var comparisons []comparison
	forSeeds(t, 200, func(g *generator) {
		cols, rows := 2+g.IntN(14), 2+g.IntN(6)
		g.note("size %dx%d", cols, rows)
		term, painter := fed(cols, rows, ""), NewPainter(cols, rows)
		var painted []byte
		for range 3 {
			term.Write([]byte(g.anything(20)))
			painted = painter.Paint(painted, term, unlimited)
		}
		comparisons = append(comparisons, comparison{g, script{[2]int{cols, rows}, painter.Handover(painted, term, unlimited)}, term})
	})
	compareWithXterm(t, comparisons, true)
}

// The recordings are of each program at 80x24, with the letters in vttest's text scrambled.
func TestRecordingsAgreeWithXterm(t *testing.T) {
	const cuts = 6
	size := [2]int{80, 24}
	for _, program := range []string{"vim", "less", "htop", "tmux", "vttest"} {
		t.Run(program, func(t *testing.T) {
			recording := []byte(readFile(t, filepath.Join("testdata", program+".ansi")))
			var comparisons []comparison
			var sofar string
			for piece := range slices.Chunk(recording, len(recording)/(cuts**effort)+1) {
				before := fed(size[0], size[1], sofar)
				pending, _ := before.Pending()
				joined := NewPainter(before.Size()).Handover(nil, before, unlimited)
				joined = append(joined, filtered(sofar[len(sofar)-pending:]+string(piece))...)
				sofar += string(piece)
				want := fed(size[0], size[1], sofar)
				comparisons = append(comparisons, comparison{t, script{size, filtered(sofar)}, want}, comparison{t, script{size, joined}, want})
			}
			compareWithXterm(t, comparisons, false)
		})
	}
}

// A browser reflows by itself when its pane is resized, and is then painted over.
func TestResizedXtermKeepsEveryLineOnce(t *testing.T) {
	var comparisons []comparison
	forSeeds(t, 60, func(g *generator) {
		term, painter := fed(20, 6, ""), NewPainter(20, 6)
		steps := script{[2]int{20, 6}}
		for i := range 4 {
			term.Write([]byte(numberedLines(g, 100*i, 30)))
			steps = append(steps, painter.Paint(nil, term, unlimited))
			cols, rows := 10+g.IntN(25), 2+g.IntN(8)
			g.note("size %dx%d", cols, rows)
			term.Resize(cols, rows)
			painter.Resize(cols, rows)
			steps = append(steps, [2]int{cols, rows}, painter.Handover(nil, term, unlimited))
		}
		comparisons = append(comparisons, comparison{g, steps, term})
	})
	compareWithXterm(t, comparisons, true)
}
