package vt

import "image"

// A Canvas is an alternate screen that is drawn on directly: other terminals' screens, and text between them.
// A Painter then shows its Terminal. Whatever falls outside it, or outside the area given, is cut off.
type Canvas struct{ t *Terminal }

// A Look is how text is drawn on a canvas. It names no colours but the terminal's own, so that it suits any theme.
type Look struct{ rendition }

// The looks.
var (
	Normal   = Look{}
	Faint    = Look{rendition{attrs: dim}}
	Accent   = Look{rendition{fg: namedColor + 2}}
	Alarm    = Look{rendition{fg: namedColor + 1, attrs: bold}}
	Selected = Look{rendition{attrs: inverse}}
	Found    = Look{rendition{fg: namedColor, bg: namedColor + 3}}
)

// NewCanvas returns a canvas, which has to be cleared before it is drawn on.
func NewCanvas() *Canvas { return &Canvas{New(1, 1, 0)} }

// Terminal returns the terminal that shows what has been drawn.
func (c *Canvas) Terminal() *Terminal { return c.t }

// Bounds is the area of the canvas.
func (c *Canvas) Bounds() image.Rectangle { return image.Rect(0, 0, c.t.cols, c.t.rows) }

// Clear makes the canvas blank, at the given size. It then has no cursor, and asks for pastes in brackets and for the mouse.
func (c *Canvas) Clear(cols, rows int) {
	if cols, rows = clampSize(cols, rows); cols != c.t.cols || rows != c.t.rows || !c.t.onAlt() {
		c.t = New(cols, rows, 0)
		c.t.switchScreen(true)
	}
	for y := range rows {
		c.t.screen.edit(y).clear(0)
	}
	c.t.modes = modes{flags: modeCursorHidden | modePaste | modeMouseDrag | modeMouseSGR}
}

// Follow takes the title of src, whose screen is drawn in area, and its cursor and all that decides what input it is sent.
func (c *Canvas) Follow(src *Terminal, area image.Rectangle) {
	const followed = modeAppCursor | modeKeypad | modeFocus | modePaste | modeCursorBlink | modeNewline
	m := &c.t.modes
	m.flags = m.flags&^followed | src.modes.flags&followed
	if src.modes.has(modeMouseMotion) {
		m.flags ^= modeMouseDrag | modeMouseMotion
	}
	m.cursorStyle, m.modifyKeys, m.altKeys = src.modes.cursorStyle, src.modes.modifyKeys, *src.keyStack()
	c.t.titles.set(src.Title())
	if cell := area.Min.Add(image.Pt(min(src.x, src.cols-1), src.y)); cell.In(area) {
		c.PlaceCursor(cell)
		m.set(modeCursorHidden, src.modes.has(modeCursorHidden))
	}
}

// PlaceCursor shows the cursor on a cell.
func (c *Canvas) PlaceCursor(cell image.Point) {
	c.t.x, c.t.y = clamp(cell.X, 0, c.t.cols-1), clamp(cell.Y, 0, c.t.rows-1)
	c.t.modes.set(modeCursorHidden, false)
}

// HideCursor undoes PlaceCursor.
func (c *Canvas) HideCursor() { c.t.modes.set(modeCursorHidden, true) }

// Screen draws what src shows.
func (c *Canvas) Screen(area image.Rectangle, src *Terminal) {
	for y := range min(area.Dy(), src.rows) {
		c.row(area, y, src.screen.peek(y))
	}
}

// Sheet draws a sheet, from its line top down.
func (c *Canvas) Sheet(area image.Rectangle, s *Sheet, top int) {
	for y := range min(area.Dy(), s.Len()-top) {
		c.row(area, y, s.lines[top+y].unpack())
	}
}

// Text draws text on the first row of area, and returns what is left of that row. Control characters are left out.
func (c *Canvas) Text(area image.Rectangle, look Look, text string) (rest image.Rectangle) {
	var r row
	st := style{rendition: look.rendition}
	for cell, width := range cells([]byte(printable(text, len(text)))) {
		if len(r.text) >= area.Dx() {
			break
		}
		r.putCell(len(r.text), cell, width, &st)
	}
	area.Max.X, rest = min(area.Max.X, area.Min.X+len(r.text)), area
	c.row(area, 0, &r)
	rest.Min.X = area.Max.X
	return rest
}

// Fill blanks an area.
func (c *Canvas) Fill(area image.Rectangle) {
	for y := range area.Dy() {
		c.row(area, y, &blankRow)
	}
}

// Mark gives the cells of an area another look.
func (c *Canvas) Mark(area image.Rectangle, look Look) {
	area = area.Intersect(c.Bounds())
	for y := area.Min.Y; y < area.Max.Y; y++ {
		r := c.t.screen.edit(y)
		r.extend(area.Max.X)
		to := area.Max.X
		if r.cellStart(to) != to {
			to++
		}
		r.restyle(r.cellStart(area.Min.X), to, &style{rendition: look.rendition})
	}
}

// row draws src as row y of area, all the way across.
func (c *Canvas) row(area image.Rectangle, y int, src *row) {
	left, width := area.Min.X, min(area.Max.X, c.t.cols)-area.Min.X
	if y += area.Min.Y; left < 0 || width <= 0 || y < 0 || y >= min(area.Max.Y, c.t.rows) {
		return
	}
	dst := c.t.screen.edit(y)
	x := 0
	for _, s := range src.spans {
		for end := min(s.end, width); x < end; {
			x += dst.copyCells(left+x, src, x, end, width, &s.style)
		}
	}
	if x < width && (src.fill != 0 || left+x < len(dst.text)) {
		dst.blank(left+x, left+width, src.fill)
	}
}

// copyCells writes, at column at, the next cell of src from column x, or a run of ASCII ones up to end.
// It returns their width. Half of a wide cell, before edge, becomes a space.
func (r *row) copyCells(at int, src *row, x, end, edge int, st *style) (width int) {
	kind := src.text[x]
	switch n := printablePrefix(src.text[x:end]); {
	case n > 0:
		r.write(at, src.text[x:x+n], st)
		return n
	case kind == cellWide && x+2 <= edge:
		width = 2
	case kind == cellNarrow:
		width = 1
	default:
		r.write(at, []byte{' '}, st)
		return 1
	}
	var cell [16]byte
	r.putCell(at, src.appendCell(cell[:0], x), width, st)
	return width
}

// Width returns the columns that Canvas.Text takes for text.
func Width(text string) (columns int) {
	for _, width := range cells([]byte(printable(text, len(text)))) {
		columns += width
	}
	return columns
}
