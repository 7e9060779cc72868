package vt

import (
	"fmt"
	"slices"
	"strings"
)

const (
	unlimited   = AllHistory
	testHistory = 10000
)

// reporter is what testing.T and rapid.T have in common.
type reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

func fed(cols, rows int, output string) *Terminal {
	t := New(cols, rows, testHistory)
	t.Write([]byte(output))
	return t
}

func restored(r reporter, t *Terminal) *Terminal {
	r.Helper()
	other := New(1, 1, testHistory)
	if err := other.Restore(t.Checkpoint(nil, true)); err != nil {
		r.Fatalf("Restore: %v", err)
	}
	return other
}

func screenText(t *Terminal) string {
	return strings.TrimSuffix(string(t.AppendText(nil, false)), "\n")
}

func allText(t *Terminal) string { return strings.TrimSuffix(string(t.AppendText(nil, true)), "\n") }

func describeStyle(st style) string {
	if st == (style{}) {
		return ""
	}
	var e encoder
	e.setPen(st)
	return "{" + strings.ReplaceAll(string(e.buf), "\x1b", "") + "}"
}

// describeCells tells each cell's text, width and style, however the row stores them.
func describeCells(r *row, from, to int) string {
	var b strings.Builder
	for x := from; x < to; x++ {
		if r.cellStart(x) == x {
			b.Write(r.appendCell(nil, x))
		} else {
			b.WriteString("<")
		}
		b.WriteString(describeStyle(r.styleAt(x)) + "|")
	}
	return b.String()
}

func describeRow(r *row, cols int) string {
	if r.wrapped && cols > 1 { // one column leaves no room to paint a wrap away
		return describeCells(r, 0, cols) + " wraps\n"
	}
	return describeCells(r, 0, cols) + "\n"
}

func describeScreen(s *screen, cols int) string {
	var b strings.Builder
	for y := range s.rows {
		b.WriteString(describeRow(s.peek(y), cols))
	}
	return b.String()
}

// describeHistory tells each line of history in full, wherever it was wrapped.
func describeHistory(t *Terminal) string {
	var b strings.Builder
	var text string
	for _, l := range slices.Backward(slices.Collect(t.history.backward())) {
		r, end := l.unpack(), l.width()
		if r.fill != 0 {
			end = t.cols
		}
		if text += describeCells(r, 0, end); !l.wrapped() || t.cols == 1 {
			b.WriteString(strings.TrimRight(text, " |") + "\n")
			text = ""
		}
	}
	return b.String() + strings.TrimRight(text, " |")
}

func describeCursor(c cursor) string {
	return fmt.Sprintf("%d,%d %s %v", c.x, c.y, describeStyle(c.pen), c.charsets)
}

// describeState tells all that decides how later output is shown, history aside.
func describeState(t *Terminal) string {
	var tabs []int
	for x := range t.cols {
		if t.isTab(x) {
			tabs = append(tabs, x)
		}
	}
	modes := t.modes
	modes.set(modeSync, false)
	return fmt.Sprintf("main:\n%salt:\n%scursor %s\nsaved %s %t, %s %t\nmargins %d %d tabs %v\nmodes %+v\ntitle %q palette %v\n",
		describeScreen(&t.main, t.cols), describeScreen(&t.alt, t.cols), describeCursor(t.cursor),
		describeCursor(t.main.saved), t.main.savedOrigin, describeCursor(t.alt.saved), t.alt.savedOrigin,
		t.top, t.bottom, tabs, modes, t.Title(), t.palette.specs)
}

func describe(t *Terminal) string { return "history:\n" + describeHistory(t) + describeState(t) }

func mustEqual[T comparable](r reporter, what string, got, want T) {
	r.Helper()
	if got != want {
		r.Fatalf("%s: %s", what, difference(fmt.Sprint(got), fmt.Sprint(want)))
	}
}

// difference shows two texts from just before the first line on which they differ.
func difference(got, want string) string {
	const context = 4
	a, b := strings.Split(got, "\n"), strings.Split(want, "\n")
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	from := max(i-1, 0)
	return fmt.Sprintf("from line %d got\n%q\nwant\n%q", from+1, a[from:min(i+context, len(a))], b[from:min(i+context, len(b))])
}

// counting returns a line for each number from first to last.
func counting(first, last int) string {
	var b strings.Builder
	for i := first; i <= last; i++ {
		fmt.Fprintf(&b, "%d\r\n", i)
	}
	return b.String()
}
