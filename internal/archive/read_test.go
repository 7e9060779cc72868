package archive

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/panemux/panemux/internal/archive/segment"
)

// rawAndSealed tests the output in each form.
func rawAndSealed(t *testing.T, output string, test func(*testing.T, *Log)) {
	st := open(t, t.TempDir(), small)
	l := st.Log("a")
	write(l, 0, output)
	t.Run("raw", func(t *testing.T) { test(t, l) })
	l.Finish()
	sealAll(st)
	t.Run("sealed", func(t *testing.T) { test(t, l) })
}

func TestLinesBytesAndMatchesCrossSegments(t *testing.T) {
	const last = 25_000
	output := numbered(1, last, "\r\n")
	rawAndSealed(t, output, func(t *testing.T, l *Log) {
		r, starts := l.Reader(nil), l.starts()
		if len(starts) < 3 {
			t.Fatalf("the segments are %v", starts)
		}
		got, _ := bytesOf(t, r)
		wantText(t, "the bytes", got, output)
		wantText(t, "the text", linesOf(t, r, Query{}), numbered(1, last, "\n"))
		wantText(t, "a tail", linesOf(t, r, Query{Tail: new(15_000), Head: new(2)}), numbered(last-14_999, last-14_998, "\n"))
		wantText(t, "no tail", linesOf(t, r, Query{Tail: new(0)}), "")
		span, err := r.Span(t.Context(), Query{Range: r.Whole(), Tail: new(3), Head: new(1)})
		check(t, err)
		wantText(t, "a tail's bytes", output[span.From:span.To], numbered(last-2, last-2, "\r\n"))

		n := strings.Count(output[:starts[1]], "\n") // the first segment's last line
		wantText(t, "the lines before an offset", linesOf(t, r, Query{Range: Range{0, starts[1]}, Tail: new(1)}), numbered(n, n, "\n"))
		want := []string{strings.TrimSuffix(numbered(n, n+2, "|"), "|"), strings.TrimSuffix(numbered(n-1, n+1, "|"), "|")}
		if hits := hitsOf(t, r, fmt.Sprintf("^line (%d|%d)$", n, n+1), 1); !slices.Equal(hits, want) {
			t.Errorf("got %q, want %q", hits, want)
		}
	})
}

func TestAMatchCrossesColoursRowsAndTheSizeOfASegment(t *testing.T) {
	rawAndSealed(t, "nee\x1b[31mdle\x1b[m"+strings.Repeat(".", 300_000)+"end\r\n", func(t *testing.T, l *Log) {
		if hits := hitsOf(t, l.Reader(nil), `^needle\.+end$`, 0); len(hits) != 1 {
			t.Errorf("%d hits", len(hits))
		}
		wantText(t, "the colours", linesOf(t, l.Reader(nil), Query{ANSI: true})[:15], "nee\x1b[31mdle\x1b[0m")
	})
}

func TestAFullScreenProgramIsLeftOutOfEverySegment(t *testing.T) {
	rawAndSealed(t, "before\r\n\x1b[?1049h"+numbered(1, 30_000, "\r\n")+"\x1b[?1049lafter\r\n", func(t *testing.T, l *Log) {
		wantText(t, "the text", linesOf(t, l.Reader(nil), Query{}), "before\nafter\n")
	})
}

