package vt

import (
	"strings"
	"testing"
)

func ask(t *Terminal, query string) string {
	t.Write([]byte(query))
	return string(t.TakeReplies())
}

func TestProgramsAreToldOfTheDisplay(t *testing.T) {
	term := fed(20, 10, "")
	term.SetDisplay(Display{Sixel: true, CellWidth: 7, CellHeight: 15})
	for query, want := range map[string]string{
		"\x1b[c":     "\x1b[?62;4;22c",
		"\x1b[14t":   "\x1b[4;150;140t",
		"\x1b[16t":   "\x1b[6;15;7t",
		"\x1b[?1;1S": "\x1b[?1;0;256S",
		"\x1b[?2;1S": "\x1b[?2;0;140;150S",
		"\x1b[?3;1S": "\x1b[?3;3;0S",
	} {
		mustEqual(t, query[1:], ask(term, query), want)
	}
}

func TestAnImageMovesTheCursorWhereViewersShowIt(t *testing.T) {
	for image, row := range map[string]int{
		`q"1;1;8;20#0~`: 0,
		`q"1;1;8;21#0~`: 1,
		`0;1q"1;1;8;90` + strings.Repeat("~", 2*maxStringLength): 4,
		"q" + strings.Repeat("~-", 7):                            2,
		`q"1;1;8;99999999999`:                                    9,
		"tmux;x":                                                 0,
	} {
		output := "ab\x1bP" + image + "\x1b\\"
		term := fed(20, 10, "")
		term.SetDisplay(Display{Sixel: true})
		term.Write([]byte(output))
		mustEqual(t, "the cursor", [2]int{term.x, term.y}, [2]int{2, row})
		mustEqual(t, "its row with no such viewer", fed(20, 10, output).y, 0)
	}
}

func TestAChangeOfColoursIsReportedIfWanted(t *testing.T) {
	term := fed(20, 10, "")
	change := func(grey uint8) string {
		term.SetColors([3]uint8{^grey, ^grey, ^grey}, [3]uint8{grey, grey, grey})
		return string(term.TakeReplies())
	}
	mustEqual(t, "unwanted", change(0xf0), "")
	mustEqual(t, "the mode", ask(term, "\x1b[?2031$p\x1b[?2031h\x1b[?2031$p"), "\x1b[?2031;2$y\x1b[?2031;1$y")
	mustEqual(t, "no change", change(0xf0), "")
	mustEqual(t, "to dark", change(0x10), "\x1b[?997;1n")
	term = restored(t, term)
	mustEqual(t, "to light, after a restart", change(0xf0), "\x1b[?997;2n")
	term.Write([]byte("\x1bc"))
	mustEqual(t, "after a reset", change(0x10), "")
}
