package overlay

import (
	"context"
	"fmt"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/vt"
)

// Older is the part of a session's archive that comes before its recent piece.
// One goroutine at a time calls the methods that take a context, and calls Join first.
type Older struct {
	open   func() (archive.Source, error)
	taken  archive.Range // the session's offset just before the recent piece was taken, and just after
	reader archive.Source
	seam   seam
}

// NewOlder reads nothing yet.
func NewOlder(open func() (archive.Source, error), taken archive.Range) *Older {
	return &Older{open: open, taken: taken}
}

// End is the offset at which the recent piece ends.
func (o *Older) End() int64 { return o.taken.To }

// Before returns the piece that comes before p, if any does.
func (o *Older) Before(ctx context.Context, p Piece, cols int) (Piece, bool, error) {
	end := p.output.From
	if p.Recent {
		end = o.seam.end()
	}
	return o.nearest(ctx, archive.Query{Range: archive.Range{To: end}, Tail: new(1)}, cols)
}

// After returns the piece that comes after p, unless that is the recent one.
func (o *Older) After(ctx context.Context, p Piece, cols int) (Piece, bool, error) {
	return o.nearest(ctx, archive.Query{Range: archive.Range{From: p.output.To, To: o.seam.end()}, Head: new(1)}, cols)
}

// Oldest returns the first piece, unless that is the recent one.
func (o *Older) Oldest(ctx context.Context, cols int) (Piece, bool, error) {
	p, found, err := o.After(ctx, Piece{}, cols)
	p.First = true
	return p, found, err
}

// nearest returns the piece of the one line that q picks. It passes over output that left no lines, as a full-screen program's does.
func (o *Older) nearest(ctx context.Context, q archive.Query, cols int) (Piece, bool, error) {
	for {
		line, found, err := o.line(ctx, q)
		if !found {
			return Piece{}, false, err
		}
		p, err := o.pieceAt(ctx, line.Offset, cols)
		switch {
		case err != nil || p.Len() > 0:
			return p, err == nil, err
		case q.Tail != nil:
			q.To = p.output.From
		default:
			q.From = p.output.To
		}
	}
}

func (o *Older) line(ctx context.Context, q archive.Query) (archive.Line, bool, error) {
	for line, err := range o.reader.Lines(ctx, q) {
		return line, err == nil, err
	}
	return archive.Line{}, false, nil
}

// pieceAt returns the piece that has the output at offset. It may have no lines.
func (o *Older) pieceAt(ctx context.Context, offset int64, cols int) (p Piece, err error) {
	// Only a whole segment gives the lines that logs and search do.
	if p.output, err = o.reader.Bounds(ctx, archive.Range{From: offset, To: o.End()}); err != nil {
		return p, err
	}
	p.Sheet = *vt.SheetOf(func(yield func([]byte) bool) {
		var at position
		for line, failure := range o.reader.Lines(ctx, archive.Query{Range: p.output, ANSI: true}) {
			if err = failure; err != nil || !o.seam.follows(at.pass(line.Offset)) {
				return
			}
			if !line.Gap.IsEmpty() {
				line.Text = fmt.Appendf(nil, "\x1b[2m[the output from offset %d to %d is gone]\x1b[m", line.Gap.From, line.Gap.To)
			}
			if p.offsets, p.Size = append(p.offsets, line.Offset), p.Size+len(line.Text)+1; !yield(line.Text) {
				return
			}
		}
	}, cols)
	p.First = p.output.From == 0
	p.index()
	return p, err
}
