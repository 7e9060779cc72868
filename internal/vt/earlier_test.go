package vt

import (
	"fmt"
	"strings"
	"testing"
)

// gather draws every piece before at, and puts each above what it has, as the page does.
func gather(t *testing.T, term *Terminal, at Bookmark, below string, between func()) (text string, pieces int) {
	t.Helper()
	for text = below; at != (Bookmark{}); pieces++ {
		between()
		token, _ := at.MarshalText()
		if err := at.UnmarshalText(token); err != nil {
			t.Fatal(err)
		}
		var drawing []byte
		drawing, at = term.Earlier(nil, at, 40)
		scratch := New(40, 5, 50_000)
		scratch.Write(append(drawing, '|'))
		text = strings.TrimSuffix(joined(scratch), "|\n") + text
	}
	return text, pieces
}

func joined(t *Terminal) string {
	return string(t.Capture(nil, CaptureOptions{History: true, Join: true}))
}

func TestTheScreenFirstAndThenEarlierIsAllOfHistoryOnce(t *testing.T) {
	var uneven strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&uneven, "\x1b[3%dm%d%s\r\n", i%8, i, strings.Repeat("é漢x", i%37))
	}
	for name, output := range map[string]string{"short lines": counting(1, 9000), "lines that wrap": uneven.String(), "one line": strings.Repeat("0123456", 40_000)} {
		t.Run(name, func(t *testing.T) {
			term, viewer, painter := New(40, 5, 50_000), New(40, 5, 50_000), NewPainter(40, 5)
			term.Write([]byte(output + "$"))
			want := joined(term)
			at := painter.ScreenFirst(term)
			first := painter.Handover(nil, term, AllHistory)
			if viewer.Write(first); len(first) > 2*nearHistory {
				t.Errorf("the first paint has %d bytes", len(first))
			}
			rows := 5
			got, pieces := gather(t, term, at, joined(viewer), func() {
				rows = 13 - rows
				term.Write([]byte(counting(1, 20)))
				term.Resize(30+rows, rows)
			})
			if got != want || pieces < 2 {
				t.Errorf("%d pieces gave %d bytes of text, want several and the same %d", pieces, len(got), len(want))
			}
		})
	}
}

func TestEarlierDrawsNothingOfLinesThatHaveGone(t *testing.T) {
	for name, later := range map[string]string{"wiped": "\x1b[3J" + counting(1, 1500), "pushed out": counting(1, 2000)} {
		term := New(40, 5, 2000)
		term.Write([]byte(counting(1, 1500)))
		at := NewPainter(40, 5).ScreenFirst(term)
		term.Write([]byte(later))
		if drawing, next := term.Earlier(nil, at, 40); at == (Bookmark{}) || len(drawing) > 0 || next != (Bookmark{}) {
			t.Errorf("%s: before %v come %d bytes, and then %v", name, at, len(drawing), next)
		}
	}
}

func TestAShortHistoryComesWithTheScreen(t *testing.T) {
	term := fed(20, 2, counting(1, 50))
	mustEqual(t, "bookmark", NewPainter(20, 2).ScreenFirst(term), Bookmark{})
}

func TestABookmarkIsNotTrusted(t *testing.T) {
	for _, token := range []string{"x", "1.2", "1.2.3.4", "-9223372036854775808.1.0"} {
		if err := new(Bookmark).UnmarshalText([]byte(token)); err == nil {
			t.Errorf("%q is taken", token)
		}
	}
}
