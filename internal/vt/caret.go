package vt

// Caret returns the cell that the cursor is in, counted from 0, and whether the program lets it be seen.
func (t *Terminal) Caret() (x, y int, visible bool) {
	return min(t.x, t.cols-1), t.y, !t.modes.has(modeCursorHidden)
}
