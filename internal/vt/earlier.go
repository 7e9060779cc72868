package vt

import "fmt"

// In the units of costAt.
const (
	// nearHistory comes with the first screen: enough for a taller window or a turn of the wheel.
	nearHistory = 8 << 10
	// earlierPiece is the most that Earlier draws at once, so that a key's echo does not wait long behind it.
	earlierPiece = 96 << 10
)

// A Bookmark is the place between two lines of history, and stays there as output goes on.
// The zero Bookmark has nothing before it.
type Bookmark struct {
	total int64    // of the lines before it
	era   erasures // one more than the wipes so far
	gapAt int64    // after another wipe or gap, the lines have other numbers
}

const bookmarkFormat = "%d.%d.%d"

// MarshalText returns a short token, which is empty for the zero Bookmark.
func (b Bookmark) MarshalText() ([]byte, error) {
	if b == (Bookmark{}) {
		return nil, nil
	}
	return fmt.Appendf(nil, bookmarkFormat, b.total, b.era, b.gapAt), nil
}

// UnmarshalText reads a token from MarshalText. The token need not be trusted.
func (b *Bookmark) UnmarshalText(token []byte) error {
	var read Bookmark
	if len(token) > 0 {
		_, err := fmt.Sscanf(string(token)+"\n", bookmarkFormat+"\n", &read.total, &read.era, &read.gapAt)
		if err != nil || read.total < -maxCounter || read.total > maxCounter {
			return fmt.Errorf("%.40q is not a bookmark that panemux gave out", token)
		}
	}
	*b = read
	return nil
}

// bookmark is the place before the n newest lines.
func (t *Terminal) bookmark(n int) Bookmark {
	if n >= t.history.len() {
		return Bookmark{}
	}
	return Bookmark{t.progress.total() - int64(n), t.progress.erasures.wipes() + 1, t.progress.gapAt}
}

// ScreenFirst has a new Painter send only the newest of t's history. Its first paint must follow before t
// changes. The rest is before the Bookmark, for Earlier.
func (p *Painter) ScreenFirst(t *Terminal) Bookmark {
	if p.revisiting {
		return Bookmark{}
	}
	near := t.history.piece(0, nearHistory, p.cols)
	p.withheld = t.history.len() - near
	return t.bookmark(near)
}

// Earlier appends a piece of the history that ends at before, and returns where it begins. It is drawn for a blank
// terminal that is cols wide, and leaves the cursor on the row after it, into which the last line may wrap.
// It appends nothing if those lines have gone.
func (t *Terminal) Earlier(dst []byte, before Bookmark, cols int) ([]byte, Bookmark) {
	newer := int(clamp(t.progress.total()-before.total, 0, int64(t.history.len())))
	if here := t.bookmark(newer); here == (Bookmark{}) || here != before {
		return dst, Bookmark{}
	}
	p := NewPainter(cols, t.rows)
	n := t.history.piece(newer, earlierPiece, p.cols)
	lines := make([]line, 0, n)
	for l := range t.history.last(newer + n) {
		if lines = append(lines, l); len(lines) == n {
			break
		}
	}
	f := &frame{encoder: encoder{buf: dst}, p: p, t: t, first: true}
	d := f.newDrawing(false)
	for l := range rewrap(lines, p.cols) {
		d.add(l)
	}
	d.add(make(line, headSize))
	f.end()
	return f.buf, t.bookmark(newer + n)
}

// piece counts the lines before the newer ones that cost about budget, and at least one if there is any.
// They begin with the start of a wrapped line, unless that alone is over the budget.
func (h *history) piece(newer, budget, cols int) int {
	n, whole := 0, 0
	for l := range h.backward() {
		if newer--; newer >= 0 {
			continue
		}
		if !l.wrapped() {
			whole = n
		}
		if budget <= 0 && whole > 0 {
			return whole
		} else if budget <= 0 {
			break
		}
		budget -= l.costAt(cols)
		n++
	}
	return n
}
