package overlay

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/vt"
)

const wheelLines = 3

var (
	copyKeys = []string{"y", "Enter", "C-j", "M-w", "C-w"}
	quitKeys = []string{"q", "C-c"}
)

// mayEnd reports whether a press is one that can leave copy mode.
func (c *Copy) mayEnd(p hotkey.Press) bool {
	if m := p.Mouse; m != nil {
		return m.Released || c.byMouse && m.Wheel() > 0
	}
	return Cancels(p) || slices.Contains(copyKeys, p.Name) || slices.Contains(quitKeys, p.Name)
}

func (c *Copy) command(key string) {
	switch key {
	case "v", "Space", "C-Space", "V":
		c.anchor, c.byLine = new(c.cursor), key == "V"
	case "o":
		if c.anchor != nil {
			*c.anchor, c.cursor = c.cursor, *c.anchor
		}
	case "Escape", "C-g":
		c.Done, c.anchor = c.anchor == nil, nil
	}
	switch {
	case searchLabels[key] != "":
		c.search = &Field{Label: searchLabels[key]}
	case slices.Contains(copyKeys, key):
		c.copy()
	case slices.Contains(quitKeys, key):
		c.Done = true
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

func (c *Copy) point(m vt.Mouse) {
	place := image.Pt(max(m.Cell.X, 0), max(0, min(c.top+m.Cell.Y, c.Len()-1)))
	switch {
	case m.Wheel() != 0:
		c.scroll(m.Wheel()*wheelLines, false)
		c.Done = c.byMouse && c.last().Recent && c.top >= min(c.screenTop(), c.Len()-c.size.Y) && c.anchor == nil
	case m.Clicked():
		c.cursor, c.anchor = place, nil
	case m.Dragged():
		c.anchor, c.byLine, c.cursor = cmp.Or(c.anchor, new(c.cursor)), false, place
	case m.Released && c.anchor != nil:
		c.copy()
	}
}
