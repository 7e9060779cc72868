package vt

import (
	"flag"
	"fmt"
	"strings"
	"testing"
)

var effort = flag.Int("effort", 1, "run this many times more seeds of each property")

func TestAnySplitGivesTheSameState(t *testing.T) {
	forSeeds(t, 400, func(g *generator) {
		cols, rows := g.size()
		output := g.anything(30) + g.pick("", "\xff", "\xe2\x94x", "\xf0\x9f\x1b[m") + g.anything(30)
		whole, pieces := fed(cols, rows, output), fed(cols, rows, "")
		for _, piece := range g.split(output) {
			pieces.Write(piece)
		}
		mustEqual(g, "state", describe(pieces), describe(whole))
		mustEqual(g, "position", pieces.Position(), whole.Position())
		mustEqual(g, "replies", string(pieces.TakeReplies()), string(whole.TakeReplies()))
	})
}

func TestCheckpointThenRestoreIsTheIdentity(t *testing.T) {
	forSeeds(t, 600, func(g *generator) {
		cols, rows := g.size()
		term := fed(cols, rows, g.anything(50))
		copied := restored(g, term)
		mustEqual(g, "state", describe(copied), describe(term))

		more := []byte(g.anything(10))
		term.Write(more)
		copied.Write(more)
		mustEqual(g, "state after more output", describeState(copied), describeState(term))
	})
}

func TestCompactingChangesNothing(t *testing.T) {
	forSeeds(t, 6, func(g *generator) {
		const historyLines = 600
		plain, compacted := New(90, 5, historyLines), New(90, 5, historyLines)
		var filler strings.Builder
		for step := range 12 {
			filler.Reset()
			for i := range g.IntN(400) {
				fmt.Fprintf(&filler, "%d.%d %s\r\n", step, i, strings.Repeat("x", g.IntN(120)))
			}
			output, cols, rows := filler.String()+g.output(5, words, renditions, unicodeText), 60+g.IntN(60), 1+g.IntN(300)
			for _, term := range []*Terminal{plain, compacted} {
				term.Write([]byte(output))
			}
			compacted.Compact()
			plain.Resize(cols, rows) // More rows take lines back out of history.
			compacted.Resize(cols, rows)
			mustEqual(g, "checkpoint", string(compacted.Checkpoint(nil, true)), string(plain.Checkpoint(nil, true)))
			mustEqual(g, "size", compacted.history.bytes, plain.history.bytes)
		}
	})
}

func TestFilteredOutputDrawsTheSameAndAsksNothing(t *testing.T) {
	forSeeds(t, 400, func(g *generator) {
		cols, rows := g.size()
		output := g.anything(40)
		var whole, pieces QueryFilter
		var got []byte
		for _, piece := range g.split(output) {
			got = pieces.Append(got, piece)
		}
		mustEqual(g, "split output", string(got), string(whole.Append(nil, []byte(output))))

		viewer := fed(cols, rows, string(got))
		mustEqual(g, "the viewer's replies", string(viewer.TakeReplies()), "")
		mustEqual(g, "the viewer's state", describe(viewer), describe(fed(cols, rows, output)))
	})
}

// A viewer is an emulator standing in for a user's terminal, fed as a session would feed it.
type viewer struct {
	*Terminal
	r       reporter
	painter *Painter
	filter  QueryFilter
	raw     bool
}

func newViewer(r reporter, cols, rows int) *viewer {
	return &viewer{Terminal: fed(cols, rows, ""), r: r, painter: NewPainter(cols, rows)}
}

// show writes painted output, which must be silent and leave nothing unfinished.
func (v *viewer) show(painted []byte) {
	v.r.Helper()
	v.TakeNotices()
	v.Write(painted)
	pending, _ := v.Pending()
	if pending > 0 || len(v.TakeReplies()) > 0 || len(v.TakeNotices()) > 0 || v.Modes().Synchronized {
		v.r.Fatalf("painted output asks, rings or is left open: %q", painted)
	}
}

func (v *viewer) paint(t *Terminal, budget int) {
	v.r.Helper()
	v.show(v.painter.Paint(nil, t, budget))
	v.raw = false
}

func (v *viewer) handOver(t *Terminal) {
	v.r.Helper()
	v.show(v.painter.Handover(nil, t, unlimited))
	v.raw, v.filter = true, QueryFilter{}
}

// follow passes on output that t has just had, if the viewer is raw.
func (v *viewer) follow(t *Terminal, output string) {
	if v.raw {
		v.Write(v.filter.Append(nil, []byte(output)))
		v.painter.Followed(t.Position())
	}
}

func (v *viewer) resize(cols, rows int) {
	v.Resize(cols, rows)
	v.painter.Resize(cols, rows)
	v.raw = false
}

// resume replaces the painter, as a reconnection does.
func (v *viewer) resume() {
	v.r.Helper()
	var at Position
	token, _ := v.painter.Position().MarshalText()
	if err := at.UnmarshalText(token); err != nil {
		v.r.Fatalf("token %s: %v", token, err)
	}
	v.painter = NewPainter(v.Size())
	v.painter.Followed(at)
}

