package vt

import (
	"iter"
	"slices"
)

// maxReflowCells bounds how much of one long wrapped line a resize takes back from history.
const maxReflowCells = 64 << 10

// Resize changes the terminal's size. The main screen and history are wrapped again, and the
// cursor stays on screen, on the character it was on. The alternate screen is cut or padded.
func (t *Terminal) Resize(cols, rows int) {
	cols, rows = clampSize(cols, rows)
	if cols == t.cols && rows == t.rows {
		return
	}
	t.reflowMain(cols, rows)
	if t.onAlt() {
		t.cropAlt(cols, rows)
	}
	for _, saved := range []*cursor{&t.main.saved, &t.alt.saved} {
		saved.x, saved.y = min(saved.x, cols-1), clamp(saved.y, 0, rows-1)
	}
	t.resizeTabs(cols)
	t.cols, t.rows = cols, rows
	t.top, t.bottom = 0, rows-1
	t.cluster = 0
	t.progress.resizes++
}

func (t *Terminal) cropAlt(cols, rows int) {
	dropped := max(t.y+1-rows, 0)
	kept := make([]*row, rows)
	copy(kept, t.alt.rows[dropped:])
	for y, r := range kept {
		if r != nil {
			r.truncate(cols, r.fill)
			r.wrapped = r.wrapped && cols == t.cols && y < rows-1
		}
	}
	t.alt.rows = kept
	t.x, t.y = min(t.x, cols-1), t.y-dropped
	t.alt.saved.y -= dropped
}

func (t *Terminal) reflowMain(cols, rows int) {
	c := t.mainCursor()
	// Like other terminals, fill a screen that was full from history, and leave any other as it is.
	wanted := 0
	if c.y == t.rows-1 {
		wanted = rows
	}
	lines := t.packMain(c)
	recalled := t.recall(wanted-len(rewrapped(lines, cols)), cols)
	lines, x, y := rewrapAround(append(recalled, lines...), cols, c.x, len(recalled)+c.y)

	top := clamp(len(lines)-rows, 0, y)
	for _, l := range lines[:top] {
		t.history.add(l)
	}
	t.progress.reflowed += int64(top - len(recalled))
	t.progress.gapAt = min(t.progress.gapAt, t.progress.total())

	t.main.rows = make([]*row, rows)
	for i, l := range lines[top:min(top+rows, len(lines))] {
		if len(l) > headSize {
			t.main.rows[i] = l.unpack()
			t.main.rows[i].wrapped = l.wrapped() && i < rows-1
		}
	}
	if !t.onAlt() {
		t.main.saved.y += y - top - c.y
	}
	c.x, c.y = x, y-top
}

// packMain returns the main screen's rows, down to the cursor or the last in use.
func (t *Terminal) packMain(c *cursor) []line {
	lines := make([]line, max(t.main.usedRows(), c.y+1))
	for y := range lines {
		r := t.main.peek(y)
		if y == c.y && !r.wrapped {
			// The space that ends a prompt is text too.
			lines[y] = r.pack(nil, 0, max(r.trimmed(t.cols), min(c.x, len(r.text))), t.cols, 0)
		} else {
			lines[y] = r.appendLine(nil, t.cols)
		}
	}
	lines[len(lines)-1].unwrap()
	return lines
}

// recall takes from history enough lines to fill that many rows at the width cols, and the start
// of any wrapped line that they or the screen begin in the middle of.
func (t *Terminal) recall(rows, cols int) []line {
	var lines []line
	cells := 0 // of the wrapped line being gathered
	for l := range t.history.backward() {
		if !l.wrapped() {
			rows -= max(cells-1, 0) / cols
			if rows <= 0 {
				break
			}
			rows, cells = rows-1, 0
		} else if cells > max(maxReflowCells, rows*cols) {
			break
		}
		cells += l.width()
		lines = append(lines, slices.Clone(l))
	}
	t.history.removeNewest(len(lines))
	slices.Reverse(lines)
	return lines
}

// rewrapAround wraps lines at the width cols, and follows the cursor from column x of line y.
func rewrapAround(lines []line, cols, x, y int) (wrapped []line, newX, newY int) {
	for y > 0 && lines[y-1].wrapped() {
		y--
		x += lines[y].width()
	}
	wrapped = rewrapped(lines[:y], cols)
	newY = len(wrapped)
	wrapped = append(wrapped, rewrapped(lines[y:], cols)...)
	for wrapped[newY].wrapped() && x >= wrapped[newY].width() {
		x -= wrapped[newY].width()
		newY++
	}
	return wrapped, min(x, max(wrapped[newY].width(), cols-1)), newY
}

func rewrapped(lines []line, cols int) []line { return slices.Collect(rewrap(lines, cols)) }

// rewrap yields lines as they fall at the width cols. If the last wraps on, so does the last
// yielded, though it may be short.
func rewrap(lines []line, cols int) iter.Seq[line] {
	return func(yield func(line) bool) {
		var r row
		for _, l := range lines {
			if len(r.text) == 0 && l.fits(cols) {
				if !yield(l) {
					return
				}
			} else if !r.pour(l, cols, yield) {
				return
			}
		}
		if r.wrapped = true; len(r.text) > 0 {
			yield(r.appendLine(nil, cols))
		}
	}
}

// pour adds l to the row, which it yields and empties each time it is full, and at l's end
// unless l wraps on. It returns false as soon as yield does.
func (r *row) pour(l line, cols int, yield func(line) bool) bool {
	flush := func(wrapped bool) bool {
		var head uint32
		if wrapped {
			head = headWrapped
		}
		full := r.pack(nil, 0, len(r.text), cols, head)
		r.clear(0)
		return yield(full)
	}
	for st, text := range l.runs() {
		for isASCII := printablePrefix(text) == len(text); isASCII && len(text) > 0; {
			if len(r.text) == cols && !flush(true) {
				return false
			}
			n := min(len(text), cols-len(r.text))
			r.write(len(r.text), text[:n], &st)
			text = text[n:]
		}
		for cell, width := range cells(text) {
			if width > cols {
				cell, width = []byte{' '}, 1
			}
			if len(r.text)+width > cols && !flush(true) {
				return false
			}
			r.putCell(len(r.text), cell, width, &st)
		}
	}
	if l.wrapped() {
		return true
	}
	r.fill, _ = l.body()
	return flush(false)
}
