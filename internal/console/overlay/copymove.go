package overlay

import (
	"image"
	"slices"

	"github.com/panemux/panemux/internal/hotkey"
)

var (
	upKeys   = []string{"h", "Left", "k", "Up", "C-p", "b", "B", "M-b", "C-Left", "{", "M-{", "PageUp", "C-b", "M-v", "C-u", "K", "C-y", "C-Up"}
	downKeys = []string{
		"l", "Right", "j", "Down", "C-n", "w", "W", "e", "E", "M-f", "C-Right", "}", "M-}", "PageDown", "C-f", "C-v", "C-d", "J", "C-Down",
	}
)

// wayOf returns -1 for a press that may scroll up, 1 for one that may scroll down, and otherwise 0.
func (c *Copy) wayOf(p hotkey.Press) int {
	switch m := p.Mouse; {
	case m != nil && m.Wheel() != 0:
		return m.Wheel()
	case m != nil && m.Dragged() && m.Cell.Y < 0, c.search == nil && slices.Contains(upKeys, p.Name):
		return -1
	case m != nil && m.Dragged() && m.Cell.Y >= c.size.Y, c.search == nil && slices.Contains(downKeys, p.Name):
		return 1
	}
	return 0
}

// stoppedShort reports whether a key for the next paragraph came only to the edge of the window.
func (c *Copy) stoppedShort(key string) bool {
	up := (key == "{" || key == "M-{") && c.cursor.Y == 0 && c.hasMore(-1)
	down := (key == "}" || key == "M-}") && c.cursor.Y == c.Len()-1 && c.hasMore(1)
	return (up || down) && len(c.Cells(c.cursor.Y)) > 0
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
		c.goToStart()
	case "G", "M->":
		c.goal = &goal{Spot: Spot{Piece: *c.recent, At: c.recent.Cursor}, view: onScreen}
	case "H":
		at.Y = c.top
	case "M":
		at.Y = c.top + page/2
	case "L":
		at.Y = c.top + page - 1
	case "n":
		c.findWords(c.forward)
	case "N":
		c.findWords(!c.forward)
	case "[", "]":
		c.findCommand(key == "]")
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
