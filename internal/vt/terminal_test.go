package vt

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestOutput(t *testing.T) {
	for _, c := range []struct{ name, output, want string }{
		{"invalid UTF-8", "a\xffb\xe2\x94c\xc0\xaf", "a�b�c��"},
		{"C1 controls", "a\u009b2Jb", "a2Jb"},
		{"a mark joins across SGR", "e\x1b[m\u0301x", "e\u0301x"},
		{"a mark with nothing before it", "\u0301x", "x"},
		{"a wide character wraps early", "123456789漢", "123456789\n漢"},
		{"a selector widens at the edge", "123456789⚠\ufe0fx", "123456789\n⚠\ufe0fx"},
		{"overwriting half a wide character", "漢字\x1b[2Gx", " x字"},
		{"line drawing", "\x1b(0lqk\x1b(Bq\x1b(A#", "┌─┐q£"},
		{"a saved cursor keeps its row as the screen scrolls", "a\r\nb\x1b7\r\nc\r\nd\x1b8!", "a\nb\nc!\nd"},
		{"a saved cursor keeps origin mode", "\x1b[2;3r\x1b[?6h\x1b7\x1b[?6l\x1b8\x1b[Hx", "\nx"},
		{"SU fills history", "a\r\nb\x1b[2S", "a\nb"},
		{"a region at the top fills history", "\x1b[3Hbar\x1b[1;2ra\r\nb\r\nc", "a\nb\nc\nbar"},
		{"DL does not", "a\r\nb\x1b[H\x1b[M", "b"},
		{"nor does the alternate screen", "a\x1b[?1049h1\r\n2\r\n3\r\n4\x1b[?1049lb", "ab"},
		{"ED 3 erases history", counting(1, 5) + "\x1b[3J", "4\n5"},
		{"RIS keeps it", counting(1, 5) + "\x1bcx", "1\n2\n3\n4\n5\nx"},
		{"ED 2 adds the screen to it", counting(1, 4) + "\x1b[H\x1b[2Jx", "1\n2\n3\n4\nx"},
		{"so does ED from the first cell", "a\r\n\r\nb\x1b[H\x1b[Jx", "a\n\nb\nx"},
		{"but not a blank screen", "   \r\x1b[J\x1b[44m\x1b[2J\x1b[2J\x1b[mx", "x"},
		{"nor the alternate one", "a\x1b[?1049halt\x1b[2J\x1b[?1049lb", "ab"},
		{"clear(1) leaves nothing", counting(1, 5) + "\x1b[H\x1b[2J\x1b[3Jx", "x"},
		{"reverse wrap", "\x1b[?45h0123456789a\b\b!", "012345678!\na"},
		{"shell integration is not shown", "\x1b]133;A\a$ \x1b]133;B\x1b\\ls\x1b]133;D;0\a", "$ ls"},
		{"an overlong string is skipped", "a\x1b]2;" + strings.Repeat("x", 3*maxStringLength) + "\ab", "ab"},
		{"an overlong sequence is skipped", "a\x1b[" + strings.Repeat("0", maxSequenceLength) + "5Cb", "ab"},
		{"excess parameters", "a\x1b[2" + strings.Repeat(";7", 2*maxParams) + "Cb", "a  b"},
		{"a huge count", "a\x1b[99999999999999999999Cb", "a        b"},
	} {
		mustEqual(t, c.name, allText(fed(10, 3, c.output)), c.want)
	}
}

func TestCapture(t *testing.T) {
	term := fed(6, 3, "old\r\n\x1b[1;31mred\x1b[m  \r\n\x1b]8;;http://a\alink\x1b]8;;\a\r\n\x1b[4:3;58;5;9;48;2;1;2;3mx\x1b[m\r\n")
	mustEqual(t, "screen", string(term.AppendText([]byte(">"), false)), ">link\nx\n")
	mustEqual(t, "history", string(term.AppendText(nil, true)), "old\nred\nlink\nx\n")
	mustEqual(t, "ANSI", string(term.AppendANSI(nil, true)),
		"old\n\x1b[1;31mred\x1b[0m\n\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\\n\x1b[4:3;48;2;1;2;3m\x1b[58:5:9mx\x1b[0m\n")
	mustEqual(t, "a blank screen", string(fed(6, 3, "\r\n").AppendText(nil, true)), "")
}

