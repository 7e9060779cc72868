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
