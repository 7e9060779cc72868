package vt

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// forSeeds runs a property for the same seeds each time, and names the seed that fails.
func forSeeds(t *testing.T, seeds int, property func(g *generator)) {
	t.Helper()
	for seed := range seeds * *effort {
		property(&generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), t: t, seed: seed})
	}
}

// A generator makes random terminal output, and reports failures along with what it made.
type generator struct {
	*rand.Rand
	t    *testing.T
	seed int
	log  []string
}

func (g *generator) Helper() { g.t.Helper() }

func (g *generator) Fatalf(format string, args ...any) {
	g.t.Helper()
	g.t.Fatalf("seed %d, after %s\n%s", g.seed, strings.Join(g.log, ", "), fmt.Sprintf(format, args...))
}

func (g *generator) note(format string, args ...any) {
	g.log = append(g.log, fmt.Sprintf(format, args...))
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) size() (cols, rows int) {
	cols, rows = 1+g.IntN(14), 1+g.IntN(6)
	g.note("size %dx%d", cols, rows)
	return cols, rows
}

// output joins up to n pieces, each from one of the sources.
func (g *generator) output(n int, sources ...func(*generator) string) string {
	var b strings.Builder
	for range 1 + g.IntN(n) {
		b.WriteString(sources[g.IntN(len(sources))](g))
	}
	g.note("%+q", b.String())
	return b.String()
}

// anything returns output of every valid kind.
func (g *generator) anything(n int) string {
	return g.output(n, words, words, unicodeText, looseUnicode, newlines, movements, edits, renditions,
		links, protections, settings, screens, inputModes, queries, brokenSequences)
}

// split cuts s at random.
func (g *generator) split(s string) (pieces [][]byte) {
	for len(s) > 0 {
		n := min(1+g.IntN(1+len(s)/3), len(s))
		pieces, s = append(pieces, []byte(s[:n])), s[n:]
	}
	return pieces
}

func words(g *generator) string {
	return g.pick("a", "bc", "def ", " ", "ghijklm", "nopq rstu vwxyz 0123", "#q")
}

func unicodeText(g *generator) string {
	return g.pick("é", "漢", "字漢字", "e\u0301", "😀", "👍🏽", "🇩🇪", "👨\u200d👩\u200d👧", "─", "한\u11ab")
}

func looseUnicode(g *generator) string {
	return g.pick("\u0301", "\u200d", "\ufe0f", "⚠", "⚠\ufe0f", "☝", "🏽", "🇩", "👩\u200d", "\u009b")
}

func newlines(g *generator) string { return g.pick("\r\n", "\r\n", "\n", "\r", "\x1bE", "\x1bD") }

// number returns a parameter, which may be left out.
func (g *generator) number() string { return g.pick("", "0", "1", "2", "2", "3", "4", "5", "9", "99") }

func movements(g *generator) string {
	return g.pick("\b", "\t", "\x1bM", "\x1b["+g.number()+";"+g.number()+"H",
		"\x1b["+g.number()+g.pick("A", "B", "C", "D"), "\x1b["+g.number()+g.pick("E", "F", "G", "d", "e", "a", "`", "I", "Z"))
}

func edits(g *generator) string {
	return "\x1b[" + g.pick(g.pick("", "1", "2")+g.pick("K", "J"), "K",
		g.number()+g.pick("@", "P", "X"), g.number()+g.pick("L", "M", "S", "T", "b", " @", " A", "'}", "'~"))
}

func renditions(g *generator) string {
	return "\x1b[" + g.pick("", "0", "0", "1", "2", "3", "4", "5", "7", "8", "9", "21", "22", "23;24", "25;27", "28;29", "53", "55",
		"31", "94", "42", "103", "39", "49", "38;5;200", "48;5;3;1", "38;2;1;2;3", "48:2::4:5:6", "38:5:7",
		"4:3", "4:0", "58:2::9:8:7", "58;5;4", "59") + "m"
}

func links(g *generator) string {
	return "\x1b]8;" + g.pick(";", ";", ";http://a", "id=1;http://b") + g.pick("\a", "\x1b\\")
}

func protections(g *generator) string {
	return g.pick(protect, protect, unprotect, "\x1b[?"+g.pick("", "1", "2")+g.pick("K", "J"))
}

func settings(g *generator) string {
	return g.pick("\x1b["+g.number()+";"+g.number()+"r", "\x1b[r", "\x1b[4h", "\x1b[4l", "\x1b[?7h", "\x1b[?7l", "\x1b[?6h", "\x1b[?6l",
		"\x1b7", "\x1b8", "\x1bH", "\x1b[g", "\x1b[3g", "\x1b(0", "\x1b(B", "\x1b)0", "\x0e", "\x0f", "\x1b*A\x1bn",
		"\x1b[?45h", "\x1b[20h", "\x1b[20l", "\x1b[!p", "\x1b#8")
}

func screens(g *generator) string {
	return g.pick("\x1b[?1049h", "\x1b[?1049l", "\x1b[?1049l", "\x1b[?47h", "\x1b[?1047l", "\x1b[?1048h", "\x1b[?1048l")
}

func inputModes(g *generator) string {
	return g.pick(
		"\x1b[?"+g.pick("1", "5", "9", "12", "25", "1000", "1002", "1003;1006", "1015", "1004;2048", "2004", "2026")+g.pick("h", "l"),
		g.pick("\x1b=", "\x1b>", "\x1b[>4;2m", "\x1b[>4m", "\x1b[5 q", "\x1b[ q"),
		g.pick("\x1b[>1u", "\x1b[>13u", "\x1b[<u", "\x1b[=2;2u", "\x1b[<9u"),
		g.pick("\x1b]2;one\a", "\x1b]0;två\x1b\\", "\x1b]2;\a", "\x1b[22t", "\x1b[23t"),
		g.pick("\x1b]4;1;#123456\a", "\x1b]11;red\a", "\x1b]104\a", "\x1b]111\a", "\x1b]4;2;?;3;blue\x1b\\"))
}

func queries(g *generator) string {
	return g.pick("\x1b[c", "\x1b[>c", "\x1b[6n", "\x1b[?2026$p", "\x1b[?u", "\x1b[18t", "\x1b[21t", "\x1bZ", "\x1b]11;?\a", "\x1b]10;?\x1b\\",
		"\x1bP$qm\x1b\\", "\x1bP+q544e\x1b\\", "\x1b]52;c;?\a", "\x1b_Gi=1,a=q;AAAA\x1b\\", "\a", "\x1b]52;c;aGk=\a", "\x1bPq#0~\x1b\\")
}

func brokenSequences(g *generator) string {
	return g.pick("\x1b\x1b[c[6n", "\x1b[1\n;2H", "\x1b[6\rn", "\x1b[3\x18", "\x1b[1?2m", "\x1b]2;cut\x1a", "\x1b]2;open\x1b[c", "\x1b[é", "\x1b[ !q", "\x7f\x00")
}
