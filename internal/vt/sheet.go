package vt

import (
	"bytes"
	"image"
	"iter"
	"math"
	"slices"
)

// A Sheet is a terminal's history and screen at one moment, as one run of lines.
// Lines are never changed in place, so a copy of a Sheet is a snapshot.
type Sheet struct {
	Top    int         // the line that is the screen's first row
	Cursor image.Point // its Y is a line
	Alt    bool        // the screen is the alternate one, and the main one's text comes before it
	lines  []line
	cols   int
}

// Sheet returns the lines that t has now. It shares their memory, so t must not be written to afterwards.
func (t *Terminal) Sheet() *Sheet {
	s := &Sheet{cols: t.cols, lines: slices.Collect(rewrap(slices.Collect(t.history.last(t.history.len())), t.cols))}
	if s.Alt = t.onAlt(); s.Alt {
		main := t.packMain(t.mainCursor())
		for len(main) > 0 && main[len(main)-1].width() == 0 {
			main = main[:len(main)-1]
		}
		s.lines = append(s.lines, main...)
	}
	s.Top = len(s.lines)
	s.Cursor = image.Pt(min(t.x, t.cols-1), s.Top+t.y)
	for y := range t.rows {
		s.lines = append(s.lines, t.screen.peek(y).appendLine(nil, t.cols))
	}
	return s
}

// SheetOf wraps texts, each a line that a Transcriber gave, at the width cols. The sheet has no screen.
func SheetOf(texts iter.Seq[[]byte], cols int) *Sheet {
	t := New(maxCols, 1, math.MaxInt32)
	for text := range texts {
		t.Write(text)
		t.Write([]byte("\r\n"))
	}
	return &Sheet{cols: cols, lines: rewrapped(slices.Collect(t.history.last(t.history.len())), cols)}
}

// Drop takes away the first n lines, which come before the screen.
func (s *Sheet) Drop(n int) { s.lines, s.Top, s.Cursor.Y = s.lines[n:], s.Top-n, s.Cursor.Y-n }

// Rewrap wraps the lines at another width, and moves places along with their text. It reports whether the width is new.
func (s *Sheet) Rewrap(cols int, places ...*image.Point) bool {
	if cols == s.cols || len(s.lines) == 0 {
		return false
	}
	top := image.Pt(0, s.Top)
	places = append(slices.Clip(places), &top, &s.Cursor)
	slices.SortFunc(places, func(a, b *image.Point) int { return a.Y - b.Y })
	wrapped := make([]line, 0, len(s.lines))
	for done := 0; done < len(s.lines); {
		end := len(s.lines)
		if len(places) > 0 { // Stop after the line that has the next place.
			for end = places[0].Y + 1; s.Wraps(end - 1); {
				end++
			}
		}
		first := end - 1
		for first > done && s.Wraps(first-1) {
			first--
		}
		wrapped = slices.AppendSeq(wrapped, rewrap(s.lines[done:first], cols))
		for ; len(places) > 0 && places[0].Y < end; places = places[1:] {
			_, x, y := rewrapAround(s.lines[first:end], cols, places[0].X, places[0].Y-first)
			*places[0] = image.Pt(x, len(wrapped)+y)
		}
		wrapped, done = slices.AppendSeq(wrapped, rewrap(s.lines[first:end], cols)), end
	}
	s.lines, s.cols, s.Top = wrapped, cols, top.Y
	return true
}

// Len counts the lines.
func (s *Sheet) Len() int { return len(s.lines) }

// Wraps reports whether the text of line y goes on in the next.
func (s *Sheet) Wraps(y int) bool { return y+1 < len(s.lines) && s.lines[y].wrapped() }

// AppendText appends what Cells returns, joined, and is much quicker.
func (s *Sheet) AppendText(dst []byte, y int) []byte {
	start := len(dst)
	for _, text := range s.lines[y].runs() {
		for part := range bytes.SplitSeq(text, []byte{clusterBreak}) {
			dst = append(dst, part...)
		}
	}
	if s.Wraps(y) {
		return dst
	}
	return dst[:start+len(bytes.TrimRight(dst[start:], " "))]
}

// Cells returns the text in each column of line y, as far as it has any. The second column of a wide cell is empty.
func (s *Sheet) Cells(y int) []string {
	columns := make([]string, 0, s.lines[y].width())
	for _, text := range s.lines[y].runs() {
		for cell, width := range cells(text) {
			if columns = append(columns, string(cell)); width == 2 {
				columns = append(columns, "")
			}
		}
	}
	for !s.Wraps(y) && len(columns) > 0 && columns[len(columns)-1] == " " {
		columns = columns[:len(columns)-1]
	}
	return columns
}
