package overlay

import (
	"fmt"
	"image"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/vt"
)

// An archived is a session with 50 rows of history and an archive of small segments, and a person in its copy mode.
type archived struct {
	*Copy
	t      *testing.T
	term   *vt.Terminal
	log    *archive.Log
	offset int64
	area   image.Rectangle
}

func newArchived(t *testing.T, output ...string) *archived {
	store := archive.New(t.TempDir(), archive.Limits{Total: 1 << 30, Session: 512 << 10}, slog.New(slog.DiscardHandler))
	store.Load()
	t.Cleanup(store.Close)
	a := &archived{t: t, term: vt.New(40, 10, 50), log: store.Log("0123456789abcdef"), area: image.Rect(0, 0, 40, 10)}
	a.print(output...)
	return a
}

func (a *archived) print(output ...string) {
	for _, text := range output {
		data := []byte(strings.ReplaceAll(text, "\n", "\r\n"))
		a.term.Write(data)
		a.log.Append(a.offset, data, 40, 10)
		a.offset += int64(len(data))
	}
}

func (a *archived) enter() *archived {
	open := func() (archive.Source, error) { return a.log.Reader(nil), nil }
	a.Copy = NewCopy(a.term.Sheet(), NewOlder(open, archive.Range{From: a.offset, To: a.offset}), false)
	return a
}

// typeAhead presses keys, and runs no job.
func (a *archived) typeAhead(keys string) {
	for p := range hotkey.Presses([]byte(keys)) {
		a.Press(p, a.area)
	}
}

func (a *archived) press(keys string) {
	for a.typeAhead(keys); a.Job() != nil; {
		a.Finish(a.Job().Run(a.t.Context()))
	}
}

func (a *archived) line() string {
	first, last := a.lineAround(a.cursor.Y)
	return a.between(image.Pt(0, first), image.Pt(1000, last))
}

func (a *archived) expect(keys, line string) {
	a.t.Helper()
	if a.press(keys); a.line() != line {
		a.t.Fatalf("%q went to %q, not %q; %s", keys, a.line(), line, a.note())
	}
}

// numbered returns lines that each wrap over three rows.
func numbered(count int) string {
	var lines strings.Builder
	for n := 1; n <= count; n++ {
		lines.WriteString(lineNumber(n) + "\n")
	}
	return lines.String()
}

func lineNumber(n int) string { return fmt.Sprintf("line %04d 界 %s", n, strings.Repeat("-", 80)) }

func TestNoLineIsMissingOrDoubledAtTheSeam(t *testing.T) {
	t.Parallel()
	const wipe, altScreen = "\x1b[H\x1b[2J\x1b[3J", "\x1b[?1049h\x1b[H"
	long, same := numbered(700), strings.Repeat("y\n", 300)
	for name, c := range map[string]struct{ before, output, want string }{
		"all in history":         {"", "a\nb\n$", "a\nb\n$"},
		"nothing":                {"", "", ""},
		"a line cut in its half": {"", long + "$", long + "$"},
		"a line cut at its end":  {"", long + "a\n$", long + "a\n$"},
		"a whole line":           {"", long + "a\nb\n$", long + "a\nb\n$"},
		"lines all alike":        {"", "a\n" + same + "$", "a\n" + same + "$"},
		"wiped":                  {"", long + "$ clear\n" + wipe + "$", long + "$ clear\n$"},
		"wiped, and the same":    {"", "a\nb\nc\n" + wipe + "a\nb\nc\n$", "a\nb\nc\na\nb\nc\n$"},
		"the alternate screen":   {"", long + "$ vi\n" + altScreen + "~", long + "$ vi\n~"},
		"long on that screen":    {"", "a\n" + wipe + "$ vi\n" + altScreen + strings.Repeat("\x1b[H~\n", 25_000) + "\x1b[H", "a\n$ vi\n~"},
		"respawned":              {"b\nc\nd\n[again]\n", "a\nb\nc\nd\n$", "b\nc\nd\n[again]\na\nb\nc\nd\n$"},
	} {
		a := newArchived(t)
		a.term.Write([]byte(strings.ReplaceAll(c.before, "\n", "\r\n")))
		a.print(c.output)
		for _, keys := range []string{"$v1000\x021000\x020y", "gvG$y"} {
			if a.enter().press(keys); a.Copied != c.want {
				t.Errorf("%s: %q copied %d bytes, not %d: %.300q", name, keys, len(a.Copied), len(c.want), a.Copied)
			}
		}
	}
}

func TestScrollingKeepsOnlyThePiecesNearby(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes too long for -short")
	}
	t.Parallel()
	a := newArchived(t, numbered(4000), "$").enter()
	for n := 4000; n > 0; n -= 100 {
		a.expect("3k", lineNumber(n))
		if a.press("297k"); len(a.pieces) > 3 {
			t.Fatalf("at line %d there are %d pieces", n, len(a.pieces))
		}
	}
	if note := a.note(); note != "[archive 0%, offset 0]" {
		t.Errorf("the top is %s", note)
	}
	for n := 101; n < 4000; n += 100 {
		a.expect("300j", lineNumber(n))
	}
	a.expect("g", lineNumber(1))
	a.expect("}", "$")
	a.expect("{", lineNumber(1))
	a.expect("G", "$")
}

