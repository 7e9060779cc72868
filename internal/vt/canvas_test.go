package vt

import (
	"fmt"
	"image"
	"math/rand/v2"
	"strings"
	"testing"
)

func scribble(random *rand.Rand, t *Terminal) {
	pieces := []string{"a", "word ", "界", "é", "e\u0301", "😀", "\r\n", "\x1b[31m", "\x1b[1;44m", "\x1b[m", "\x1b[K", "\x1b[2P", "\x1b]8;;http://a\a", "\x1b]8;;\a"}
	for range random.IntN(60) {
		t.Write([]byte(pieces[random.IntN(len(pieces))]))
		if random.IntN(9) == 0 {
			t.Write(fmt.Appendf(nil, "\x1b[%d;%dH", random.IntN(t.rows)+1, random.IntN(t.cols)+1))
		}
	}
}

// Each pane of a painted canvas has, cell for cell, what its terminal has alone.
func TestPanesOfACanvasShowTheirTerminals(t *testing.T) {
	const cols, rows = 41, 12
	random := rand.New(rand.NewPCG(5, 6))
	canvas, painter, viewer := NewCanvas(), NewPainter(cols, rows), New(cols, rows, 0)
	for round := range 60 {
		x, y := 2+random.IntN(cols-5), 1+random.IntN(rows-2)
		panes := map[image.Rectangle]*Terminal{}
		for _, area := range []image.Rectangle{image.Rect(0, 0, x, y), image.Rect(x+1, 0, cols, y), image.Rect(0, y, x, rows), image.Rect(x+1, y, cols, rows)} {
			panes[area] = New(area.Dx(), area.Dy(), 0)
		}
		for range 4 {
			canvas.Clear(cols, rows)
			for line := range rows {
				canvas.Text(image.Rect(x, line, x+1, line+1), Faint, "│")
			}
			for area, pane := range panes {
				scribble(random, pane)
				canvas.Screen(area, pane)
			}
			viewer.Write(painter.Paint(nil, canvas.Terminal(), 0))
			for area, pane := range panes {
				for i := range area.Dx() * area.Dy() {
					at := image.Pt(i%area.Dx(), i/area.Dx())
					if got, want := describeCell(viewer, area.Min.Add(at)), describeCell(pane, at); got != want {
						t.Fatalf("round %d: cell %v of %v is %s, not %s", round, at, area, got, want)
					}
				}
			}
			if again := painter.Paint(nil, canvas.Terminal(), 0); len(again) > 0 || strings.Count(string(viewer.AppendText(nil, false)), "│") != rows {
				t.Fatalf("round %d: a border is lost, or a still canvas is painted %q", round, again)
			}
		}
	}
}

func describeCell(t *Terminal, at image.Point) string {
	r := t.screen.peek(at.Y)
	x := r.cellStart(at.X)
	return fmt.Sprintf("%q%+d %v", r.appendCell(nil, x), at.X-x, r.styleAt(x))
}

func TestMouseReportsFollowTheProgramsModes(t *testing.T) {
	at := image.Pt(2, 3)
	reports := []Mouse{{0, at, false}, {32, at, false}, {35, at, false}, {0, at, true}}
	for modes, want := range map[string]string{
		"1006":      "",
		"9":         "\x1b[M #$",
		"1000":      "\x1b[M #$\x1b[M##$",
		"1000;1015": "\x1b[32;3;4M\x1b[35;3;4M",
		"1002;1006": "\x1b[<0;3;4M\x1b[<32;3;4M\x1b[<0;3;4m",
		"1003;1006": "\x1b[<0;3;4M\x1b[<32;3;4M\x1b[<35;3;4M\x1b[<0;3;4m",
	} {
		term := New(10, 10, 0)
		term.Write([]byte("\x1b[?" + modes + "h"))
		var got []byte
		for _, m := range reports {
			got = term.AppendMouse(got, m)
		}
		if string(got) != want {
			t.Errorf("with %s: %q", modes, got)
		}
	}
}
