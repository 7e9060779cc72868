package vt

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	caseCols, caseRows = 10, 5

	// letters fills the screen, and leaves the cursor at the top left.
	letters = "aaaaaaaaa\r\nbbbbbbbbb\r\nccccccccc\r\nddddddddd\r\neeeeeeeee\x1b[H"
	// ladder names each row, and leaves the cursor at the top left.
	ladder = "1\r\n2\r\n3\r\n4\r\n5\x1b[H"
)

// A screenCase is output for a blank terminal, and the rows that it leaves, with "|" between them.
// A "*" in the output shows where the cursor had got to.
type screenCase struct{ name, output, want string }

// tmuxCases are judged by tmux as well as by the emulator.
var tmuxCases = []screenCase{
	{"CR", "abc\r*", "*bc"},
	{"LF keeps the column", "ab\n*", "ab|  *"},
	{"VT and FF are LF", "a\vb\f*", "a| b|  *"},
	{"LF scrolls at the bottom", ladder + "\x1b[5H\n*", "2|3|4|5|*"},
	{"BS", "abc\b\b*", "a*c"},
	{"BS stops at the edge", "a\r\nb\b\b\b*", "a|*"},
	{"NUL and DEL are ignored", "a\x00\x7f*", "a*"},
	{"CAN ends a sequence", "a\x1b[3\x18C*", "aC*"},
	{"SUB ends a sequence", "a\x1b[3\x1aC*", "aC*"},
	{"ESC starts a sequence again", "a\x1b[3\x1b[2C*", "a  *"},
	{"a control acts inside a sequence", "abc\x1b[\r2C*", "ab*"},
	{"strings are not shown", "a\x1b]2;t\ab\x1b_x\x1b\\c\x1b^y\x1b\\*", "abc*"},

	{"text wraps", "0123456789ab*", "0123456789|ab*"},
	{"a full row waits to wrap", "0123456789\r\n*", "0123456789|*"},
	{"CR cancels a pending wrap", "0123456789\r*", "*123456789"},
	{"SGR keeps a pending wrap", "0123456789\x1b[1m*", "0123456789|*"},
	{"CUP cancels a pending wrap", "0123456789\x1b[1;10H*", "012345678*"},
	{"a wrap scrolls at the bottom", ladder + "\x1b[5;9Hab*", "2|3|4|5       ab|*"},
	{"without DECAWM the last cell is overwritten", "\x1b[?7l0123456789ab*", "012345678*"},
	{"DECAWM comes back", "\x1b[?7l\x1b[?7h0123456789*", "0123456789|*"},

	{"wide characters", "漢字\x1b[6G*", "漢字 *"},
	{"a wide character wraps whole", "012345678漢*", "012345678|漢*"},
	{"the first half of a wide character is overwritten", "漢字\r*", "* 字"},
	{"a combining mark takes no cell", "e\u0301x\x1b[3G*", "e\u0301x*"},
	{"a mark joins the last cell", "012345678e\u0301*", "012345678e\u0301|*"},

	{"CUP", "\x1b[3;4H*", "||   *"},
	{"CUP's defaults", "\x1b[3;4H\x1b[;2Ha\x1b[2Hb\x1b[0;0H*", "*a|b"},
	{"CUP stops at the edges", "\x1b[99;99H*", "||||         *"},
	{"HVP", "\x1b[2;3f*", "|  *"},
	{"CUU", "\x1b[4;2H\x1b[2Aa\x1b[9A*", "  *| a"},
	{"CUD", "\x1b[Ba\x1b[9B*", "|a||| *"},
	{"CUF", "\x1b[0Ca\x1b[99C*", " a       *"},
	{"CUB", "abcde\x1b[2Dx\x1b[99D*", "*bcxe"},
	{"CNL", "ab\x1b[2E*", "ab||*"},
	{"CPL", "\x1b[4;5H\x1b[2F*", "|*"},
	{"CHA and HPA", "\x1b[5Ga\x1b[2`*", " *  a"},
	{"VPA", "ab\x1b[3d*", "ab||  *"},
	{"IND", "a\x1bD*", "a| *"},
	{"NEL", "a\x1bE*", "a|*"},
	{"RI", "\x1b[3;2H\x1bM*", "| *"},
	{"RI scrolls at the top", ladder + "\x1bM*", "*|1|2|3|4"},
	{"DECSC and DECRC", "ab\x1b7\x1b[4;7Hc\x1b8*", "ab*|||      c"},
	{"SCOSC and SCORC", "ab\x1b[s\x1b[4;7Hc\x1b[u*", "ab*|||      c"},
	{"DECRC with nothing saved", "\x1b[3;3H\x1b8*", "*"},

	{"HT", "a\t*", "a       *"},
	{"HT stops at the edge", "\t\t\t*", "         *"},
	{"HT erases nothing", "abcdefghi\r\t*", "abcdefgh*"},
	{"HTS", "\x1b[4G\x1bH\r\ta\t*", "   a    *"},
	{"TBC here", "\x1b[9G\x1b[g\r\t*", "         *"},
	{"TBC everywhere", "\x1b[4G\x1bH\x1b[3g\r\t*", "         *"},
	{"CBT", "\x1b[4G\x1bH\x1b[10G\x1b[2Z*", "   *"},

	{"EL to the end", "abcdef\x1b[3G\x1b[K", "ab"},
	{"EL from the start", "abcdef\x1b[3G\x1b[1K", "   def"},
	{"EL of the row", "abcdef\x1b[3G\x1b[2K*", "  *"},
	{"ED below", letters + "\x1b[2;4H\x1b[J", "aaaaaaaaa|bbb"},
	{"ED above", letters + "\x1b[4;4H\x1b[1J", "|||    ddddd|eeeeeeeee"},
	{"ED of the screen leaves the cursor", letters + "\x1b[2;4H\x1b[2J*", "|   *"},
	{"ED 3 leaves the screen", ladder + "\x1b[3J", "1|2|3|4|5"},
	{"ECH", "abcdef\x1b[2G\x1b[3X*", "a*  ef"},
	{"ECH stops at the edge", letters + "\x1b[3G\x1b[99X\x1b[3H\x1b[J", "aa|bbbbbbbbb"},
	{"ICH", "abcdef\x1b[3G\x1b[2@*", "ab* cdef"},
	{"ICH pushes text off the edge", "0123456789\x1b[2G\x1b[3@", "0   123456"},
	{"DCH", "abcdef\x1b[2G\x1b[2P", "adef"},
	{"DCH stops at the edge", "abcdef\x1b[3G\x1b[99P*", "ab*"},
	{"IRM", "abcd\x1b[2G\x1b[4hxy\x1b[4l*", "axy*cd"},
	{"IRM pushes text off the edge", "0123456789\r\x1b[4hab", "ab01234567"},
	{"REP", "ab\x1b[3b*", "abbbb*"},
	{"IL", ladder + "\x1b[2H\x1b[2L*", "1|*||2|3"},
	{"IL of more than the screen", ladder + "\x1b[3H\x1b[99L", "1|2"},
	{"DL", ladder + "\x1b[2H\x1b[2M", "1|4|5"},
	{"DL of more than the screen", ladder + "\x1b[3H\x1b[99M", "1|2"},
	{"SU", ladder + "\x1b[2S\x1b[C*", "3*|4|5"},
	{"SD", ladder + "\x1b[2T*", "*||1|2|3"},
	{"DECALN", "\x1b[3;3H\x1b#8*", "*EEEEEEEEE" + strings.Repeat("|EEEEEEEEEE", 4)},

	{"DECSTBM moves the cursor home", "\x1b[3;3H\x1b[2;4r*", "*"},
	{"LF scrolls the region", ladder + "\x1b[2;4r\x1b[4H\n*", "1|3|4|*|5"},
	{"a wrap scrolls the region", ladder + "\x1b[2;4r\x1b[4;10Ha*", "1|3|4        a|*|5"},
	{"RI scrolls the region", ladder + "\x1b[2;4r\x1b[2H\x1bM*", "1|*|2|3|5"},
	{"LF below the region does not scroll", ladder + "\x1b[2;3r\x1b[5;2H\n\n*", "1|2|3|4|5*"},
	{"SU in the region", ladder + "\x1b[2;4r\x1b[S", "1|3|4||5"},
	{"SD in the region", ladder + "\x1b[2;4r\x1b[T", "1||2|3|5"},
	{"IL in the region", ladder + "\x1b[2;4r\x1b[3H\x1b[L", "1|2||3|5"},
	{"DL in the region", ladder + "\x1b[2;4r\x1b[2H\x1b[M", "1|3|4||5"},
	{"CUU and CUD stop at the margins", "\x1b[2;4r\x1b[3H\x1b[9Aa\x1b[9B*", "|a|| *"},
	{"margins in the wrong order are ignored", ladder + "\x1b[4;2r\x1b[5H\n*", "2|3|4|5|*"},
	{"DECSTBM's defaults", ladder + "\x1b[2;3r\x1b[r\x1b[5H\n*", "2|3|4|5|*"},
	{"DECOM counts from the margin", "\x1b[2;4r\x1b[?6ha\x1b[2;3H*", "|a|  *"},
	{"DECOM keeps the cursor in the region", "\x1b[2;4r\x1b[?6h\x1b[9H*", "|||*"},
	{"leaving DECOM moves the cursor home", "\x1b[2;4r\x1b[?6h\x1b[2;2H\x1b[?6l*", "*"},

	{"the alternate screen starts blank", "main\x1b[?1049h\x1b[2H*", "|*"},
	{"the main screen and its cursor come back", "main\x1b[?1049h\x1b[3Halt\x1b[?1049l*", "main*"},
	{"the alternate screen forgets", "\x1b[?1049hold\x1b[?1049l\x1b[?1049h\x1b[2H*", "|*"},
	{"mode 47 leaves the cursor", "main\x1b[?47h\x1b[3;2H\x1b[?47l*", "main|| *"},
	{"RIS", ladder + "\x1b[2;3r\x1b[?6h\x1b[4h\x1b[?7l\x1bcab\r0123456789*", "0123456789|*"},
}

