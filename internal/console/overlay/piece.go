package overlay

import (
	"image"
	"slices"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/vt"
)

// A Piece is a run of whole lines, wrapped to a width. A copy of it is a snapshot.
type Piece struct {
	vt.Sheet
	// Recent marks the last piece, which is the history and screen. Any other is one segment or gap of the archive.
	Recent bool
	First  bool // nothing comes before it
	Size   int  // bytes of text and colours, in a piece of the archive

	output  archive.Range
	offsets []int64 // where each line's output began; the recent piece has none until it is joined
	starts  []int32 // each line's first row
}

// A Spot is a cell of a piece.
type Spot struct {
	Piece
	At image.Point
}

// recentPiece makes a piece of a session's history and screen.
func recentPiece(sheet *vt.Sheet) Piece {
	p := Piece{Sheet: *sheet, Recent: true}
	p.index()
	return p
}

func (p *Piece) index() {
	p.starts = make([]int32, 0, len(p.starts))
	for y := range p.Len() {
		if y == 0 || !p.Wraps(y-1) {
			p.starts = append(p.starts, int32(y))
		}
	}
}

// Rewrap wraps the lines at another width, and moves places along with their text. It reports whether the width is new.
func (p *Piece) Rewrap(cols int, places ...*image.Point) bool {
	changed := p.Sheet.Rewrap(cols, places...)
	if changed {
		p.index()
	}
	return changed
}

// Is reports whether other was made from the same output.
func (p *Piece) Is(other *Piece) bool { return !p.Precedes(other) && !other.Precedes(p) }

// Precedes reports whether p comes before other.
func (p *Piece) Precedes(other *Piece) bool {
	return !p.Recent && (other.Recent || p.output.To <= other.output.From)
}

// lineOf returns the line that wraps through a row.
func (p *Piece) lineOf(row int) int {
	i, _ := slices.BinarySearch(p.starts, int32(row+1))
	return i - 1
}

// rows returns a line's first row, and the one after its last.
func (p *Piece) rows(line int) (first, end int) {
	if line+1 < len(p.starts) {
		return int(p.starts[line]), int(p.starts[line+1])
	}
	return int(p.starts[line]), p.Len()
}

func (p *Piece) appendRows(dst []byte, first, end int) []byte {
	for y := first; y < end; y++ {
		dst = p.AppendText(dst, y)
	}
	return dst
}

// Offset returns where the output of a row's line began.
func (p *Piece) Offset(row int) int64 { return p.lineOffset(p.lineOf(row)) }

func (p *Piece) lineOffset(line int) int64 {
	if line < len(p.offsets) {
		return p.offsets[line]
	}
	return p.output.To
}

// spotAt returns the start of the line that the output at offset went to.
func (p *Piece) spotAt(offset int64) Spot {
	after, _ := slices.BinarySearch(p.offsets, offset+1)
	line := max(min(after, len(p.starts))-1, 0)
	return Spot{*p, image.Pt(0, int(p.starts[line]))}
}
