package overlay

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"
	"strconv"

	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/vt"
)

const (
	wheelLines = 3
	maxCount   = 1000 // the most that a number before a key repeats it
)

// Copy is copy mode: a cursor on a sheet, with vi's keys and emacs's.
type Copy struct {
	// Done says that it has been left, and Copied what with.
	Done   bool
	Copied string

	text
	size    image.Point // of the pane
	top     int
	cursor  image.Point
	anchor  *image.Point // the other end of the selection, if there is one
	byLine  bool
	count   int
	byMouse bool // it was entered by the mouse, and ends when that has no more use for it

	search  *Field // while it is being typed
	forward bool
	sought  string
	matches []match
}

// NewCopy starts at the sheet's screen.
func NewCopy(sheet *vt.Sheet, byMouse bool) *Copy {
	return &Copy{text: text{sheet}, top: sheet.Top, cursor: sheet.Cursor, byMouse: byMouse}
}

// Press takes a key, or the mouse, for a pane that is drawn in area.
func (c *Copy) Press(p hotkey.Press, area image.Rectangle) {
	c.Fit(area.Size())
	switch digit, err := strconv.Atoi(p.Name); {
	case p.Mouse != nil:
		c.point(*p.Mouse, p.Mouse.Cell.Sub(area.Min))
	case p.Name == "":
	case c.search != nil:
		c.typeSearch(p)
	case err == nil && (digit > 0 || c.count > 0):
		c.count = min(c.count*10+digit, maxCount)
	default:
		for range max(c.count, 1) {
			c.move(p.Name)
		}
		c.count, c.byMouse = 0, false
		c.command(p.Name)
	}
	c.showCursor()
}

// Fit wraps the text for a pane of this size. The cursor stays on its text, and in sight.
func (c *Copy) Fit(size image.Point) {
	if size == c.size {
		return
	}
	row, places := c.cursor.Y-c.top, []*image.Point{&c.cursor}
	if c.anchor != nil {
		places = append(places, c.anchor)
	}
	if c.size = size; c.Rewrap(size.X, places...) && c.sought != "" {
		c.matches = c.find(c.sought)
	}
	c.top = c.cursor.Y - row
	c.showCursor()
}

// Searching reports whether keys go to the text of a search.
func (c *Copy) Searching() bool { return c.search != nil }

func (c *Copy) showCursor() {
	c.cursor = image.Pt(max(0, min(c.cursor.X, c.size.X-1)), max(0, min(c.cursor.Y, c.Len()-1)))
	c.top = max(0, min(c.top, c.cursor.Y, c.Len()-c.size.Y), c.cursor.Y+1-c.size.Y)
}

func (c *Copy) move(key string) {
	at, page := &c.cursor, c.size.Y
	first, last := c.lineAround(max(0, min(at.Y, c.Len()-1)))
	switch key {
	case "h", "Left", "l", "Right":
		w := c.walk(*at)
		w.step(map[string]int{"h": -1, "Left": -1, "l": 1, "Right": 1}[key])
		*at = w.at
	case "k", "Up", "C-p":
		at.Y--
	case "j", "Down", "C-n":
		at.Y++
	case "w", "W":
		*at = c.nextWord(*at, key == "W")
	case "e", "E", "M-f", "C-Right":
		*at = c.wordEdge(*at, 1, key == "E")
	case "b", "B", "M-b", "C-Left":
		*at = c.wordEdge(*at, -1, key == "B")
	case "0", "Home", "C-a":
		*at = image.Pt(0, first)
	case "^", "M-m":
		*at = image.Pt(slices.IndexFunc(c.Cells(first), func(cell string) bool { return cell != " " }), first)
	case "$", "End", "C-e":
		*at = image.Pt(c.lastCell(last), last)
	case "{", "M-{":
		*at = image.Pt(0, c.paragraphEdge(at.Y, -1))
	case "}", "M-}":
		*at = image.Pt(0, c.paragraphEdge(at.Y, 1))
	case "g", "M-<":
		*at = image.Point{}
	case "G", "M->":
		*at = c.Cursor
		c.top = c.Top
	case "H":
		at.Y = c.top
	case "M":
		at.Y = c.top + page/2
	case "L":
		at.Y = c.top + page - 1
	case "n":
		c.jump(c.forward)
	case "N":
		c.jump(!c.forward)
	default:
		c.scroll(map[string]int{
			"PageUp": -page, "C-b": -page, "M-v": -page, "PageDown": page, "C-f": page, "C-v": page,
			"C-u": -page / 2, "C-d": page / 2, "K": -1, "C-y": -1, "C-Up": -1, "J": 1, "C-Down": 1,
		}[key], true)
	}
	at.X, at.Y = max(at.X, 0), max(0, min(at.Y, c.Len()-1))
}

// scroll moves the view. The cursor goes along, or else only as far as keeps it in sight.
func (c *Copy) scroll(rows int, withCursor bool) {
	c.top = max(0, min(c.top+rows, c.Len()-c.size.Y))
	if withCursor {
		c.cursor.Y += rows
	}
	c.cursor.Y = max(c.top, min(c.cursor.Y, c.top+c.size.Y-1))
}

