package overlay

import (
	"context"
	"fmt"
	"image"
	"slices"
)

// maxSelected is how many bytes of the archive's text a selection may reach over, all of which stay in memory.
const maxSelected = 4 << 20

// A goal is a spot that the cursor is on its way to.
type goal struct {
	Spot
	view   view
	placed bool // it was out of sight, and is being put in the middle
}

// A view is where in the pane a goal is shown.
type view int

const (
	inSight  view = iota // where it is, or else in the middle
	nearTop              // under the line before it
	onScreen             // as the session's screen has it
)

// hasMore reports whether there may be text after the window, or with -1 before it.
func (c *Copy) hasMore(way int) bool {
	if way < 0 {
		return !c.first().First
	}
	return !c.last().Recent
}

// margin is the most rows that one press scrolls by.
func (c *Copy) margin() int { return max(c.size.Y, wheelLines) }

func (c *Copy) nearEdge(way int) bool {
	if way < 0 {
		return c.top < c.margin()
	}
	return c.top+c.size.Y+c.margin() > c.Len()
}

// trim lets go of the pieces that are neither near the pane nor selected.
func (c *Copy) trim() {
	first, last := c.top-2*c.margin(), c.top+c.size.Y+2*c.margin()
	if c.anchor != nil {
		first, last = min(first, c.anchor.Y), max(last, c.anchor.Y)
	}
	c.shift(-c.keep(first, last))
}

// shift follows the text when rows are put before it.
func (c *Copy) shift(rows int) {
	c.top, c.cursor.Y = c.top+rows, max(c.cursor.Y+rows, 0)
	if c.anchor != nil {
		c.anchor.Y = max(c.anchor.Y+rows, 0)
	}
}

// extend asks for the piece after the window, or with -1 the one before. It reports whether there is a wait for it.
func (c *Copy) extend(way int) bool {
	switch {
	case !c.hasMore(way):
		return false
	case c.anchor != nil && c.sizeBeyond(c.anchor.Y, way) >= maxSelected:
		c.remark = fmt.Sprintf("a selection ends at about %d MiB", maxSelected>>20)
		return false
	case !c.joined:
		c.join(func() {})
		return true
	}
	edge, next, add := *c.first(), c.older.Before, c.addBefore
	if way > 0 {
		edge, next, add = *c.last(), c.older.After, c.addAfter
	}
	cols := c.size.X
	c.job = &Job{reading, func(ctx context.Context) (func(), error) {
		piece, found, err := next(ctx, edge, cols)
		return func() { add(piece, found, 0) }, err
	}}
	return true
}

// addBefore puts a piece before the window, in the place of rows that have been dropped.
func (c *Copy) addBefore(piece Piece, found bool, dropped int) {
	if c.first().First = !found; found {
		piece.Rewrap(c.size.X)
		c.pieces = slices.Insert(c.pieces, 0, &piece)
	}
	c.shift(piece.Len() - dropped)
	c.showCursor()
}

func (c *Copy) addAfter(piece Piece, found bool, _ int) {
	next := c.recent
	if found {
		piece.Rewrap(c.size.X)
		next = &piece
	}
	c.pieces = append(c.pieces, next)
}

// join finds where the recent piece begins in the archive, if that is not known, before it calls then.
func (c *Copy) join(then func()) {
	if c.joined {
		then()
		return
	}
	older, recent, cols := c.older, *c.recent, c.size.X
	c.job = &Job{reading, func(ctx context.Context) (func(), error) {
		joint, err := older.Join(ctx, recent)
		if err != nil {
			return nil, err
		}
		piece, found, err := older.Before(ctx, recent, cols)
		return func() {
			c.addBefore(piece, found, joint.Apply(c.recent))
			c.joined = true
			c.matchRecent()
			then()
		}, err
	}}
}

func (c *Copy) goToStart() {
	if !c.hasMore(-1) {
		c.cursor = image.Point{}
		return
	}
	c.join(func() {
		older, cols := c.older, c.size.X
		c.job = &Job{reading, func(ctx context.Context) (func(), error) {
			piece, found, err := older.Oldest(ctx, cols)
			return func() {
				if !found {
					piece = *c.recent
				}
				c.goal = &goal{Spot: Spot{Piece: piece}}
			}, err
		}}
	})
}

// pursue takes the cursor to the goal, or asks for a piece that it needs first.
func (c *Copy) pursue() {
	g := c.goal
	g.Rewrap(c.size.X, &g.At)
	start, has := c.rowOf(&g.Piece)
	switch {
	case has:
	case c.anchor != nil: // All that lies between is selected.
		way := 1
		if g.Precedes(c.first()) {
			way = -1
		}
		if !c.extend(way) {
			c.giveUp(c.remark)
		}
		return
	case g.Recent:
		c.pieces, c.top = []*Piece{c.recent}, -c.size.Y
	default:
		c.pieces, c.top = []*Piece{new(g.Piece)}, -c.size.Y
	}
	c.cursor = g.At.Add(image.Pt(0, start))
	switch {
	case g.view == onScreen:
		c.top = c.screenTop()
	case g.view == nearTop:
		c.top = c.cursor.Y - 1
	case g.placed || c.cursor.Y < c.top || c.cursor.Y >= c.top+c.size.Y:
		c.top, g.placed = c.cursor.Y-c.size.Y/2, true
	}
	// The pane may reach into the pieces on either side.
	if waits := c.top < 0 && c.joined && c.extend(-1) || max(c.top, 0)+c.size.Y > c.Len() && c.extend(1); !waits {
		c.goal = nil
	}
	c.showCursor()
}