// xtermCases use what tmux lacks, does its own way, or cannot show in a capture. xterm.js judges them.
var xtermCases = []screenCase{
	{"line drawing in G0", "\x1b(0lqk\x1b(Bq", "┌─┐q"},
	{"line drawing in G1", "\x1b)0x\x0ex\x0fx", "x│x"},
	{"the British set", "\x1b(A#\x1b(B#", "£#"},
	{"HPR and VPR", "a\x1b[2a\x1b[2e*", "a||   *"},
	{"CHT", "\x1b[3G\x1bH\r\x1b[2I*", "        *"},
	{"LNM", "\x1b[20hab\n*", "ab|*"},
	{"BS from a pending wrap", "0123456789\b*", "01234567*9"},
	{"reverse wrap", "\x1b[?45h0123456789a\b\b*", "012345678*|a"},
	{"the second half of a wide character is overwritten", "漢字\x1b[2G*", " *字"},
	{"REP wraps", "01234567x\x1b[3b*", "01234567xx|xx*"},
	{"IL moves to the first column", ladder + "\x1b[2;4H\x1b[L*", "1|*|2|3|4"},
	{"IL and DL do nothing outside the region", ladder + "\x1b[3;4r\x1b[L\x1b[5H\x1b[M", "1|2|3|4|5"},
	{"SL", "abcd\r\nefgh\x1b[2 @", "cd|gh"},
	{"SR", "abcd\r\nefgh\x1b[2 A", "  abcd|  efgh"},
	{"DECIC", "abcd\r\nefgh\x1b[2G\x1b[2'}", "a  bcd|e  fgh"},
	{"DECDC", "abcd\r\nefgh\x1b[2G\x1b[2'~", "ad|eh"},
	{"DECSEL spares protected cells", "ab\x1b[1\"qcd\x1b[0\"qef\x1b[?2K", "  cd"},
	{"DECSEL to the end", "ab\x1b[1\"qc\x1b[2\"qde\x1b[2G\x1b[?K", "a c"},
	{"DECSEL from the start", "a\x1b[1\"q漢\x1b[\"qde\x1b[4G\x1b[?1K", " 漢 e"},
	{"DECSED spares protected cells", letters + "\x1b[2;3H\x1b[1\"qX\x1b[?2J", "|  X"},
	{"DECSED below", letters + "\x1b[4;3H\x1b[1\"qX\x1b[2;5H\x1b[?J", "aaaaaaaaa|bbbb||  X"},
	{"DECSED above", letters + "\x1b[1;3H\x1b[1\"qX\x1b[4;5H\x1b[?1J", "  X|||     dddd|eeeeeeeee"},
	{"EL and ED spare nothing", "\x1b[1\"qab\x1b[1K\r\ncd\r\x1b[J*", "|*"},
	{"DECSC saves the protection", "\x1b[1\"q\x1b7\x1b[0\"q\x1b8a\x1b[0\"qb\x1b[?2K", "a"},
	{"DECSTR ends it", "\x1b[1\"qa\x1b[!pb\x1b[?2K", "a"},
	{"DECSTR", "abc\x1b[4h\x1b(0\x1b[!p\rq", "qbc"},
}

