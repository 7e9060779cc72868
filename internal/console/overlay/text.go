package overlay

import (
	"image"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A text is a window as lines and words. A place in it is a point whose Y is a row of the window.
type text struct{ *window }

func before(a, b image.Point) bool { return a.Y < b.Y || a.Y == b.Y && a.X < b.X }

// lineAround returns the first and last rows of the line that wraps through row y.
func (t text) lineAround(y int) (first, last int) {
	for first = y; first > 0 && t.Wraps(first-1); {
		first--
	}
	for last = y; t.Wraps(last); {
		last++
	}
	return first, last
}

// lastCell returns the column of the last character in row y.
func (t text) lastCell(y int) int {
	cells := t.Cells(y)
	return cellStart(cells, max(len(cells)-1, 0))
}

func cellStart(cells []string, x int) int {
	if x < len(cells) && cells[x] == "" {
		return x - 1
	}
	return x
}

// between returns the text from one place to another, both included. Rows that wrap are one line.
func (t text) between(from, to image.Point) string {
	var copied []byte
	for y := from.Y; y <= to.Y; y++ {
		if y == from.Y || y == to.Y {
			cells := t.Cells(y)
			start, end := 0, len(cells)
			if y == to.Y {
				end = min(end, to.X+1)
			}
			if y == from.Y {
				start = min(end, cellStart(cells, from.X))
			}
			copied = append(copied, strings.Join(cells[start:end], "")...)
		} else {
			piece, row := t.locate(y)
			copied = piece.AppendText(copied, row)
		}
		if y < to.Y && !t.Wraps(y) {
			copied = append(copied, '\n')
		}
	}
	return string(copied)
}

// A walker goes through a text a character at a time. A line's end is a blank.
type walker struct {
	text
	at    image.Point
	cells []string
}

func (t text) walk(from image.Point) *walker {
	cells := t.Cells(from.Y)
	return &walker{t, image.Pt(cellStart(cells, min(from.X, len(cells))), from.Y), cells}
}

// step goes one character forwards, or with -1 back, and reports whether there was one.
func (w *walker) step(by int) bool {
	at := w.at.Add(image.Pt(by, 0))
	switch end := len(w.cells); {
	case at.X < 0 && at.Y == 0, at.X > end && at.Y+1 == w.Len():
		return false
	case at.X < 0:
		w.cells = w.Cells(at.Y - 1)
		at = image.Pt(len(w.cells), at.Y-1)
	case at.X > end:
		w.cells, at = w.Cells(at.Y+1), image.Pt(0, at.Y+1)
	}
	w.at = at
	if at.X < len(w.cells) && w.cells[at.X] == "" || at.X == len(w.cells) && w.Wraps(at.Y) {
		return w.step(by)
	}
	return true
}

// The kinds of character. A word is a run of one kind, other than blanks.
const (
	blank = iota
	letter
	symbol
)

// kind makes no difference between letters and symbols, for big words.
func (w *walker) kind(big bool) int {
	if w.at.X >= len(w.cells) || w.cells[w.at.X] == " " {
		return blank
	}
	if char, _ := utf8.DecodeRuneInString(w.cells[w.at.X]); big || char == '_' || unicode.IsLetter(char) || unicode.IsDigit(char) {
		return letter
	}
	return symbol
}

// skip goes on while the characters are of a kind, and reports whether it came to another.
func (w *walker) skip(kind, by int, big bool) bool {
	for w.kind(big) == kind {
		if !w.step(by) {
			return false
		}
	}
	return true
}

// nextWord returns the start of the next word.
func (t text) nextWord(from image.Point, big bool) image.Point {
	w := t.walk(from)
	if w.skip(w.kind(big), 1, big) && w.skip(blank, 1, big) {
		return w.at
	}
	return from
}

// wordEdge returns the end of this word or the next; with -1, the start of this one or the one before.
func (t text) wordEdge(from image.Point, by int, big bool) image.Point {
	w := t.walk(from)
	if !w.step(by) || !w.skip(blank, by, big) {
		return from
	}
	if w.skip(w.kind(big), by, big) {
		w.step(-by)
	}
	return w.at
}

// paragraphEdge returns the next empty row that follows text, or with -1 the one before.
func (t text) paragraphEdge(y, by int) int {
	for seen := false; y+by >= 0 && y+by < t.Len(); {
		seen = seen || len(t.Cells(y)) > 0
		if y += by; seen && len(t.Cells(y)) == 0 {
			break
		}
	}
	return y
}