func (c *Copy) command(key string) {
	switch key {
	case "v", "Space", "C-Space", "V":
		c.anchor, c.byLine = new(c.cursor), key == "V"
	case "o":
		if c.anchor != nil {
			*c.anchor, c.cursor = c.cursor, *c.anchor
		}
	case "y", "Enter", "C-j", "M-w", "C-w":
		c.copy()
	case "Escape", "C-g":
		c.Done, c.anchor = c.anchor == nil, nil
	case "q", "C-c":
		c.Done = true
	case "/", "C-s":
		c.search = &Field{Label: "/"}
	case "?", "C-r":
		c.search = &Field{Label: "?"}
	}
}

func (c *Copy) copy() {
	if c.Done = true; c.anchor == nil {
		return
	}
	if c.Copied = c.between(c.selection()); c.byLine {
		c.Copied += "\n"
	}
}

// selection returns its first and last places.
func (c *Copy) selection() (from, to image.Point) {
	if from, to = *c.anchor, c.cursor; before(to, from) {
		from, to = to, from
	}
	if c.byLine {
		from.X, to.X = 0, math.MaxInt32
		from.Y, _ = c.lineAround(from.Y)
		_, to.Y = c.lineAround(to.Y)
	}
	return from, to
}

func (c *Copy) point(m vt.Mouse, cell image.Point) {
	place := image.Pt(max(cell.X, 0), max(0, min(c.top+cell.Y, c.Len()-1)))
	switch {
	case m.Wheel() != 0:
		c.scroll(m.Wheel()*wheelLines, false)
		c.Done = c.byMouse && c.top >= min(c.Top, c.Len()-c.size.Y) && c.anchor == nil
	case m.Clicked():
		c.cursor, c.anchor = place, nil
	case m.Dragged():
		c.anchor, c.byLine, c.cursor = cmp.Or(c.anchor, new(c.cursor)), false, place
	case m.Released && c.anchor != nil:
		c.copy()
	}
}

func (c *Copy) typeSearch(p hotkey.Press) {
	switch field := c.search; {
	case Cancels(p):
		c.search = nil
	case p.Name == "Enter", p.Name == "C-s", p.Name == "C-r":
		c.search, c.forward = nil, field.Label == "/"
		if field.Text != "" {
			c.sought, c.matches = field.Text, c.find(field.Text)
		}
		c.jump(c.forward)
	default:
		field.Press(p)
	}
}

// matchAt returns the index of the first match that starts at place or after it.
func (c *Copy) matchAt(place image.Point) (i int, startsThere bool) {
	return slices.BinarySearchFunc(c.matches, place, func(m match, place image.Point) int {
		return cmp.Or(cmp.Compare(m.from.Y, place.Y), cmp.Compare(m.from.X, place.X))
	})
}

// jump goes to the next match, or the one before, and round the end.
func (c *Copy) jump(forward bool) {
	if len(c.matches) == 0 {
		return
	}
	i, here := c.matchAt(c.cursor)
	if !forward {
		i += len(c.matches) - 1
	} else if here {
		i++
	}
	if c.cursor = c.matches[i%len(c.matches)].from; c.cursor.Y < c.top || c.cursor.Y >= c.top+c.size.Y {
		c.top = c.cursor.Y - c.size.Y/2
	}
}

// Draw fills area.
func (c *Copy) Draw(canvas *vt.Canvas, area image.Rectangle) {
	canvas.Fill(area)
	canvas.Sheet(area, c.Sheet, c.top)
	mark := func(from, to image.Point, look vt.Look) {
		for y := max(from.Y, c.top); y <= min(to.Y, c.top+area.Dy()-1); y++ {
			row := Row(area, y-c.top)
			if y == to.Y {
				row.Max.X = min(row.Max.X, area.Min.X+to.X)
			}
			if y == from.Y {
				row.Min.X += from.X
			}
			canvas.Mark(row, look)
		}
	}
	first, _ := c.matchAt(image.Pt(0, c.top-1))
	end, _ := c.matchAt(image.Pt(0, c.top+area.Dy()))
	for _, m := range c.matches[first:end] {
		mark(m.from, m.to, vt.Found)
	}
	if c.anchor != nil {
		from, to := c.selection()
		mark(from, to.Add(image.Pt(1, 0)), vt.Selected)
	}

	// The corner gives way to the cursor, so that nothing is hidden from it.
	corner, note := Row(area, 0), c.note()
	if c.cursor.Y == c.top {
		corner = Row(area, -1)
	}
	corner.Min.X = max(corner.Min.X, corner.Max.X-vt.Width(note))
	canvas.Text(corner, vt.Found, note)
	if cell := area.Min.Add(c.cursor.Sub(image.Pt(0, c.top))); cell.In(area) {
		canvas.PlaceCursor(cell)
	}
	if c.search != nil {
		c.search.Draw(canvas, Row(area, -1))
	}
}

func (c *Copy) note() string {
	place := fmt.Sprintf("[copy %d/%d]", max(c.Top-c.top, 0), c.Top)
	switch i, here := c.matchAt(c.cursor); {
	case here:
		return fmt.Sprintf("match %d of %d %s", i+1, len(c.matches), place)
	case c.sought != "" && len(c.matches) == 0:
		return "no match " + place
	}
	return place
}
