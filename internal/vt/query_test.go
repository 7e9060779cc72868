package vt

import (
	"fmt"
	"strings"
	"testing"
)

func TestEachQueryIsAnsweredOnceAndWithheld(t *testing.T) {
	const state = "\x1b[2;9r\x1b[?6h\x1b[2;3H\x1b[1;31m\x1b[>5u\x1b[>4;2m\x1b[?2004h\x1b[4 q\x1b]4;9;rgb:1/23/456\a"
	for query, want := range map[string]string{
		"\x1b[c":                 "\x1b[?62;22c",
		"\x1bZ":                  "\x1b[?62;22c",
		"\x1b[>0c":               "\x1b[>1;277;0c",
		"\x1b[=c":                "\x1bP!|00000000\x1b\\",
		"\x1b[>q":                "\x1bP>|panemux\x1b\\",
		"\x1b[5n":                "\x1b[0n",
		"\x1b[6n":                "\x1b[2;3R",
		"\x1b[?6n":               "\x1b[?2;3R",
		"\x1b[?996n":             "\x1b[?997;2n",
		"\x1b[4$p":               "\x1b[4;2$y",
		"\x1b[?2004$p":           "\x1b[?2004;1$y",
		"\x1b[?25$p":             "\x1b[?25;1$y",
		"\x1b[?1049$p":           "\x1b[?1049;2$y",
		"\x1b[?2048$p":           "\x1b[?2048;0$y",
		"\x1b[?u":                "\x1b[?5u",
		"\x1b[?4m":               "\x1b[>4;2m",
		"\x1b[?2;1S":             "\x1b[?2;3;0S",
		"\x1b[14t":               "\x1b[4;200;200t",
		"\x1b[16t":               "\x1b[6;20;10t",
		"\x1b[18t":               "\x1b[8;10;20t",
		"\x1bP$qm\x1b\\":         "\x1bP1$r0;1;31m\x1b\\",
		"\x1bP0$qr\x1b\\":        "\x1bP1$r2;9r\x1b\\",
		"\x1bP$q q\x1b\\":        "\x1bP1$r4 q\x1b\\",
		"\x1bP$qls\n\x1b\\":      "\x1bP0$r\x1b\\",
		"\x1bP+q436f;78\x1b\\":   "\x1bP1+r436f=323536\x1b\\\x1bP0+r78\x1b\\",
		"\x1bP+qrm -rf\x1b\\":    "\x1bP0+r\x1b\\",
		"\x1b]10;?;?\a":          "\x1b]10;rgb:0101/0202/0303\a\x1b]11;rgb:fafa/fbfb/fcfc\a",
		"\x1b]011;?\x1b\\":       "\x1b]11;rgb:fafa/fbfb/fcfc\x1b\\",
		"\x1b]4;9;?;196;?\a":     "\x1b]4;9;rgb:1111/2323/4545\a\x1b]4;196;rgb:ffff/0000/0000\a",
		"\x1b]11;?\x1b\\\x1b[5n": "\x1b]11;rgb:fafa/fbfb/fcfc\x1b\\\x1b[0n",

		"\x1b]52;c;?\a":   "",
		"\x1b]5\n2;c;?\a": "",
		"\x1b[88;1;1;2;2$x\x1b[1;1;2;2$z\x1b6\x1bV\x1b[#{": "",

		"\x1b[21t":                       "",
		"\x1b[8;50;100t":                 "",
		"\x1b[?3h\x1b[?2031;2048h":       "",
		"\x1b[1;1;1;1;1;1*y":             "",
		"\x1b_Gi=1,a=q;AAAA\x1b\\":       "",
		"\x1b]1337;ReportCellSize\a":     "",
		"\x1b]5522;type=read;Lg==\x1b\\": "",

		"\x1b]52;" + strings.Repeat("c", 2*maxStringLength) + ";?\a":       "",
		"\x1b]" + strings.Repeat("0", 2*maxStringLength) + "52;c;?\a":      "",
		"\x1b]52;c;" + strings.Repeat("\n", 2*maxStringLength) + "?\x1b\\": "",
		"\x1b[" + strings.Repeat("0", 2*maxSequenceLength) + "6n":          "",
	} {
		name := fmt.Sprintf("%.40q", query)
		term := fed(20, 10, state)
		term.SetColors([3]uint8{1, 2, 3}, [3]uint8{250, 251, 252})
		term.Write([]byte(query))
		mustEqual(t, "the reply to "+name, string(term.TakeReplies()), want)
		mustEqual(t, "a second reply to "+name, len(term.TakeReplies()), 0)
		mustEqual(t, "what viewers see of "+name, string(filtered("a"+query+"b")), "ab")
	}
}

