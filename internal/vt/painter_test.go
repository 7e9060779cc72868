package vt

import (
	"bytes"
	"strings"
	"testing"
)

func TestLateViewerGetsModesAndLeavesClean(t *testing.T) {
	const modes = "\x1b[>3u\x1b[?1049h\x1b[?1002;1006;2004;1004;1h\x1b=\x1b[?25l\x1b[>1u\x1b[>4;2m\x1b[6 q\x1b]11;#102030\a\x1b]2;app\a"
	term := fed(20, 5, "$ app\r\n"+modes+"\x1b[c\x1b[6n\a\x1b]52;c;aGk=\a\x1b[?2026h"+counting(1, 500))
	v := newViewer(t, 20, 5)
	v.Write([]byte("\x1b]2;mine\a"))
	painted := v.painter.Paint(nil, term, unlimited)
	if bytes.Contains(painted, []byte("]52")) {
		t.Errorf("the clipboard is written: %q", painted)
	}
	v.show(painted)
	v.mustShow(term)
	mustEqual(t, "modes", describeModes(v.Terminal), describeModes(fed(20, 5, modes)))
	mustEqual(t, "title", v.Title(), "app")

	v.show(v.painter.Leave(nil))
	mustEqual(t, "modes after leaving", describeModes(v.Terminal), describeModes(fed(20, 5, "")))
	mustEqual(t, "title after leaving", v.Title(), "mine")
	mustEqual(t, "cursor after leaving", [2]int{v.x, v.y}, [2]int{0, 1})
	mustEqual(t, "leaving again", len(v.painter.Leave(nil)), 0)
}

func TestSwitchingSessionsKeepsBoth(t *testing.T) {
	v := newViewer(t, 10, 4)
	v.Write([]byte("local\r\n"))
	for _, output := range []string{"a\r\n$ ", counting(1, 6) + "$ ", "c"} {
		v.handOver(fed(10, 4, output))
		v.show(v.painter.Leave(nil))
	}
	mustEqual(t, "text", allText(v.Terminal), "local\na\n$\n1\n2\n3\n4\n5\n6\n$\nc")
}

func TestOnlyChangedRowsAreSent(t *testing.T) {
	term, v := fed(20, 4, "first\r\nsecond\r\nthird\r\nfourth"), newViewer(t, 20, 4)
	v.paint(term, unlimited)
	for _, c := range []struct{ output, want string }{
		{"", ""},
		{"\x1b[D", "\x1b[4;6H"},
		{"\x1b[2H2", beginFrame + "\x1b[2;1H\x1b[K2econd\x1b[2;2H" + endFrame},
		{"\x1b[4H\nfifth", beginFrame + "\x1b[4;1H\nfifth\x1b[4;6H" + endFrame},
	} {
		term.Write([]byte(c.output))
		mustEqual(t, "painted", string(v.painter.Paint(nil, term, unlimited)), c.want)
	}
}

func TestHistoryBeyondTheBudgetIsMarked(t *testing.T) {
	term, v := fed(20, 2, counting(1, 3)), newViewer(t, 20, 2)
	v.paint(term, unlimited)
	for _, output := range []string{counting(4, 50), counting(51, 90)} {
		term.Write([]byte(output))
		v.paint(term, 0)
	}
	mustEqual(t, "while deferred", allText(v.Terminal), "1\n2\n90")
	v.resume()
	v.paint(term, len("88\r\n89\r\n"))
	mustEqual(t, "caught up", string(v.AppendANSI(nil, true)), "1\n2\n\x1b[2m[85 lines skipped]\x1b[0m\n88\n89\n90\n")

	term.Write([]byte("91\r\n"))
	v.show(v.painter.Handover(nil, term, 0))
	mustEqual(t, "handed over", allText(v.Terminal), "1\n2\n[85 lines skipped]\n88\n89\n[1 line skipped]\n91")
}