func TestTitleAndDirectory(t *testing.T) {
	term := fed(10, 3, "\x1b]0;a\tb\u009b\xffé\a\x1b[22t\x1b]2;vim\a\x1b]7;file://host/a%20b/%1b%25\x1b\\")
	mustEqual(t, "title", term.Title(), "vim")
	term = restored(t, term)
	term.Write([]byte("\x1b[23t"))
	mustEqual(t, "popped title", term.Title(), "ab�é")
	mustEqual(t, "directory", term.Directory(), "/a b/%")
	mustEqual(t, "unescaped directory", fed(10, 3, "\x1b]7;file:///100% #1?\a").Directory(), "/100% #1?")
	mustEqual(t, "long title", fed(10, 3, "\x1b]2;"+strings.Repeat("漢", 1000)+"\a").Title(), strings.Repeat("漢", maxTitleLength/3))
}

func TestNotices(t *testing.T) {
	term := fed(10, 3, "\a\a\x1b]2;t\a\x1b]9;built\a\x1b]9;4;1;50\a\x1b]777;notify;make;done\x1b\\")
	if got, want := term.TakeNotices(), []Notice{{Bell: true}, {Message: "built"}, {Message: "make: done"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for i := range 2 * maxNotices {
		term.Write(fmt.Appendf(nil, "\x1b]9;job %d\a", i))
	}
	mustEqual(t, "notices", len(term.TakeNotices()), maxNotices)
}

func TestModes(t *testing.T) {
	mustEqual(t, "modes", fed(10, 3, "\x1b[?1;2004;1049;2026h").Modes(), Modes{true, true, true, true})
	mustEqual(t, "after a reset", fed(10, 3, "\x1b[?1;2004;1049;2026h\x1bc").Modes(), Modes{})
}

func TestPending(t *testing.T) {
	for output, want := range map[string]string{
		"a\x1b[m":        "0 true",
		"a\xe2\x94":      "2 true",
		"a\x1b[3":        "3 true",
		"a\x1b[3\n":      "4 false",
		"\x1b]2;title":   "9 true",
		"\x1b]2;t\x1b":   "1 true",
		"\x1b[\n\x1b[31": "4 true",
	} {
		mustEqual(t, fmt.Sprintf("%q", output), fmt.Sprint(fed(10, 3, output).Pending()), want)
	}
}

func TestResizeKeepsThePrompt(t *testing.T) {
	term := fed(20, 5, counting(1, 9)+"\x1b]133;A\a~/some/place $ \x1b]133;B\a")
	for _, size := range [][2]int{{8, 5}, {8, 2}, {1, 1}, {2000, 2000}, {20, 5}} {
		term.Resize(size[0], size[1])
	}
	term.Write([]byte("ls"))
	mustEqual(t, "screen", screenText(term), "6\n7\n8\n9\n~/some/place $ ls")
	mustEqual(t, "history", allText(term), "1\n2\n3\n4\n5\n6\n7\n8\n9\n~/some/place $ ls")
}

func TestResizeUnderTheAlternateScreen(t *testing.T) {
	term := fed(10, 3, "0123456789abc\r\n$ \x1b[?1049h\x1b[Hfull 漢字")
	term.Resize(6, 4)
	mustEqual(t, "alternate screen", screenText(term), "full")
	term.Write([]byte("\x1b[?1049lls"))
	mustEqual(t, "main screen", screenText(term), "012345\n6789ab\nc\n$ ls")
}

func TestHistoryKeepsTheNewestLines(t *testing.T) {
	term := New(10, 2, 3000)
	term.Write([]byte(counting(1, 20000)))
	want := strings.ReplaceAll(counting(17000, 20000), "\r", "")
	mustEqual(t, "history", string(term.AppendText(nil, true)), want)
	term.Resize(10, 50)
	mustEqual(t, "history after a resize", string(term.AppendText(nil, true)), want)

	none := New(10, 2, 0)
	none.Write([]byte(counting(1, 9)))
	mustEqual(t, "without history", allText(none), "9")
}

// heapOf returns the bytes of heap that each of n values holds.
func heapOf(n int, build func() any) int {
	inUse := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	values := make([]any, n)
	before := inUse()
	for i := range values {
		values[i] = build()
	}
	defer runtime.KeepAlive(values)
	return (inUse() - before) / n
}

func TestMemory(t *testing.T) {
	log := string(colouredLog(12000))
	idle := fed(120, 40, "\x1b]0;user@host: ~\a\x1b[?2004h\x1b[1;32muser@host\x1b[m:\x1b[1;34m~\x1b[m$ ")
	for _, c := range []struct {
		name     string
		n, limit int
		build    func() any
	}{
		{"an idle terminal", 200, 3 << 10, func() any { return restored(t, idle) }},
		{"a raw viewer's painter", 200, 1 << 10, func() any {
			p := NewPainter(120, 40)
			p.Handover(nil, idle, unlimited)
			return p
		}},
		{"full history", 2, 1100 << 10, func() any { return fed(120, 40, log) }},
		{"endless marks and strings", 2, 64 << 10, func() any {
			return fed(120, 40, strings.Repeat("\re\u0301\u0302", 9999)+strings.Repeat("\u0301", 9999)+"\x1b]2;"+strings.Repeat("x", 1<<20))
		}},
	} {
		size := heapOf(c.n, c.build)
		t.Logf("%s: %d bytes", c.name, size)
		if size > c.limit {
			t.Errorf("%s takes %d bytes, over %d", c.name, size, c.limit)
		}
	}
	runtime.KeepAlive(log)
}

func TestHyperlinksAreBounded(t *testing.T) {
	term := New(100, 30, 10)
	for i := range 2990 {
		term.Write(fmt.Appendf(nil, "\x1b]8;;http://%d/%s\ax", i, strings.Repeat("a", 3000)))
	}
	held := 0
	for y := range term.rows {
		for _, s := range term.main.peek(y).spans {
			if s.linked() {
				held += len(s.link.Value())
			}
		}
	}
	if painted := len(term.Checkpoint(nil, true)); held == 0 || held > maxLinkBytes || painted > 100*30*2*linkBytesPerColumn {
		t.Errorf("the screen holds %d bytes of links, and paints as %d", held, painted)
	}
	mustEqual(t, "text", strings.Count(screenText(term), "x"), 2990)
}

func TestHeavyLinesShortenHistory(t *testing.T) {
	term := New(200, 2, 100)
	for range 300 {
		term.Write([]byte(strings.Repeat("\x1b[38;2;1;2;3;48;2;4;5;6ma\x1b[38;2;7;8;9mb", 100) + "\r\n"))
	}
	if h := &term.history; h.len() == 0 || h.bytes > 101*historyBytesPerLine+chunkSize {
		t.Errorf("history holds %d lines in %d bytes", h.len(), h.bytes)
	}
}

func TestCaptureJoinsWrappedRows(t *testing.T) {
	const text = "a long   line with 漢字 in it\n123456\n\nshort\nand the last one\n"
	term := fed(6, 2, strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\r\n"))
	for _, cols := range []int{6, 2, 11} {
		term.Resize(cols, 2)
		mustEqual(t, "text", string(term.Capture(nil, CaptureOptions{History: true, Join: true})), text)
	}
	styled := fed(4, 3, "\x1b[1\"q\x1b[31mabcdef\x1b[m").Capture(nil, CaptureOptions{ANSI: true, Join: true})
	mustEqual(t, "ANSI", string(styled), "\x1b[31mabcdef\x1b[0m\n")
}

func TestSGRLeavesProtectionAlone(t *testing.T) {
	term := fed(10, 3, "\x1b[1\"q\x1b[1ma\x1b[mb\x1b[0;31mc\x1b[0\"qd\x1b[1\"q")
	mustEqual(t, "DECRQSS", ask(term, "\x1bP$q\"q\x1b\\"), "\x1bP1$r1\"q\x1b\\")
	term.Write([]byte("\x1b[?2K"))
	mustEqual(t, "text", screenText(term), "abc")
}
