package archive

import (
	"bytes"
	"context"
	"iter"
	"time"

	"github.com/panemux/panemux/internal/archive/segment"
)

// A Line is one line as a person saw it, or else a gap.
type Line struct {
	Text   []byte // valid until the next line is given
	Offset int64  // where its output began
	Time   time.Time
	Gap    Range
}

// A Query picks lines. A gap counts as one.
type Query struct {
	Range
	Tail *int `json:"tail,omitempty"` // only the last so many
	Head *int `json:"head,omitempty"` // and of those, only the first so many
	ANSI bool `json:"ansi,omitempty"` // with colours and links
}

// A page is the lines of one piece.
type page struct {
	*segment.Transcript
	gap Range
}

func (r *Reader) page(ctx context.Context, i int, want Range, ansi bool) (pg page, err error) {
	err = inTurn(ctx, func() {
		p := r.piece(i, want)
		pg.Transcript = p.transcript(ansi)
		pg.gap = p.gap()
	})
	return pg, err
}

func (pg page) len() int {
	if pg.gap.IsEmpty() {
		return len(pg.Offsets)
	}
	return len(pg.Offsets) + 1
}

func (pg page) line(i int) Line {
	if i == len(pg.Offsets) {
		return Line{Offset: pg.gap.From, Gap: pg.gap}
	}
	return Line{Text: pg.Line(i), Offset: pg.Offsets[i], Time: pg.Stamps.At(pg.Offsets[i]).Time}
}

// Lines yields the lines that q picks, oldest first. The time that it takes to reach them does not depend on how many come before.
func (r *Reader) Lines(ctx context.Context, q Query) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		first, end := r.pieces(q.Range)
		var pg page
		var skip int
		var err error
		if q.Tail != nil {
			first, pg, skip, err = r.seekTail(ctx, q)
		}
		given := 0
		for i := first; i < end && err == nil; i, pg, skip = i+1, (page{}), 0 {
			if pg.Transcript == nil {
				if pg, err = r.page(ctx, i, q.Range, q.ANSI); err != nil {
					break
				}
			}
			for n := skip; n < pg.len(); n++ {
				if given++; q.Head != nil && given > *q.Head || !yield(pg.line(n), nil) {
					return
				}
			}
		}
		if err != nil {
			yield(Line{}, err)
		}
	}
}

// seekTail returns the piece in which the tail begins, its page, and how many lines of that come before.
func (r *Reader) seekTail(ctx context.Context, q Query) (i int, pg page, skip int, err error) {
	first, i := r.pieces(q.Range)
	wanted := *q.Tail
	for ; wanted > 0 && i > first; wanted -= pg.len() {
		i--
		if pg, err = r.page(ctx, i, q.Range, q.ANSI); err != nil {
			break
		}
	}
	return i, pg, max(-wanted, 0), err
}

// Span returns the output that draws the lines which q picks.
func (r *Reader) Span(ctx context.Context, q Query) (Range, error) {
	span := q.Range
	if q.Tail == nil && q.Head == nil {
		return span, nil
	}
	wanted := q.Head
	if q.Head = new(1); wanted != nil {
		*q.Head += *wanted
	}
	n := 0
	for line, err := range r.Lines(ctx, q) {
		if err != nil {
			return Range{}, err
		}
		if n == 0 && q.Tail != nil {
			span.From = line.Offset
		}
		if wanted != nil && n == *wanted {
			span.To = line.Offset
		}
		n++
	}
	if n == 0 && q.Tail != nil {
		span.From = span.To
	}
	return span, nil
}

// LastLine returns the output after the last line feed in want, as far as its piece reaches.
func (r *Reader) LastLine(ctx context.Context, want Range) (last segment.Chunk, err error) {
	first, end := r.pieces(want)
	if first == end {
		return segment.Chunk{Start: want.To}, nil
	}
	err = inTurn(ctx, func() {
		c := r.piece(end-1, want).output()
		if last = c.Slice(c.Start+int64(bytes.LastIndexByte(c.Data, '\n')+1), c.End()); c.End() < want.To {
			last = segment.Chunk{Start: want.To}
		}
	})
	return last, err
}
