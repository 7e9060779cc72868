package overlay

import (
	"image"
	"slices"
)

// A window is the pieces that are in memory, which follow one another, as one run of rows.
type window struct{ pieces []*Piece }

func (w *window) first() *Piece { return w.pieces[0] }
func (w *window) last() *Piece  { return w.pieces[len(w.pieces)-1] }

// Len counts the rows.
func (w *window) Len() (rows int) {
	for _, p := range w.pieces {
		rows += p.Len()
	}
	return rows
}

// locate returns the piece that has row y, and which row of it that is.
func (w *window) locate(y int) (p *Piece, row int) {
	for _, p = range w.pieces[:len(w.pieces)-1] {
		if y < p.Len() {
			return p, y
		}
		y -= p.Len()
	}
	return w.last(), y
}

// rowOf returns the first row of a piece, if the window has it.
func (w *window) rowOf(piece *Piece) (y int, has bool) {
	for _, p := range w.pieces {
		if p.Is(piece) {
			return y, true
		}
		y += p.Len()
	}
	return 0, false
}

// Cells returns the text in each column of row y.
func (w *window) Cells(y int) []string {
	p, row := w.locate(y)
	return p.Cells(row)
}

// Wraps reports whether the text of row y goes on in the next.
func (w *window) Wraps(y int) bool {
	p, row := w.locate(y)
	return p.Wraps(row)
}

// rewrap wraps the pieces at another width, and moves places along with their text.
func (w *window) rewrap(cols int, places ...*image.Point) {
	within := map[*Piece][]*image.Point{}
	for _, place := range places {
		p, row := w.locate(place.Y)
		place.Y, within[p] = row, append(within[p], place)
	}
	above := 0
	for _, p := range w.pieces {
		p.Rewrap(cols, within[p]...)
		for _, place := range within[p] {
			place.Y += above
		}
		above += p.Len()
	}
}

// keep lets go of the pieces that have none of the rows from first to last, and returns how many rows went from the start.
func (w *window) keep(first, last int) (dropped int) {
	y := 0
	w.pieces = slices.DeleteFunc(w.pieces, func(p *Piece) bool {
		start := y
		if y += p.Len(); y <= first {
			dropped = y
		}
		return y <= first || start > last
	})
	return dropped
}

// sizeBeyond returns the bytes in the pieces after that of row y, or with -1 in those before it.
func (w *window) sizeBeyond(y, way int) (size int) {
	here, _ := w.locate(y)
	for _, p := range w.pieces {
		if way < 0 && p.Precedes(here) || way > 0 && here.Precedes(p) {
			size += p.Size
		}
	}
	return size
}