func TestRepliesAreBounded(t *testing.T) {
	if n := len(fed(10, 3, strings.Repeat("\x1bZ", maxReplyBytes/8)).TakeReplies()); n > maxReplyBytes+16 {
		t.Errorf("%d bytes of replies", n)
	}
}

func TestFilter(t *testing.T) {
	const same = "unchanged"
	long := strings.Repeat("A", 3*maxStringLength)
	for input, want := range map[string]string{
		"a\x1b[1;31mé\xff\x1b[H\x1b(0\x1b[22;0t\r\n":       same,
		"\x1b]52;c;" + long + "\a\x1b]8;;http://a?b\x1b\\": same,
		"\x1bPq" + long + "\x1b\\x":                        same,
		"\x1b]1337;File=:" + long + "\x18x":                same,
		"\x1b_Gi=1,q=2;" + long + "\x1b\\":                 same,
		"\x1b_Ga=T,i=1,q=1;" + long + "\x1b\\":             "\x1b_Ga=T,i=1,q=2;" + long + "\x1b\\",
		"\x1b[?1000;2048;1006h":                            "\x1b[?1000h\x1b[?1006h",
		"\x1b]4;1;?;2;red\a":                               "\x1b]4;2;red\x1b\\",
		"\x1b]2;title\x1b[cx":                              "\x1b]2;title\x1b\\x",
		"\x1b[6\nn":                                        "\n",
		"\x1b\x1b[c[6n":                                    "[6n",
		"\u009b6n\xc2\x1b[c\x9b6n£":                        "\u00806n\u00806n£",
	} {
		if want == same {
			want = input
		}
		var filter QueryFilter
		var bytewise []byte
		for i := range len(input) {
			bytewise = filter.Append(bytewise, []byte{input[i]})
			if filter.Held() > maxStringLength {
				t.Fatalf("%.40q: %d bytes are held", input, filter.Held())
			}
		}
		mustEqual(t, fmt.Sprintf("%.40q", input), string(filtered(input)), want)
		mustEqual(t, fmt.Sprintf("%.40q byte by byte", input), string(bytewise), want)
	}
}

func TestFilterHoldsWhatIsUnfinished(t *testing.T) {
	for input, want := range map[string]int{"a": 0, "a\xe2\x94": 2, "a\x1b[3": 3, "a\x1b]11;": 5} {
		var filter QueryFilter
		mustEqual(t, "output", string(filter.Append(nil, []byte(input))), "a")
		mustEqual(t, "held", filter.Held(), want)
	}
}

func TestPlain(t *testing.T) {
	const input = "\x1b[1ma\x1b[m\r\n\tb\r\x1b[K\r\n\x1b]0;title\a10%\r20%\a\b\x7f\u009b£漢\x1bPq~\x1b\\\n\r"
	for cut := range len(input) {
		var plain Plain
		got := plain.Append(plain.Append(nil, []byte(input[:cut])), []byte(input[cut:]))
		mustEqual(t, fmt.Sprint("cut at ", cut), string(got), "a\n\tb\n10%\r20%£漢\n")
	}
}

func TestColorsAreSetAndReset(t *testing.T) {
	term := fed(10, 3, "\x1b]4;1;#f80;2;#102030;244;rgb:bad\a\x1b]11;#fff\a")
	for _, c := range []struct{ output, want string }{
		{"\x1b]4;1;?\a", "4;1;rgb:ffff/8888/0000"},
		{"\x1b]4;244;?\a", "4;244;rgb:8080/8080/8080"},
		{"\x1b]104;1\a\x1b]4;1;?\a", "4;1;rgb:cdcd/0000/0000"},
		{"\x1b]4;2;?\a", "4;2;rgb:1010/2020/3030"},
		{"\x1b]104\a\x1b]11;?\a", "11;rgb:ffff/ffff/ffff"},
		{"\x1b]111\a\x1b]11;?\a", "11;rgb:0000/0000/0000"},
	} {
		term.Write([]byte(c.output))
		mustEqual(t, "reply", string(term.TakeReplies()), "\x1b]"+c.want+"\a")
	}
	mustEqual(t, "what is left to paint", term.Position().paletteDigest, 0)
}
