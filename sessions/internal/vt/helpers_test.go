package vt

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	unlimited   = math.MaxInt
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

func describeHistory(t *Terminal) string {
	lines := slices.Collect(t.history.backward())
	slices.Reverse(lines)
	var b strings.Builder
	for l := range rewrap(lines, t.cols) {
		r := l.unpack()
		r.wrapped = r.wrapped && l.width() >= t.cols-1
		b.WriteString(describeRow(r, t.cols))
	}
	return b.String()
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
		r.Fatalf("%s:\n%v\nwant:\n%v", what, got, want)
	}
}
