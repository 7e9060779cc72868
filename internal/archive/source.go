package archive

import (
	"context"
	"iter"

	"github.com/panemux/panemux/internal/archive/grep"
)

// probeStep is a little more than most segments hold, so that one step back from within one leaves it.
const probeStep = 1<<20 + 64<<10

// A Source is what it takes to browse a session's output, which may be on another machine. Its methods are those of a [Reader].
type Source interface {
	Lines(context.Context, Query) iter.Seq2[Line, error]
	Commands(context.Context) iter.Seq2[Command, error]
	Bounds(context.Context, Range) (Range, error)
	Find(context.Context, Quest) (offset int64, found bool, err error)
}

// Bounds returns the segment or gap in which want begins, as far as want's end.
func (r *Reader) Bounds(ctx context.Context, want Range) (Range, error) {
	offset, upTo := want.From, Range{To: want.From + 1}
	chunk, err := r.Next(ctx, want)
	if err != nil {
		return Range{}, err
	}
	if chunk.Start > offset {
		for gap, err := range r.Lines(ctx, Query{Range: upTo, Tail: new(1)}) {
			return Range{gap.Offset, chunk.Start}, err
		}
		return Range{To: chunk.Start}, nil
	}
	end := chunk.End()
	for probe := min(offset, r.Whole().To); ; {
		probe = max(probe-probeStep, 0)
		for upTo.From = probe; ; upTo.From = chunk.End() {
			if chunk, err = r.Next(ctx, upTo); err != nil {
				return Range{}, err
			}
			if chunk.End() >= upTo.To {
				break
			}
		}
		if chunk.Start > probe || probe == 0 {
			return Range{min(chunk.Start, offset), end}, nil
		}
	}
}

// A Quest is a search for one line.
type Quest struct {
	Range
	Pattern     string `json:"pattern"`
	OldestFirst bool   `json:"oldest_first,omitempty"`
	// Before is an offset before which the line must begin, though it may end after.
	Before int64 `json:"before"`
}

// Find returns where the first line that matches begins.
func (r *Reader) Find(ctx context.Context, q Quest) (offset int64, found bool, err error) {
	pattern, err := grep.Compile(q.Pattern, false)
	if err != nil {
		return 0, false, err
	}
	for hit, err := range (&Search{Pattern: pattern, OldestFirst: q.OldestFirst}).In(ctx, r, q.Range) {
		if err != nil || hit.Offset < q.Before {
			return hit.Offset, err == nil, err
		}
	}
	return 0, false, nil
}
