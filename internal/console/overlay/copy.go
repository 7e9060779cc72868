package overlay

import (
	"image"
	"strconv"

	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/vt"
)

// maxCount is the most that a number before a key repeats it.
const maxCount = 1000

// Copy is copy mode: a cursor on a session's scrollback, with vi's keys and emacs's.
// What it needs from the archive, it asks for as a Job.
type Copy struct {
	// Done says that it has been left, and Copied what with.
	Done   bool
	Copied string

	text
	recent *Piece // kept even while it is out of the window
	older  *Older // nil without an archive
	joined bool   // older knows where recent begins

	size    image.Point // of the pane
	top     int
	cursor  image.Point
	anchor  *image.Point // the other end of the selection, if there is one
	byLine  bool
	count   int
	byMouse bool   // it was entered by the mouse, and ends when that has no more use for it
	remark  string // on what came of the last key

	search  *Field // while it is being typed
	forward bool
	sought  *Words
	matches []Match // in recent

	backlog
}

// NewCopy starts at the sheet's screen. Unless older is nil, it goes on from there into the archive.
func NewCopy(sheet *vt.Sheet, older *Older, byMouse bool) *Copy {
	recent := recentPiece(sheet)
	recent.First = older == nil
	return &Copy{
		text: text{&window{[]*Piece{&recent}}}, recent: &recent, older: older,
		top: sheet.Top, cursor: sheet.Cursor, byMouse: byMouse,
	}
}

// Press takes a key, or the mouse, for a pane that is drawn in area.
func (c *Copy) Press(p hotkey.Press, area image.Rectangle) {
	if c.Fit(area.Size()); p.Mouse != nil {
		p.Mouse = new(*p.Mouse)
		p.Mouse.Cell = p.Mouse.Cell.Sub(area.Min)
	}
	if p.Mouse != nil || p.Name != "" {
		c.enqueue(p)
	}
}

// take acts on a press once, and reports whether that was all that it called for.
func (c *Copy) take(p hotkey.Press) (finished bool) {
	if way := c.wayOf(p); way != 0 && c.nearEdge(way) && c.extend(way) {
		return false
	}
	defer c.showCursor()
	switch digit, err := strconv.Atoi(p.Name); {
	case p.Mouse != nil:
		c.point(*p.Mouse)
	case c.search != nil:
		c.typeSearch(p)
	case err == nil && (digit > 0 || c.count > 0):
		c.count = min(c.count*10+digit, maxCount)
	default:
		from := c.cursor
		if c.move(p.Name); c.cursor != from && c.stoppedShort(p.Name) {
			return false
		}
		if c.count = max(c.count-1, 0); c.count > 0 {
			return false
		}
		c.byMouse = false
		c.command(p.Name)
	}
	return true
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
	c.rewrap(size.X, places...)
	if c.recent.Rewrap(size.X); size.X != c.size.X {
		c.matchRecent()
	}
	c.size, c.top = size, c.cursor.Y-row
	c.showCursor()
}

func (c *Copy) showCursor() {
	c.cursor = image.Pt(max(0, min(c.cursor.X, c.size.X-1)), max(0, min(c.cursor.Y, c.Len()-1)))
	c.top = max(0, min(c.top, c.cursor.Y, c.Len()-c.size.Y), c.cursor.Y+1-c.size.Y)
}

// screenTop returns the row that is the screen's first, for a window that ends with the recent piece.
func (c *Copy) screenTop() int { return c.Len() - c.recent.Len() + c.recent.Top }

// spot returns a snapshot of where the cursor is.
func (c *Copy) spot() Spot {
	p, row := c.locate(c.cursor.Y)
	return Spot{Piece: *p, At: image.Pt(c.cursor.X, row)}
}