func TestOnlyLinesThatAViewerMissedAreMarked(t *testing.T) {
	term := New(20, 2, 2)
	term.Write([]byte(counting(1, 9)))
	v := newViewer(t, 20, 2)
	v.paint(term, unlimited)
	term.Write([]byte(counting(10, 14)))
	v.paint(term, unlimited)
	mustEqual(t, "text", allText(v.Terminal), "7\n8\n[3 lines skipped]\n12\n13\n14")
	term.Write([]byte(counting(15, 19) + "\x1b[H\x1b[2J\x1b[3J" + counting(20, 21)))
	v.paint(term, unlimited)
	mustEqual(t, "text after a wipe", allText(v.Terminal), "20\n21")
}

func TestSmallViewerFollowsTheCursor(t *testing.T) {
	term, v := fed(20, 5, ""), newViewer(t, 6, 2)
	for _, c := range []struct{ output, want string }{
		{"a\r\nb\r\nc\r\nd", "c\nd"},
		{"\x1b[A", "c\nd"},
		{"\r0123456789", "789"},
		{"\x1b[H", "a\nb"},
		{"\x1b[?1049h\x1b[?25ltop\x1b[5;20H", "top"},
	} {
		term.Write([]byte(c.output))
		v.paint(term, unlimited)
		mustEqual(t, "screen", screenText(v.Terminal), c.want)
	}
}

func TestHistorySurvivesOneSidedResizes(t *testing.T) {
	for name, resize := range map[string]func(*Terminal, *viewer){
		"the session shrinks": func(term *Terminal, _ *viewer) { term.Resize(20, 3) },
		"the session grows":   func(term *Terminal, _ *viewer) { term.Resize(20, 9) },
		"the viewer shrinks":  func(_ *Terminal, v *viewer) { v.resize(20, 3) },
		"the viewer grows":    func(_ *Terminal, v *viewer) { v.resize(20, 9) },
	} {
		term, v := fed(20, 6, counting(1, 20)), newViewer(t, 20, 6)
		v.handOver(term)
		resize(term, v)
		v.paint(term, unlimited)
		term.Write([]byte(counting(21, 40)))
		v.paint(term, unlimited)
		term.Resize(v.Size())
		term.Write([]byte(counting(41, 50)))
		v.paint(term, unlimited)
		mustEqual(t, name, allText(v.Terminal), allText(term))
	}
}

func TestHandoverAtAnyByte(t *testing.T) {
	const output = "a─\x1b[4h⚠\ufe0f👨\u200d👩x\x1b[2b\x1b[4l\x1b]2;title\x1b\\\x1b[31m🇩🇪123456789\r\n"
	for cut := range len(output) {
		term, v := fed(8, 4, "rest\r"+output[:cut]), newViewer(t, 8, 4)
		v.handOver(term)
		pending, _ := term.Pending()
		term.Write([]byte(output[cut:]))
		v.follow(term, output[cut-pending:])
		mustEqual(t, output[:cut], describe(v.Terminal), describe(term))
	}
}

func TestPositionToken(t *testing.T) {
	at := fed(120, 40, counting(1, 999)+"\x1b[?1049h\x1b[?1003h\x1b[>1u\x1b]2;t\a").Position()
	token, _ := at.MarshalText()
	var read Position
	if err := read.UnmarshalText(token); err != nil || read != at || len(token) > 64 {
		t.Fatalf("%s gives %+v, %v", token, read, err)
	}
	for _, bad := range []string{"", "1.", "2." + string(token[2:]), string(token[:len(token)-2]), string(token) + "AAAA", "1.!", "1." + strings.Repeat("_", 100)} {
		if read.UnmarshalText([]byte(bad)) == nil || read != at {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestViewersOfOtherWidthsGetWholeLinesOfHistory(t *testing.T) {
	term := fed(10, 2, "\x1b[31mone long line, 漢字 too\x1b[m\r\n"+counting(1, 2))
	for cols, want := range map[int]string{
		30: "one long line, 漢字 too\n1\n2",
		8:  "one long\n line,\n漢字 too\n1\n2",
	} {
		v := newViewer(t, cols, 2)
		v.handOver(term)
		mustEqual(t, "text", allText(v.Terminal), want)
	}
}