func (c screenCase) mustBe(t *testing.T, how, screen string) {
	t.Helper()
	if got := strings.ReplaceAll(screen, "\n", "|"); got != c.want {
		t.Errorf("%s, %s: got %q, want %q", c.name, how, got, c.want)
	}
}

// Wherever a viewer joins or the server restarts, the rest of the output has the same effect.
func TestScreens(t *testing.T) {
	for _, c := range slices.Concat(tmuxCases, xtermCases) {
		term := fed(caseCols, caseRows, c.output)
		c.mustBe(t, "direct", screenText(term))
		c.mustBe(t, "painted", screenText(fed(caseCols, caseRows, string(NewPainter(term.Size()).Paint(nil, term, unlimited)))))
		for cut := range len(c.output) + 1 {
			before := fed(caseCols, caseRows, c.output[:cut])
			pending, replayable := before.Pending()
			if !replayable {
				continue
			}
			rest := c.output[cut-pending:]
			joined := string(NewPainter(before.Size()).Handover(nil, before, unlimited)) + string(filtered(rest))
			c.mustBe(t, fmt.Sprint("joined at ", cut), screenText(fed(caseCols, caseRows, joined)))
			restarted := restored(t, before)
			restarted.Write([]byte(rest))
			c.mustBe(t, fmt.Sprint("restored at ", cut), screenText(restarted))
		}
	}
}

func TestScreensAgreeWithTmux(t *testing.T) {
	t.Parallel()
	for _, c := range tmuxCases {
		t.Run(c.name, func(t *testing.T) {
			c.mustBe(t, "in tmux", showInTmux(t, caseCols, caseRows, []byte(c.output)).capture())
		})
	}
}

func TestScreensAgreeWithXterm(t *testing.T) {
	var scripts []script
	for _, c := range xtermCases {
		scripts = append(scripts, script{[2]int{caseCols, caseRows}, []byte(c.output)})
	}
	for i, screen := range playOnXterm(t, scripts) {
		var rows []string
		for _, cells := range screen.Rows {
			var text strings.Builder
			for _, cell := range cells {
				text.WriteString(cell.Text)
			}
			rows = append(rows, strings.TrimRight(text.String(), " "))
		}
		xtermCases[i].mustBe(t, "in xterm.js", strings.TrimRight(strings.Join(rows, "\n"), "\n"))
	}
}