func TestSearchingGoesThroughTheArchiveAndRoundTheEnd(t *testing.T) {
	t.Parallel()
	a := newArchived(t, "a needle 1\n", numbered(1000), "a \x1b[31mNee\x1b[mdle 2\nneedle 3\n", numbered(1000), "needle 4\n$").enter()
	a.expect("?needle\r", "needle 4")
	for _, line := range []string{"needle 3", "a Needle 2", "a needle 1", "needle 4"} {
		a.expect("n", line)
	}
	for _, line := range []string{"a needle 1", "a Needle 2", "needle 3", "needle 4", "a needle 1"} {
		a.expect("N", line)
	}
	a.expect("2N", "needle 3")
	a.expect("/Needle\rn", "a Needle 2")
	if a.cursor.X != 2 {
		t.Errorf("the cursor is in column %d", a.cursor.X)
	}
	if a.expect("/a.*\r9n", "a Needle 2"); !strings.HasPrefix(a.note(), "no match") {
		t.Errorf("the corner says %q", a.note())
	}
	a.area = image.Rect(0, 0, 7, 5)
	a.expect("l", "a Needle 2")
	a.expect("?0777 界\r", lineNumber(777))
}

func TestAGapIsALine(t *testing.T) {
	t.Parallel()
	a := newArchived(t)
	a.offset = 1000
	a.print("a\n")
	a.offset += 5000
	a.print(numbered(30))
	a.enter().expect("g", "[the output from offset 0 to 1000 is gone]")
	a.expect("2j", "a")
	a.expect("j", "[the output from offset 1003 to 6003 is gone]")
	a.expect("2j", lineNumber(1))
}

func TestJumpingBetweenCommands(t *testing.T) {
	t.Parallel()
	a := newArchived(t)
	for n, lines := range []int{900, 900, 30, 1, 1} {
		a.print(fmt.Sprintf("\x1b]133;A\a$ \x1b]133;B\acommand\n\x1b]133;C\aoutput %d\n", n), numbered(lines), "\x1b]133;D;0\a")
	}
	a.enter()
	for _, n := range []int{4, 3, 2, 1, 0, 0} {
		a.expect("[", fmt.Sprint("output ", n))
	}
	for _, n := range []int{1, 2, 3, 4, 4} {
		a.expect("]", fmt.Sprint("output ", n))
	}
}

func TestEscapeStopsASearchAndTheKeysBehindIt(t *testing.T) {
	t.Parallel()
	a := newArchived(t, "needle\n", numbered(100), "$").enter()
	a.typeAhead("?needle\rVy")
	job := a.Job()
	if a.ShowWait(); !a.MayLeave() || !strings.Contains(a.note(), "Esc stops") {
		t.Fatalf("the corner says %q", a.note())
	}
	a.typeAhead("\x1b")
	if a.Finish(job.Run(t.Context())); a.Done || a.Job() != nil || a.line() != "$" {
		t.Fatalf("it went on to %q", a.line())
	}
	if a.press("nVy"); a.Copied != "needle\n" {
		t.Errorf("it copied %q", a.Copied)
	}
}

func TestQuittingDoesNotWaitForASearch(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]bool{"?x\rnkq": true, "?x\r/q": false} {
		a := newArchived(t, numbered(100)).enter()
		if a.typeAhead(keys); a.Done != want || (a.Job() == nil) != want {
			t.Errorf("after %q, done: %v; the job: %v", keys, a.Done, a.Job())
		}
	}
}

func TestASelectionHasALimit(t *testing.T) {
	t.Parallel()
	a := newArchived(t, numbered(2500), "$").enter()
	a.press("v1000k")
	a.first().Size = maxSelected
	if a.press("gy"); a.Done || !strings.Contains(a.note(), "a selection ends at about 4 MiB") {
		t.Errorf("it copied %d bytes, and the corner says %q", len(a.Copied), a.note())
	}
}

func TestAnyKeysAndSizesInTheArchiveLeaveACursorInThePane(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes too long for -short")
	}
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	keys := strings.Fields("h j k l w b $ { } g G H L n N v V o [ ] \x02 \x06 /07\r ?zz\r \x1b[<64;1;1M \x1b[<65;1;1M \x1b[<0;70;70M \x1b[<32;1;1M")
	a, canvas := newArchived(t, numbered(700), "$"), vt.NewCanvas()
	for range 3 {
		a.enter()
		for range 60 {
			if a.typeAhead(keys[random.IntN(len(keys))]); random.IntN(8) == 0 {
				a.area = image.Rect(0, 0, 1+random.IntN(60), 1+random.IntN(16))
				a.Fit(a.area.Size())
			}
			if a.Job() != nil && random.IntN(2) == 0 {
				a.Finish(a.Job().Run(t.Context()))
			}
			canvas.Clear(a.area.Dx(), a.area.Dy())
			if a.Draw(canvas, a.area); !a.cursor.Sub(image.Pt(0, a.top)).In(a.area) {
				t.Fatalf("the cursor is at %v, and the top at %d, in %v", a.cursor, a.top, a.area)
			}
		}
	}
}
