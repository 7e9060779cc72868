package vt

import (
	"bytes"
	"slices"
)

// The parameters of ED and EL.
const (
	eraseAfter = iota
	eraseBefore
	eraseAll
	eraseHistory
)

// scrollUp scrolls the region by n rows. Those that leave the top of the main screen enter history.
func (t *Terminal) scrollUp(n int) {
	if t.top > 0 || t.onAlt() {
		t.discardUp(t.top, n)
		return
	}
	n = min(n, t.bottom+1)
	t.addToHistory(n)
	rotate(t.main.rows[:t.bottom+1], n)
	t.clearRows(t.bottom+1-n, t.bottom+1)
}

// discardUp deletes n rows at top, and moves up those down to the bottom margin.
func (t *Terminal) discardUp(top, n int) {
	rows := t.screen.rows[top : t.bottom+1]
	n = min(n, len(rows))
	rotate(rows, n)
	t.clearRows(t.bottom+1-n, t.bottom+1)
	t.unwrapAbove(top)
}

// scrollDown inserts n rows at top, and moves down those down to the bottom margin.
func (t *Terminal) scrollDown(top, n int) {
	rows := t.screen.rows[top : t.bottom+1]
	n = min(n, len(rows))
	rotate(rows, len(rows)-n)
	t.clearRows(top, top+n)
	t.unwrapAbove(top)
	t.unwrapAbove(t.bottom + 1)
}

// rotate moves the first n rows to the end.
func rotate[T any](rows []T, n int) {
	if n == 1 {
		first := rows[0]
		copy(rows, rows[1:])
		rows[len(rows)-1] = first
		return
	}
	slices.Reverse(rows[:n])
	slices.Reverse(rows[n:])
	slices.Reverse(rows)
}

// shiftRows is IL or DL, which act only inside the margins.
func (t *Terminal) shiftRows(shift func(t *Terminal, top, n int), n int) {
	t.x = min(t.x, t.cols-1)
	if t.top <= t.y && t.y <= t.bottom {
		shift(t, t.y, n)
		t.x = 0
	}
}

// shiftColumns inserts or removes n columns at x in each row of the region, if the cursor is in it.
func (t *Terminal) shiftColumns(shift func(r *row, x, n, cols int, bg color), x, n int) {
	if t.y < t.top || t.y > t.bottom {
		return
	}
	for y := t.top; y <= t.bottom; y++ {
		r := t.screen.edit(y)
		r.wrapped = false
		shift(r, x, n, t.cols, t.pen.bg)
	}
}

// unwrapAbove records that row y no longer continues the line above it.
func (t *Terminal) unwrapAbove(y int) {
	if y == 0 && !t.onAlt() {
		if t.history.unwrap(); t.transcriber != nil {
			t.transcriber.endLine()
		}
	} else if y > 0 && t.screen.rows[y-1] != nil {
		t.screen.rows[y-1].wrapped = false
	}
}

func (t *Terminal) clearRows(from, to int) {
	for y := from; y < to; y++ {
		if t.screen.rows[y] != nil || t.pen.bg != 0 {
			t.screen.edit(y).clear(t.pen.bg)
		}
	}
}

func (t *Terminal) eraseInLine(which int) {
	switch {
	case which == eraseAll, which == eraseAfter && t.x == 0:
		t.clearRows(t.y, t.y+1)
		t.unwrapAbove(t.y)
	case which == eraseAfter:
		t.screen.edit(t.y).erase(t.x, t.cols, t.cols, t.pen.bg)
	case which == eraseBefore:
		t.screen.edit(t.y).erase(0, t.x+1, t.cols, t.pen.bg)
	}
}

func (t *Terminal) eraseInDisplay(which int) {
	switch {
	case which == eraseAll, which == eraseAfter && t.x == 0 && t.y == 0:
		if !t.onAlt() {
			t.keepScreen()
			t.progress.erasures.add(oneClear)
		}
		t.clearRows(0, t.rows)
		t.unwrapAbove(0)
	case which == eraseAfter:
		t.eraseInLine(eraseAfter)
		t.clearRows(t.y+1, t.rows)
		t.unwrapAbove(t.y + 1)
	case which == eraseBefore:
		t.eraseInLine(eraseBefore)
		t.clearRows(0, t.y)
		t.unwrapAbove(0)
	case which == eraseHistory && !t.onAlt():
		t.history.clear()
		t.progress.wipedAt = t.progress.total()
		t.progress.erasures.add(oneWipe)
	}
}

// keepScreen adds to history the text of the main screen, which is about to be cleared.
func (t *Terminal) keepScreen() {
	n := t.rows
	for n > 0 && t.main.peek(n-1).trimmed(t.cols) == 0 {
		n--
	}
	t.addToHistory(n)
}

// addToHistory adds the main screen's first n rows.
func (t *Terminal) addToHistory(n int) {
	for y := range n {
		if t.transcriber != nil {
			t.transcriber.take(t.main.peek(y))
		} else {
			t.history.addRow(t.main.peek(y), t.cols)
		}
	}
	t.progress.scrolled += int64(n)
}

// alignmentPattern is DECALN.
func (t *Terminal) alignmentPattern() {
	text := bytes.Repeat([]byte{'E'}, t.cols)
	for y := range t.rows {
		r := t.screen.edit(y)
		r.clear(0)
		r.write(0, text, &style{rendition: t.pen.rendition})
	}
	t.unwrapAbove(0)
	t.moveTo(0, 0)
}

// switchScreen shows the alternate or the main screen. The alternate one starts blank each time.
func (t *Terminal) switchScreen(alt bool) {
	if alt == t.onAlt() {
		return
	}
	t.alt, t.screen, t.modes.altKeys = screen{}, &t.main, 0
	if alt {
		t.alt.rows, t.screen = make([]*row, t.rows), &t.alt
		t.clearRows(0, t.rows)
	}
}
