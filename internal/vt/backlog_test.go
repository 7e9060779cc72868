package vt

import (
	"fmt"
	"strings"
	"testing"
)

// catchUp paints until the viewer is owed nothing, and returns the size of each paint.
func (v *viewer) catchUp(t *Terminal) (sizes []int) {
	for len(sizes) == 0 || v.painter.Partway() {
		painted := v.painter.Handover(nil, t, AllHistory)
		v.show(painted)
		sizes = append(sizes, len(painted))
	}
	return sizes
}

func TestHistoryInSharesEqualsHistoryAtOnce(t *testing.T) {
	forSeeds(t, 300, func(g *generator) {
		cols, rows := 6+g.IntN(30), 1+g.IntN(8)
		g.note("size %dx%d", cols, rows)
		term, v := fed(cols, rows, numberedLines(g, 0, 20)), newViewer(g, cols, rows)
		v.painter.share = 1 + g.IntN(200)
		for i := 1; i < 8; i++ {
			if v.paint(term, AllHistory); g.IntN(3) == 0 {
				v.resume()
			}
			term.Write([]byte(g.pick("\x1b[?1049h", "\x1b[?1049l"+numberedLines(g, 100*i, g.IntN(9)))))
		}
		v.catchUp(term)
		mustEqual(g, "state", describe(v.Terminal), describe(term))
	})
}

func TestSharesEndBetweenLines(t *testing.T) {
	term := fed(10, 2, strings.Repeat("a line of three short rows\r\n", 50)+"\r\n")
	v := newViewer(t, 30, 2)
	v.painter.share = 150
	if paints := len(v.catchUp(term)); paints < 10 {
		t.Fatalf("it took %d paints", paints)
	}
	mustEqual(t, "text", allText(v.Terminal)+"\n", strings.Repeat("a line of three short rows\n", 50))
}

func TestANarrowViewerIsSentEachLinkOnce(t *testing.T) {
	var output strings.Builder
	for i := range 100 {
		fmt.Fprintf(&output, "\x1b]8;;http://%d/%s\x1b\\%s\x1b]8;;\x1b\\\r\n", i, strings.Repeat("a", 200), strings.Repeat("text漢", 15))
	}
	term, v := fed(120, 2, output.String()+"\r\n"), newViewer(t, 2, 2)
	painted := v.painter.Paint(nil, term, AllHistory)
	for v.painter.Partway() {
		painted = v.painter.Paint(painted, term, AllHistory)
	}
	mustEqual(t, "links", strings.Count(string(painted), "http://"), 100)
	v.show(painted)
	v.Resize(120, 2)
	mustEqual(t, "text and links", string(v.AppendANSI(nil, true)), string(term.AppendANSI(nil, true)))
}

func TestScrollbackFollowsClearsAndWipes(t *testing.T) {
	forSeeds(t, 300, func(g *generator) {
		cols, rows := 6+g.IntN(30), 1+g.IntN(8)
		g.note("size %dx%d", cols, rows)
		term, v := fed(cols, rows, ""), newViewer(g, cols, rows)
		for i := range 12 {
			output := "\x1b[?1049l\x1b[99H" + numberedLines(g, 100*i, g.IntN(12)) + g.pick("", "\x1b[H\x1b[2J", "\x1b[3J", "\x1b[2J\x1b[3J\x1b[H") +
				numberedLines(g, 100*i+50, g.IntN(12)) + g.pick("", "", "\x1b[?1049h")
			term.Write([]byte(output))
			action := g.pick("lag", "paint", "defer", "resume", "restart")
			switch g.note("%q, %s", output, action); action {
			case "paint":
				v.paint(term, AllHistory)
			case "defer":
				v.paint(term, 0)
			case "resume":
				v.resume()
			case "restart":
				term = restored(g, term)
			}
		}
		v.handOver(term)
		mustEqual(g, "text", allText(v.Terminal), allText(term))
	})
}

func TestARedrawAfterAWipeIsNotDoubled(t *testing.T) {
	term, v := fed(20, 3, counting(1, 30)), newViewer(t, 15, 3)
	for _, rows := range []int{3, 9, 20, 3} { // Growing takes lines back out of history.
		term.Resize(20, rows)
		term.Write([]byte("\x1b[2J\x1b[3J\x1b[H" + counting(1, 30)))
		v.paint(term, AllHistory)
		mustEqual(t, "first lines", strings.Count("\n"+allText(v.Terminal), "\n1\n"), 1)
	}
	mustEqual(t, "text", allText(v.Terminal), allText(term))
}

func TestANewViewerKeepsItsScrollbackAfterAWipe(t *testing.T) {
	v := newViewer(t, 20, 2)
	v.Write([]byte(counting(1, 3)))
	v.paint(fed(20, 2, "\x1b[3Jx"), AllHistory)
	mustEqual(t, "text", allText(v.Terminal), "1\n2\n3\nx")
}

func TestRevisitingSendsEachLineOnce(t *testing.T) {
	terms := []*Terminal{fed(10, 3, ""), fed(10, 3, "")}
	var seen [2]Position
	v := newViewer(t, 10, 3)
	v.Write([]byte("local\r\n"))
	for i, output := range []string{counting(1, 4), counting(11, 13), "", "\x1b[?1049h", counting(5, 7)} {
		term := terms[i%2]
		term.Write([]byte(output))
		v.show(v.painter.MakeWay(nil))
		if i >= len(terms) {
			v.painter.Revisit(seen[i%2])
		}
		v.handOver(term)
		mustEqual(t, "screen", screenText(v.Terminal), screenText(term))
		seen[i%2] = v.painter.Position()
	}
	mustEqual(t, "text", allText(v.Terminal), "local\n1\n2\n11\n3\n4\n5\n6\n7")
}
