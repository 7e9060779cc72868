package vt

const tabWidth = 8

// moveTo puts the cursor as near to a cell as origin mode and the edges allow.
func (t *Terminal) moveTo(x, y int) {
	t.x, t.y = clamp(x, 0, t.cols-1), clamp(y, 0, t.rows-1)
	if t.modes.has(modeOrigin) {
		t.y = clamp(y, t.top, t.bottom)
	}
}

// originRow returns the row that absolute positions count from.
func (t *Terminal) originRow() int {
	if t.modes.has(modeOrigin) {
		return t.top
	}
	return 0
}

// rowAbove returns the row n above the cursor's, stopping at the top margin.
func (t *Terminal) rowAbove(n int) int {
	if t.y >= t.top {
		return max(t.y-n, t.top)
	}
	return t.y - n
}

// rowBelow returns the row n below the cursor's, stopping at the bottom margin.
func (t *Terminal) rowBelow(n int) int {
	if t.y <= t.bottom {
		return min(t.y+n, t.bottom)
	}
	return t.y + n
}

func (t *Terminal) index() {
	t.x = min(t.x, t.cols-1)
	if t.y == t.bottom {
		t.scrollUp(1)
	} else if t.y < t.rows-1 {
		t.y++
	}
}

func (t *Terminal) reverseIndex() {
	t.x = min(t.x, t.cols-1)
	if t.y == t.top {
		t.scrollDown(t.top, 1)
	} else if t.y > 0 {
		t.y--
	}
}

func (t *Terminal) backspace() {
	switch {
	case !t.modes.has(modeReverseWrap):
		t.x = max(min(t.x, t.cols-1)-1, 0)
	case t.x > 0:
		t.x--
	case t.top < t.y && t.y <= t.bottom && t.screen.peek(t.y-1).wrapped:
		t.x, t.y = t.cols-1, t.y-1
	}
}

// setMargins is DECSTBM. Rows count from 1, and a bottom of 0 is the last.
func (t *Terminal) setMargins(top, bottom int) {
	if bottom == 0 || bottom > t.rows {
		bottom = t.rows
	}
	if top < bottom {
		t.top, t.bottom = top-1, bottom-1
		t.moveTo(0, 0)
	}
}

func (t *Terminal) saveCursor() {
	saved := &t.screen.saved
	*saved = t.cursor
	saved.x, saved.pen.link = min(t.x, t.cols-1), link{}
	t.screen.savedOrigin = t.modes.has(modeOrigin)
}

func (t *Terminal) restoreCursor() {
	saved := &t.screen.saved
	t.pen.rendition, t.charsets = saved.pen.rendition, saved.charsets
	t.modes.set(modeOrigin, t.screen.savedOrigin)
	t.moveTo(saved.x, saved.y)
}

func isDefaultTab(x int) bool { return x%tabWidth == 0 }

func (t *Terminal) isTab(x int) bool {
	if t.tabs == nil {
		return isDefaultTab(x)
	}
	return t.tabs[x]
}

func (t *Terminal) tabForward(n int) {
	for n > 0 && t.x < t.cols-1 {
		if t.x++; t.isTab(t.x) {
			n--
		}
	}
}

func (t *Terminal) tabBackward(n int) {
	for n > 0 && 0 < t.x && t.x < t.cols {
		if t.x--; t.isTab(t.x) {
			n--
		}
	}
}

// setTab sets or clears the tab stop at the cursor.
func (t *Terminal) setTab(on bool) {
	if t.tabs == nil {
		t.tabs = []bool{}
		t.resizeTabs(t.cols)
	}
	if t.x < t.cols {
		t.tabs[t.x] = on
	}
}

// clearTabs is TBC.
func (t *Terminal) clearTabs(which int) {
	const here, all = 0, 3
	switch which {
	case here:
		t.setTab(false)
	case all:
		t.tabs = make([]bool, t.cols)
	}
}

// resizeTabs gives new columns the usual stops.
func (t *Terminal) resizeTabs(cols int) {
	if t.tabs == nil {
		return
	}
	for x := len(t.tabs); x < cols; x++ {
		t.tabs = append(t.tabs, isDefaultTab(x))
	}
	t.tabs = t.tabs[:cols]
}
