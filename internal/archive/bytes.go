package archive

import (
	"context"
	"errors"
	"io"

	"github.com/panemux/panemux/internal/archive/segment"
	"github.com/panemux/panemux/internal/asciicast"
)

// Next returns the first output in want that is not gone, which ends with its segment at the latest.
// If all of want is gone, the chunk is empty and starts at its end.
func (r *Reader) Next(ctx context.Context, want Range) (c segment.Chunk, err error) {
	for i, end := r.pieces(want); i < end; i++ {
		if err := inTurn(ctx, func() { c = r.piece(i, want).output() }); err != nil || len(c.Data) > 0 {
			return c, err
		}
	}
	return segment.Chunk{Start: want.To}, nil
}

// Chunks gives each stretch of want to visit, with any gap before it. After a gap at the end, the chunk is empty.
func (r *Reader) Chunks(ctx context.Context, want Range, visit func(gap Range, c *segment.Chunk) error) error {
	for want = want.within(r.Whole()); !want.IsEmpty(); {
		c, err := r.Next(ctx, want)
		if err == nil {
			err = visit(Range{want.From, c.Start}.within(want), &c)
		}
		if err != nil {
			return err
		}
		want.From = c.End()
	}
	return nil
}

// WriteRecording writes all the output as asciicast v2.
func (r *Reader) WriteRecording(ctx context.Context, w io.Writer) error {
	cast := asciicast.NewStream(w)
	err := r.Chunks(ctx, r.Whole(), func(gap Range, c *segment.Chunk) error {
		if !gap.IsEmpty() {
			cast.Gap(gap.To - gap.From)
		}
		for stamp, output := range c.All() {
			if err := cast.Output(stamp.Time, stamp.Cols, stamp.Rows, output); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && !cast.Begun() {
		return errors.New("the session has no output to make a recording of")
	}
	return errors.Join(err, cast.Close())
}
