// Package layout holds sessions split side by side: the trees, where their panes fall, and the file that keeps them.
// A layout is only a view, so nothing here starts or ends a program.
package layout

import (
	"errors"
	"slices"
)

// MaxPanes is the most sessions in one layout.
const MaxPanes = 64

// leastSize is far less than a cell, and keeps sizes from rounding to 0.
const leastSize = 1e-6

// A Direction is the way in which a split's children follow each other.
type Direction string

// The directions.
const (
	Row    Direction = "row"    // side by side
	Column Direction = "column" // one below another
)

// A Tree is a session, or a split of two or more trees. The zero Tree is empty. No method changes one.
type Tree struct {
	Session  string    `json:"session,omitempty"`
	Split    Direction `json:"split,omitempty"`
	Children []Tree    `json:"children,omitempty"`
	// Size is a child's fraction of its parent.
	Size float64 `json:"size,omitempty"`
}

// Sessions returns the tree's sessions in reading order.
func (t Tree) Sessions() (ids []string) {
	if t.Session != "" {
		return []string{t.Session}
	}
	for _, child := range t.Children {
		ids = append(ids, child.Sessions()...)
	}
	return ids
}

// Has reports whether the session is in the tree.
func (t Tree) Has(id string) bool {
	return id != "" && t.Session == id || slices.ContainsFunc(t.Children, func(child Tree) bool { return child.Has(id) })
}

// IsSplit reports whether the tree has several sessions.
func (t Tree) IsSplit() bool { return len(t.Children) > 0 }

// rebuild puts what leaf returns in the place of each session, and tidies the result: an empty tree
// gives up its room, a split of one is that one, and a split in a split of its own direction joins it.
func (t Tree) rebuild(leaf func(id string) Tree) Tree {
	if !t.IsSplit() {
		return leaf(t.Session)
	}
	var children []Tree
	total := 0.0
	for _, old := range t.Children {
		child := old.rebuild(leaf)
		parts := child.Children
		if child.Size = 1; child.Split != t.Split {
			parts = []Tree{child}
		}
		for _, part := range parts {
			if part.Size = max(part.Size*old.Size, leastSize); part.Session != "" || part.IsSplit() {
				children, total = append(children, part), total+part.Size
			}
		}
	}
	switch len(children) {
	case 0:
		return Tree{}
	case 1:
		children[0].Size = 0
		return children[0]
	}
	for i := range children {
		children[i].Size /= total
	}
	return Tree{Split: t.Split, Children: children}
}

// Keep returns the tree of the sessions that are wanted.
func (t Tree) Keep(wanted func(id string) bool) Tree {
	return t.rebuild(func(id string) Tree {
		if !wanted(id) {
			return Tree{}
		}
		return Tree{Session: id}
	})
}

func (t Tree) substitute(old string, with Tree) Tree {
	return t.rebuild(func(id string) Tree {
		if id == old {
			return with
		}
		return Tree{Session: id}
	})
}

// Without returns the tree less one session.
func (t Tree) Without(id string) Tree { return t.substitute(id, Tree{}) }

// Replace gives one session another's place.
func (t Tree) Replace(old, id string) Tree { return t.substitute(old, Tree{Session: id}) }

// Insert gives the second half of neighbour's room to id.
func (t Tree) Insert(neighbour, id string, direction Direction) Tree {
	return t.Without(id).substitute(neighbour, Tree{Split: direction, Children: []Tree{{Session: neighbour, Size: 0.5}, {Session: id, Size: 0.5}}})
}

// Even gives the children of each split the same size.
func (t Tree) Even() Tree {
	t.Children = slices.Clone(t.Children)
	for i, child := range t.Children {
		t.Children[i] = child.Even()
		t.Children[i].Size = 1 / float64(len(t.Children))
	}
	return t
}

// Check is for trees that come from outside.
func Check(trees ...Tree) error {
	ids := Tree{Children: trees}.Sessions()
	slices.Sort(ids)
	switch {
	case slices.ContainsFunc(trees, func(t Tree) bool { return !t.wellFormed() }):
		return errors.New(`a layout is {"session":ID}, or {"split":"row" or "column","children":[...]} with a "size" over 0 and up to 1 in each child`)
	case len(ids) != len(slices.Compact(ids)):
		return errors.New("a session can have only one pane")
	}
	return nil
}

func (t Tree) wellFormed() bool {
	if !t.IsSplit() {
		return t.Session != "" && t.Split == ""
	}
	return t.Session == "" && (t.Split == Row || t.Split == Column) &&
		!slices.ContainsFunc(t.Children, func(child Tree) bool { return child.Size <= 0 || child.Size > 1 || !child.wellFormed() })
}