// mustShow checks that the viewer shows the part of t around its cursor, in t's input modes.
func (v *viewer) mustShow(t *Terminal) {
	v.r.Helper()
	left, top := v.painter.left, v.painter.top
	for y := range v.rows {
		want := &blankRow
		if top+y < t.rows {
			want = t.screen.peek(top + y)
		}
		from, to := 0, min(v.cols, t.cols)
		if want.cellStart(left) < left {
			from++ // half of a wide cell
		}
		if want.cellStart(left+to) < left+to {
			to--
		}
		mustEqual(v.r, fmt.Sprint("row ", y), describeCells(v.screen.peek(y), from, to), describeCells(want, left+from, left+to))
		mustEqual(v.r, "padding", describeCells(v.screen.peek(y), t.cols, v.cols), describeCells(&blankRow, t.cols, v.cols))
	}
	if !t.modes.has(modeCursorHidden) {
		mustEqual(v.r, "cursor", [2]int{left + v.x, top + v.y}, [2]int{min(t.x, t.cols-1), t.y})
	}
	mustEqual(v.r, "screen", v.onAlt(), t.onAlt())
	mustEqual(v.r, "modes", v.modes.flags, t.modes.flags&^(layoutModes|modeSync))
	mustEqual(v.r, "keyboard flags", *v.keyStack(), *t.keyStack())
}

func TestRawAndPaintedViewersConverge(t *testing.T) {
	forSeeds(t, 400, func(g *generator) {
		cols, rows := g.size()
		term, v := fed(cols, rows, ""), newViewer(g, cols, rows)
		for range 12 {
			output := g.anything(8)
			term.Write([]byte(output))
			action := g.pick("lag", "follow", "follow", "paint", "defer", "hand over", "resume", "resize session", "resize viewer", "resize both")
			g.note("%s", action)
			if action == "follow" {
				v.follow(term, output)
				continue
			}
			v.raw = false
			switch action {
			case "paint", "defer":
				budget := map[string]int{"paint": 1 + g.IntN(100)}[action]
				v.paint(term, budget)
				v.mustShow(term)
				mustEqual(g, "a second paint", string(v.painter.Paint(nil, term, budget)), "")
			case "hand over":
				v.resize(term.Size())
				v.handOver(term)
			case "resume":
				v.resume()
			case "resize session":
				term.Resize(g.size())
			case "resize viewer":
				v.resize(g.size())
			case "resize both":
				term.Resize(g.size())
				v.resize(term.Size())
			}
		}
		if !v.raw {
			v.resize(term.Size())
			v.handOver(term)
		}
		// An untitled session leaves the viewer its own title, and a full stack loses that.
		v.titles = term.titles
		mustEqual(g, "state", describeState(v.Terminal), describeState(term))

		v.show(v.painter.Leave(nil))
		mustEqual(g, "modes after leaving", describeModes(v.Terminal), describeModes(fed(v.cols, v.rows, "")))
		mustEqual(g, "column after leaving", v.x, 0)
		if strings.Count(string(v.AppendText(nil, false)), "\n") > v.y {
			g.Fatalf("the cursor was left on row %d of\n%s", v.y, screenText(v.Terminal))
		}
	})
}

func describeModes(t *Terminal) string {
	tabs := make([]bool, t.cols)
	for x := range tabs {
		tabs[x] = t.isTab(x)
	}
	return fmt.Sprintf("%+v %t %d %d %v %v %v %v", t.modes, t.onAlt(), t.top, t.bottom, t.pen, t.charsets, tabs, t.palette.specs)
}

// numberedLines returns lines "<first>" and on, some long enough to wrap.
func numberedLines(g *generator, first, n int) string {
	var b strings.Builder
	for i := first; i < first+n; i++ {
		fmt.Fprintf(&b, "<%d>%s\r\n", i, g.pick("", "", " \x1b[31mred\x1b[m", " and some 漢字 that wrap"))
	}
	g.note("%q", b.String())
	return b.String()
}

func TestScrollbackHasEveryLineOnce(t *testing.T) {
	forSeeds(t, 300, func(g *generator) {
		cols, rows := 6+g.IntN(30), 1+g.IntN(8)
		g.note("size %dx%d", cols, rows)
		term, v := fed(cols, rows, ""), newViewer(g, cols, rows)
		for lines := 0; lines < 60; {
			n := g.IntN(7)
			output := numberedLines(g, lines, n)
			lines += n
			term.Write([]byte(output))
			action := g.pick("lag", "follow", "follow", "paint", "defer", "hand over", "resume", "resize", "restart", "visit")
			g.note("%s", action)
			if action == "follow" {
				v.follow(term, output)
				continue
			}
			v.raw = false
			switch action {
			case "paint":
				v.paint(term, unlimited)
			case "defer":
				v.paint(term, 0)
			case "hand over":
				v.handOver(term)
			case "resume":
				v.resume()
			case "resize":
				v.paint(term, unlimited)
				term.Resize(6+g.IntN(30), 1+g.IntN(8))
				g.note("to %dx%d", term.cols, term.rows)
				v.resize(term.Size())
			case "restart":
				term = restored(g, term)
			case "visit":
				term.Write([]byte("\x1b[?1049h<999>"))
				v.paint(term, unlimited)
				term.Write([]byte("\x1b[?1049l"))
			}
		}
		v.paint(term, unlimited)
		mustEqual(g, "text", allText(v.Terminal), allText(term))
	})
}

func TestReflowKeepsTextAndCursor(t *testing.T) {
	forSeeds(t, 400, func(g *generator) {
		output := g.output(40, words, unicodeText, func(g *generator) string { return g.pick(".\r\n", "\x1b[1m", "\x1b[m") }) + "$"
		cols, rows := 2+g.IntN(12), 1+g.IntN(6)
		g.note("size %dx%d", cols, rows)
		term := fed(cols, rows, output)
		for range 4 {
			cols, rows = 2+g.IntN(12), 1+g.IntN(6)
			g.note("size %dx%d", cols, rows)
			term.Resize(cols, rows)
		}
		term.Write([]byte("typed"))
		mustEqual(g, "text", string(term.AppendANSI(nil, true)), string(fed(cols, rows, output+"typed").AppendANSI(nil, true)))
	})
}
