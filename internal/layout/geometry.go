package layout

import (
	"image"
	"math"
	"slices"
)

// The least room of a pane, with its title row.
const (
	minWidth  = 8
	minHeight = 3
)

// A Plan is where a tree's panes fall on a screen of cells. Each pane's first row is its title,
// and a column of border stands between panes that are side by side.
type Plan struct {
	Panes    []Pane
	Dividers []Divider
}

// A Pane is one session's place.
type Pane struct {
	Session string
	Frame   image.Rectangle
}

// Content is the frame less its title row.
func (p Pane) Content() image.Rectangle {
	return image.Rect(p.Frame.Min.X, p.Frame.Min.Y+1, p.Frame.Max.X, p.Frame.Max.Y)
}

// A Divider is the line before a split's child, other than the first: a border, or that child's title row.
type Divider struct {
	Split Direction
	Line  image.Rectangle

	path []int           // the children that lead to that child
	area image.Rectangle // of the split
}

// Arrange returns the tree's plan, and whether every pane has room in it.
func (t Tree) Arrange(area image.Rectangle) (plan Plan, fits bool) {
	plan.add(t, area, nil)
	return plan, !slices.ContainsFunc(plan.Panes, func(p Pane) bool { return p.Frame.Dx() < minWidth || p.Frame.Dy() < minHeight })
}

// extent is the room that a split shares out. In a row, each child's part ends with its border; the last one's is off the edge.
func (d Direction) extent(area image.Rectangle) (start, length int) {
	if d == Row {
		return area.Min.X, area.Dx() + 1
	}
	return area.Min.Y, area.Dy()
}

func (plan *Plan) add(t Tree, area image.Rectangle, path []int) {
	if !t.IsSplit() {
		plan.Panes = append(plan.Panes, Pane{t.Session, area})
		return
	}
	start, length := t.Split.extent(area)
	from, share := start, 0.0
	for i, child := range t.Children {
		share += child.Size
		to := start + int(math.Round(share*float64(length)))
		part, line := area, area
		if t.Split == Row {
			part.Min.X, part.Max.X, line.Min.X, line.Max.X = from, to-1, from-1, from
		} else {
			part.Min.Y, part.Max.Y, line.Min.Y, line.Max.Y = from, to, from, from+1
		}
		childPath := append(slices.Clip(path), i)
		if i > 0 {
			plan.Dividers = append(plan.Dividers, Divider{t.Split, line, childPath, area})
		}
		plan.add(child, part, childPath)
		from = to
	}
}

// Pane returns the session's pane, which is empty if it has none.
func (plan Plan) Pane(id string) Pane {
	return plan.find(func(p Pane) bool { return p.Session == id })
}

// PaneAt returns the pane whose frame holds the cell, or an empty one.
func (plan Plan) PaneAt(cell image.Point) Pane {
	return plan.find(func(p Pane) bool { return cell.In(p.Frame) })
}

func (plan Plan) find(match func(Pane) bool) Pane {
	if i := slices.IndexFunc(plan.Panes, match); i >= 0 {
		return plan.Panes[i]
	}
	return Pane{}
}

// Neighbour returns the session that has the longest edge with id's pane, on the side that step points to, or "".
func (plan Plan) Neighbour(id string, step image.Point) (neighbour string) {
	reach, longest := plan.Pane(id).Frame.Add(image.Pt(2*step.X, step.Y)), 0
	for _, p := range plan.Panes {
		if shared := reach.Intersect(p.Frame); p.Session != id && shared.Dx()*shared.Dy() > longest {
			neighbour, longest = p.Session, shared.Dx()*shared.Dy()
		}
	}
	return neighbour
}

// DividerAt returns the divider on the cell.
func (plan Plan) DividerAt(cell image.Point) (Divider, bool) {
	i := slices.IndexFunc(plan.Dividers, func(d Divider) bool { return cell.In(d.Line) })
	if i < 0 {
		return Divider{}, false
	}
	return plan.Dividers[i], true
}

// Edge returns the divider that resizes a pane in a direction: the one after it, or else the one before.
func (plan Plan) Edge(id string, split Direction) (Divider, bool) {
	frame := plan.Pane(id).Frame
	cells := []image.Point{{frame.Max.X, frame.Min.Y}, {frame.Min.X - 1, frame.Min.Y}}
	if split == Column {
		cells = []image.Point{{frame.Min.X, frame.Max.Y}, frame.Min}
	}
	for _, cell := range cells {
		if i := slices.IndexFunc(plan.Dividers, func(d Divider) bool { return d.Split == split && cell.In(d.Line) }); i >= 0 {
			return plan.Dividers[i], true
		}
	}
	return Divider{}, false
}

// Move returns the tree with a divider as near to the cell as leaves every pane its room.
// If the tree has changed shape since the divider was found, it is returned as it is.
func (t Tree) Move(d Divider, to image.Point) Tree {
	from, at := d.Line.Min.Y, to.Y
	if d.Split == Row {
		from, at = d.Line.Max.X, to.X+1
	}
	for {
		moved, fits := t.moved(d, d.path, at)
		switch {
		case fits:
			return moved
		case at < from:
			at++
		case at > from:
			at--
		default:
			return t
		}
	}
}

// moved starts the child at the end of path on the cell at.
func (t Tree) moved(d Divider, path []int, at int) (_ Tree, fits bool) {
	i := path[0]
	if i >= len(t.Children) || len(path) == 1 && t.Split != d.Split {
		return t, false
	}
	t.Children = slices.Clone(t.Children)
	if len(path) > 1 {
		t.Children[i], fits = t.Children[i].moved(d, path[1:], at)
		return t, fits
	}
	start, length := t.Split.extent(d.area)
	change := float64(at-start) / float64(length)
	for _, child := range t.Children[:i] {
		change -= child.Size
	}
	t.Children[i-1].Size += change
	t.Children[i].Size -= change
	_, fits = t.Arrange(d.area)
	return t, fits
}
