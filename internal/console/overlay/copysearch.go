package overlay

import (
	"context"
	"image"
	"slices"

	"github.com/panemux/panemux/internal/hotkey"
)

var searchLabels = map[string]string{"/": "/", "C-s": "/", "?": "?", "C-r": "?"}

func opensSearch(p hotkey.Press) bool { return searchLabels[p.Name] != "" }

// Searching reports whether keys go to the text of a search.
func (c *Copy) Searching() bool { return c.search != nil }

func (c *Copy) typeSearch(p hotkey.Press) {
	switch field := c.search; {
	case Cancels(p):
		c.search = nil
	case p.Name == "Enter", p.Name == "C-s", p.Name == "C-r":
		c.search, c.forward = nil, field.Label == "/"
		if field.Text != "" {
			c.sought = newWords(field.Text)
			c.matchRecent()
		}
		c.findWords(c.forward)
	default:
		field.Press(p)
	}
}

func (c *Copy) matchRecent() {
	if c.sought != nil {
		c.matches = c.recent.Matches(c.sought, 0, c.recent.Len())
	}
}

// matchAt returns the index of the first match in the recent piece that starts at place or after it.
func (c *Copy) matchAt(place image.Point) (i int, startsThere bool) {
	return slices.BinarySearchFunc(c.matches, place, func(m Match, place image.Point) int {
		return comparePlaces(m.From, place)
	})
}

// findWords goes to the next match, or the one before, and round the end.
func (c *Copy) findWords(forward bool) {
	words, older, here := c.sought, c.older, c.spot()
	if words == nil {
		return
	}
	i, onMatch := c.matchAt(here.At)
	if !forward {
		i--
	} else if onMatch {
		i++
	}
	switch n := len(c.matches); {
	case here.Recent && 0 <= i && i < n, here.First && here.Recent && n > 0:
		here.At = c.matches[(i+n)%n].From
		c.goal = &goal{Spot: here}
	case here.First && here.Recent:
		c.remark, c.count = "no match", 0
	default:
		c.seek(forward, inSight, "no match", func(ctx context.Context, s Search) (Spot, bool, error) {
			return older.FindWords(ctx, s, words)
		})
	}
}

// findCommand goes to the start of the next command's output, or that of the one before.
func (c *Copy) findCommand(forward bool) {
	switch {
	case c.older == nil:
		c.remark = "commands are found in the archive, and this session has none"
	case forward:
		c.seek(forward, nearTop, "no later command", c.older.FindCommand)
	default:
		c.seek(forward, nearTop, "no earlier command", c.older.FindCommand)
	}
}

// seek goes to the spot that find returns, or else remarks that it is missing.
func (c *Copy) seek(forward bool, v view, missing string, find func(context.Context, Search) (Spot, bool, error)) {
	c.join(func() {
		search := Search{From: c.spot(), Forward: forward, Recent: *c.recent, Cols: c.size.X}
		c.job = &Job{searching, func(ctx context.Context) (func(), error) {
			spot, found, err := find(ctx, search)
			return func() {
				if found {
					c.goal = &goal{Spot: spot, view: v}
					return
				}
				if c.remark = missing; c.count > 0 { // Repeating it would find no more.
					c.count, c.queue = 0, c.queue[1:]
				}
			}, err
		}}
	})
}