func TestCommands(t *testing.T) {
	osc := func(text string) string { return "\x1b]" + text + "\a" }
	prompt := osc("133;A") + "$ " + osc("133;B")
	output := osc("133;D;0") + osc("7;file://host/my%20dir") + prompt + "make\r\n" + osc("133;C") + osc("133;C;cmdline_url=make%20all") + numbered(1, 20_000, "\r\n") +
		osc("133;D;2") + prompt + "ssh far\r\n\x1b]133;C\x1b\\welcome\r\n" + prompt + "sleep 9\r\n" + osc("133;C") + "zz"
	rawAndSealed(t, output, func(t *testing.T, l *Log) {
		var got []string
		for c, err := range l.Reader(nil).Commands(t.Context()) {
			check(t, err)
			status := "-"
			if c.ExitCode != nil {
				status = fmt.Sprint(*c.ExitCode)
			}
			got = append(got, fmt.Sprintf("%s|%s|%s|%.9q|%t", c.Command, c.Dir, status, output[c.Since:c.Until], c.Unfinished))
		}
		want := []string{`make all|/my dir|2|"line 1\r\nl"|false`, `ssh far|/my dir|-|"welcome\r\n"|false`, `sleep 9|/my dir|-|"zz"|true`}
		if !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
		first, err := l.Reader(nil).Command(t.Context(), -3)
		check(t, err)
		wantText(t, "its output", linesOf(t, l.Reader(nil), Query{Range: Range{first.Since, first.Until}}), numbered(1, 20_000, "\n"))
		if _, err := l.Reader(nil).Command(t.Context(), 4); err == nil || !strings.Contains(err.Error(), "has 3") {
			t.Errorf("command 4: %v", err)
		}
	})
}

func TestADamagedSegmentCostsOnlyItself(t *testing.T) {
	output := numbered(1, 25_000, "\r\n")
	st := open(t, t.TempDir(), small)
	l := st.Log("a")
	write(l, 0, output)
	sealAll(st)
	starts := l.starts()
	check(t, os.Truncate(l.path(starts[1], sealedSuffix), 100))
	got, gaps := bytesOf(t, l.Reader(nil))
	wantText(t, "the bytes", got, output[:starts[1]]+output[starts[2]:])
	gap := Range{starts[1], starts[2]}
	if !slices.Equal(gaps, []Range{gap}) {
		t.Errorf("the gaps are %v", gaps)
	}
	wantText(t, "the text", linesOf(t, l.Reader(nil), Query{}), strings.ReplaceAll(fmt.Sprint(output[:gap.From], gap, "\n", output[gap.To:]), "\r", ""))
}

func TestOutputInMemoryGoesOnFromTheDisk(t *testing.T) {
	const output = "one\r\ntwo halves\r\nthree"
	memory := func(start int64) func(int64) segment.Chunk {
		return func(from int64) (c segment.Chunk) {
			from = max(from, start)
			c.Add(segment.Stamp{Offset: from, Time: time.Now(), Cols: 80, Rows: 24}, []byte(output[from:]))
			return c
		}
	}
	l := open(t, t.TempDir(), small).Log("a")
	write(l, 0, output[:8])
	wantText(t, "joined", linesOf(t, l.Reader(memory(0)), Query{}), "one\ntwo halves\nthree\n")
	wantText(t, "apart", linesOf(t, l.Reader(memory(17)), Query{}), "one\ntwo\n{8 17}\nthree\n")
	wantText(t, "with no archive", linesOf(t, (*Log)(nil).Reader(memory(5)), Query{}), "{0 5}\ntwo halves\nthree\n")
}

func TestReadingStopsWithItsCaller(t *testing.T) {
	l := open(t, t.TempDir(), small).Log("a")
	write(l, 0, numbered(1, 25_000, "\r\n"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, lines := l.Reader(nil), 0
	var last error
	for _, last = range r.Lines(ctx, Query{Range: r.Whole()}) {
		cancel()
		lines++
	}
	if !errors.Is(last, context.Canceled) || lines > 20_000 {
		t.Errorf("%d lines, and then %v", lines, last)
	}
}

func TestFormatOneOpens(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
	retired := open(t, dir, small).Retired()
	if len(retired) != 1 || retired[0].Name != "build" {
		t.Fatalf("got %+v", retired)
	}
	r := retired[0].Log.Reader(nil)
	got, _ := bytesOf(t, r)
	wantText(t, "the bytes", got, "\x1b]133;C;cmdline_url=make\a\x1b[31msealed\x1b[m\ttext\r\n\x1b]133;D;2\araw text\r\n")
	wantText(t, "the text", linesOf(t, r, Query{}), "sealed  text\nraw text\n")
	if command, err := r.Command(t.Context(), 1); err != nil || command.Command != "make" || *command.ExitCode != 2 || command.StartedAt.Year() != 2026 {
		t.Errorf("got %+v, %v", command, err)
	}
}
