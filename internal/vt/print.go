package vt

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/panemux/panemux/internal/vt/grapheme"
)

const (
	maxClusterLength = 60      // bytes in a cell, past which nothing more joins it
	maxRepeat        = maxCols // REP repeats a character at most this often
)

// charsets holds the character sets G0 to G3, each as the byte that designates it or 0 for
// ASCII, and which of them is in use.
type charsets struct {
	sets   [4]byte
	active uint8
}

const (
	lineDrawingSet = '0'
	britishSet     = 'A'
)

var lineDrawing = []rune("◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")

func (c *charsets) designate(slot, set byte) {
	if set != lineDrawingSet && set != britishSet {
		set = 0
	}
	c.sets[slot] = set
}

func (c *charsets) translate(b byte) rune {
	switch set := c.sets[c.active]; {
	case set == lineDrawingSet && b >= '`':
		return lineDrawing[b-'`']
	case set == britishSet && b == '#':
		return '£'
	default:
		return rune(b)
	}
}

func (t *Terminal) printASCII(text []byte) {
	switch r := t.screen.rows[t.y]; {
	case t.charsets.sets[t.charsets.active] != 0:
		for _, b := range text {
			t.print(t.charsets.translate(b))
		}
	case r != nil && t.x == len(r.text) && t.x+len(text) <= t.cols: // nearly all of a log
		r.text = append(r.text, text...)
		r.styleTail(&t.pen)
		t.x, t.cluster = len(r.text), grapheme.ASCII
	default:
		t.writeASCII(text)
	}
}

func (t *Terminal) writeASCII(text []byte) {
	for len(text) > 0 {
		if t.x == t.cols {
			t.makeRoom(1)
		}
		n := min(len(text), t.cols-t.x)
		r := t.screen.edit(t.y)
		if t.modes.has(modeInsert) {
			r.insert(t.x, n, t.cols, t.pen.bg)
		}
		r.write(t.x, text[:n], &t.pen)
		t.x += n
		text = text[n:]
	}
	t.cluster = grapheme.ASCII
}

// printUTF8 prints the characters at the start of p that are not ASCII, and returns their length.
func (t *Terminal) printUTF8(p []byte) int {
	n := 0
	for n < len(p) && p[n] >= utf8.RuneSelf {
		r, size := utf8.DecodeRune(p[n:])
		if size == 1 {
			t.finishCharacter(p[n])
			return n + 1
		}
		t.print(r)
		n += size
	}
	return n
}

// finishCharacter adds b to a character that is split or invalid, and returns 0 if b has to be
// read again. Each invalid stretch becomes one U+FFFD.
func (t *Terminal) finishCharacter(b byte) int {
	t.partial = append(t.partial, b)
	if !utf8.FullRune(t.partial) {
		return 1
	}
	r, size := utf8.DecodeRune(t.partial)
	unused := size < len(t.partial)
	t.partial = t.partial[:0]
	t.print(r)
	if unused {
		return 0
	}
	return 1
}

func (t *Terminal) print(r rune) {
	if r <= unicode.MaxLatin1 && unicode.IsControl(r) {
		t.cluster = 0 // C1 controls are not acted on in UTF-8
		return
	}
	next, joins := t.cluster.Next(r)
	if joins {
		t.join(r, next)
		return
	}
	t.cluster = 0
	if width := next.Width(); t.makeRoom(width) {
		t.openCell(width).put(t.x, r, width, &t.pen)
		t.x += width
		t.cluster = next
	}
}

// makeRoom moves the cursor to where a cell of that width fits, and reports whether one does.
func (t *Terminal) makeRoom(width int) bool {
	switch {
	case t.x+width <= t.cols:
		return true
	case width > t.cols:
		return false
	case t.modes.has(modeNoWrap):
		t.x = t.cols - 1
		return width == 1
	}
	if r := t.screen.edit(t.y); t.y == t.bottom || t.y < t.rows-1 {
		r.wrapAt(t.x)
	} else {
		r.erase(t.x, t.cols, t.cols, 0)
	}
	t.x = 0
	t.index()
	return true
}

// openCell returns the cursor's row, having made way for a cell if in insert mode.
func (t *Terminal) openCell(width int) *row {
	r := t.screen.edit(t.y)
	if t.modes.has(modeInsert) {
		r.insert(t.x, width, t.cols, t.pen.bg)
	}
	return r
}

// join adds c to the cell before the cursor, which is then in the state next.
func (t *Terminal) join(c rune, next grapheme.State) {
	if t.x == 0 {
		return
	}
	r := t.screen.edit(t.y)
	r.extend(t.x)
	x := r.cellStart(t.x - 1)
	var buf [maxClusterLength + utf8.UTFMax]byte
	cell := r.appendCell(buf[:0], x)
	switch {
	case len(cell) >= maxClusterLength:
	case next.Width() > t.cluster.Width():
		t.widen(utf8.AppendRune(cell, c), next)
	case c == grapheme.EmojiSelector && t.cluster == 0:
		// It came too late to widen the cell, but would do so when the cell is painted.
	default:
		r.setCluster(x, string(utf8.AppendRune(cell, c)))
		t.cluster = next
	}
}

// widen replaces the narrow cell before the cursor with a wide one, if that can fit.
func (t *Terminal) widen(cell []byte, next grapheme.State) {
	if t.x == t.cols && (t.cols == 1 || t.modes.has(modeNoWrap)) {
		return
	}
	missing := 1
	if t.x == t.cols {
		missing = 2
		t.x--
		t.makeRoom(2)
	}
	r := t.openCell(missing)
	t.x += missing
	r.putCell(t.x-2, cell, 2, &t.pen)
	t.cluster = next
}

// repeat is REP: it prints n more of the cell that was just printed, in the state last.
func (t *Terminal) repeat(n int, last grapheme.State) {
	width := last.Width()
	if width == 0 {
		return
	}
	n = min(n, maxRepeat)
	cell := t.screen.peek(t.y).appendCell(nil, t.x-width)
	if len(cell) == 1 {
		t.writeASCII(bytes.Repeat(cell, n))
		t.cluster = 0
		return
	}
	for ; n > 0 && t.makeRoom(width); n-- {
		t.openCell(width).putCell(t.x, cell, width, &t.pen)
		t.x += width
	}
}
