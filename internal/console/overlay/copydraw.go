package overlay

import (
	"fmt"
	"image"
	"strings"

	"github.com/panemux/panemux/internal/vt"
)

// Draw fills area.
func (c *Copy) Draw(canvas *vt.Canvas, area image.Rectangle) {
	canvas.Fill(area)
	c.drawPieces(canvas, area)
	if c.anchor != nil {
		from, to := c.selection()
		c.mark(canvas, area, from, to.Add(image.Pt(1, 0)), vt.Selected)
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

// drawPieces draws the rows in sight, and the matches in them.
func (c *Copy) drawPieces(canvas *vt.Canvas, area image.Rectangle) {
	for y := c.top; y < min(c.top+area.Dy(), c.Len()); {
		piece, row := c.locate(y)
		rest, start := area, image.Pt(0, y-row)
		rest.Min.Y += y - c.top
		if canvas.Sheet(rest, &piece.Sheet, row); c.sought != nil {
			spill := 1 + 2*len(c.sought.Text)/max(c.size.X, 1) // the rows that a match may wrap over
			for _, m := range piece.Matches(c.sought, row-spill, row+rest.Dy()+spill) {
				c.mark(canvas, area, m.From.Add(start), m.To.Add(start), vt.Found)
			}
		}
		y = start.Y + piece.Len()
	}
}

// mark gives another look to the text from one place up to another.
func (c *Copy) mark(canvas *vt.Canvas, area image.Rectangle, from, to image.Point, look vt.Look) {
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

func (c *Copy) note() string {
	remark, here := c.remark, c.spot()
	switch i, onMatch := c.matchAt(here.At); {
	case c.slow:
		remark = strings.TrimSpace(fmt.Sprintf("%s %s… Esc stops", remark, c.job.doing))
	case remark != "" || c.job != nil || !here.Recent || !onMatch:
	case c.recent.First:
		remark = fmt.Sprintf("match %d of %d", i+1, len(c.matches))
	default: // The archive's are not counted.
		remark = fmt.Sprintf("recent match %d of %d", i+1, len(c.matches))
	}
	return strings.TrimSpace(remark + " " + c.position())
}

// position says where the top of the pane is: by rows above the screen, or in the archive, whose rows are not counted, by offset.
func (c *Copy) position() string {
	piece, row := c.locate(c.top)
	if piece.Recent {
		return fmt.Sprintf("[copy %d/%d]", max(piece.Top-row, 0), piece.Top)
	}
	offset := piece.Offset(row)
	return fmt.Sprintf("[archive %d%%, offset %d]", 100*offset/max(c.older.End(), 1), offset)
}
