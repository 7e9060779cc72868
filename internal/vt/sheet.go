package vt

import (
	"image"
	"slices"
)

// A Sheet is a terminal's history and screen at one moment, as one run of lines.
type Sheet struct {
	Top    int         // the line that is the screen's first row
	Cursor image.Point // its Y is a line
	lines  []line
	cols   int
}

// Sheet returns the lines that t has now. It shares their memory, so t must not be written to afterwards.
func (t *Terminal) Sheet() *Sheet {
	s := &Sheet{cols: t.cols, lines: slices.Collect(rewrap(slices.Collect(t.history.last(t.history.len())), t.cols))}
	s.Top = len(s.lines)
	s.Cursor = image.Pt(min(t.x, t.cols-1), s.Top+t.y)
	for y := range t.rows {
		s.lines = append(s.lines, t.screen.peek(y).appendLine(nil, t.cols))
	}
	return s
}

// Rewrap wraps the lines at another width, and moves places along with their text. It reports whether the width is new.
func (s *Sheet) Rewrap(cols int, places ...*image.Point) bool {
	if cols == s.cols {
		return false
	}
	top, wrapped := image.Pt(0, s.Top), s.lines
	for _, place := range append(places, &top, &s.Cursor) {
		wrapped, place.X, place.Y = rewrapAround(s.lines, cols, place.X, place.Y)
	}
	s.lines, s.cols, s.Top = wrapped, cols, top.Y
	return true
}

// Len counts the lines.
func (s *Sheet) Len() int { return len(s.lines) }

// Wraps reports whether the text of line y goes on in the next.
func (s *Sheet) Wraps(y int) bool { return y+1 < len(s.lines) && s.lines[y].wrapped() }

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
