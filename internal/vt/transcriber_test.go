package vt

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// transcribing returns a transcriber, and the lines that it has given, each after its offset.
func transcribing(cols, rows int) (*Transcriber, *[]string) {
	s, lines := NewTranscriber(cols, rows, 0, false), new([]string)
	s.Line = func(text []byte, offset int64) { *lines = append(*lines, fmt.Sprintf("%d:%s", offset, text)) }
	return s, lines
}

func TestTranscribedLines(t *testing.T) {
	for name, c := range map[string]struct{ output, want string }{
		"blank lines":      {"a\r\n\r\nb\r\n\r\n", "0:a|3:|5:b|8:"},
		"a prompt":         {"a\r\n$ ", "0:a|3:$"},
		"wrapped rows":     {"x\r\n" + strings.Repeat("ab ", 20) + "c\r\nd", "0:x|3:" + strings.Repeat("ab ", 20) + "c|66:d"},
		"a wide character": {"123456789日本\r\n", "0:123456789日本"},
		"a progress bar":   {"1%\r50%\r\x1b[Kdone\r\nnext", "0:done|16:next"},
		"colours and tabs": {"\x1b[31mer\x1b[mror\tx\r\n", "0:error   x"},
		"a redrawn block":  {"a 1\r\nb 1\r\n\x1b[2Aa 2\r\nb 2\r\n", "0:a 2|5:b 2"},
		"a full screen":    {"a\r\n\x1b[?1049hvim\r\n\r\n\r\n\r\n~\x1b[?1049lb\r\n", "0:a|22:b"},
		"clear":            {"a\r\n\x1b[H\x1b[2J\x1b[3Jb\r\n", "0:a|3:b"},
	} {
		s, lines := transcribing(10, 3)
		s.Write([]byte(c.output))
		s.Close()
		mustEqual(t, name, strings.Join(*lines, "|"), c.want)
	}
}

func TestTranscriptIsWhatCaptureJoins(t *testing.T) {
	forSeeds(t, 300, func(g *generator) {
		cols, rows := g.size()
		output := g.output(60, words, unicodeText, renditions, func(*generator) string { return "\r\n" })
		var got []byte
		s := NewTranscriber(cols, rows, 0, false)
		s.Line = func(text []byte, _ int64) { got = append(append(got, text...), '\n') }
		for _, piece := range g.split(output) {
			s.Write(piece)
		}
		s.Close()
		live := New(cols, rows, 10_000)
		live.Write([]byte(output))
		want := live.Capture(nil, CaptureOptions{History: true, Join: true})
		mustEqual(g, "the text", strings.TrimRight(string(got), "\n"), strings.TrimRight(string(want), "\n"))
	})
}

func TestResizingKeepsLinesAndTheirOffsets(t *testing.T) {
	forSeeds(t, 200, func(g *generator) {
		s, lines := transcribing(g.size())
		var want []string
		for i, offset := 0, 0; i < 40; i++ {
			line := fmt.Sprint(i, strings.Repeat("x", g.IntN(30)))
			want, offset = append(want, fmt.Sprintf("%d:%s", offset, line)), offset+len(line)+2
			for _, piece := range append(g.split(line), []byte("\r\n")) {
				if s.Write(piece); g.IntN(8) == 0 {
					s.Resize(g.size())
				}
			}
		}
		s.Close()
		mustEqual(g, "the lines", strings.Join(*lines, "\n"), strings.Join(want, "\n"))
	})
}

func TestAnyOutputGivesOffsetsInOrder(t *testing.T) {
	forSeeds(t, 300, func(g *generator) {
		cols, rows := g.size()
		s, watch, last := NewTranscriber(cols, rows, 0, false), AltWatch{}, int64(0)
		s.ANSI, s.Mark = g.IntN(2) == 0, func(PromptMark) {}
		s.Line = func(_ []byte, offset int64) {
			if offset < last || offset > s.offset {
				g.Fatalf("offset %d follows %d, at %d", offset, last, s.offset)
			}
			last = offset
		}
		for _, piece := range g.split(g.anything(80) + "why?\x1b]133;B\a" + g.anything(20) + "\x1b]133;C\a") {
			s.Write(piece)
			watch.Write(piece)
			mustEqual(g, "the alternate screen", watch.OnAlt, s.t.onAlt())
			if g.IntN(10) == 0 {
				s.Resize(g.size())
			}
		}
		s.Close()
	})
}

func TestSettleGivesEachEndedLineOnce(t *testing.T) {
	s, lines := transcribing(10, 3)
	s.Write([]byte("one\r\ntwo and a bit"))
	if next := s.Settle(); next != 5 || !slices.Equal(*lines, []string{"0:one"}) {
		t.Errorf("got %q, and the next at %d", *lines, next)
	}
	s.Write([]byte("\r\n3\r\n4\r\n5"))
	s.Settle()
	s.Close()
	mustEqual(t, "the lines", strings.Join(*lines, "|"), "0:one|5:two and a bit|20:3|23:4|26:5")
}

func TestActivity(t *testing.T) {
	const prompt, start = "\x1b]133;A\a", "\x1b]133;C;cmdline_url=make%20all\a"
	for output, want := range map[string]string{
		prompt:                                "false false  false",
		prompt + start + "\x1b]133;C\a":       "false true make all false",
		start + "\x1b]9;4;1;50\a":             "false true make all true",
		start + "\x1b]9;4;1;50\a\x1b]9;4;0\a": "false true make all false",
		start + "\x1b]9;4;3\a" + prompt:       "true false make all false",
	} {
		a := fed(80, 24, output).Activity()
		mustEqual(t, fmt.Sprintf("%q", output), fmt.Sprint(a.Prompting, " ", a.Running, " ", a.Command, " ", a.Progress), want)
	}
	said := Statement{"waiting", "go; on?"}
	mustEqual(t, "a statement", *fed(80, 24, said.Sequence()).TakeStatement(), said)
}
