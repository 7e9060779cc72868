package archive

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/panemux/panemux/internal/archive/segment"
)

// A Range is the output from one offset up to another.
type Range struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// IsEmpty reports whether the range has no output.
func (r Range) IsEmpty() bool { return r.From >= r.To }

func (r Range) within(other Range) Range {
	if r = (Range{max(r.From, other.From), min(r.To, other.To)}); r.IsEmpty() {
		return Range{}
	}
	return r
}

// A Reader reads a session's output as it was at one moment. It holds nothing open, and is for one goroutine.
//
// It divides the output into pieces, each a segment and any gap after it.
type Reader struct {
	log    *Log
	bounds []int64 // where each piece begins, and where the last ends
	stored int64   // how far the segments reach
	recent segment.Chunk
}

// Reader returns what the log has now. If it is not nil, recent gives any output from an offset on that is still in memory.
func (l *Log) Reader(recent func(from int64) segment.Chunk) *Reader {
	l.Flush()
	r := &Reader{log: l, stored: l.End()}
	r.bounds = slices.DeleteFunc(l.starts(), func(start int64) bool { return start >= r.stored })
	if len(r.bounds) == 0 && recent != nil {
		r.stored = 0
	}
	if r.recent.Start = r.stored; recent != nil {
		r.recent = recent(r.stored)
	}
	if len(r.recent.Data) > 0 && r.recent.Start > r.stored {
		r.bounds = append(r.bounds, r.recent.Start)
	}
	r.bounds = slices.Compact(slices.Concat([]int64{0}, r.bounds, []int64{max(r.stored, r.recent.End())}))
	return r
}

// Whole is all of the output, with its gaps.
func (r *Reader) Whole() Range { return Range{0, r.bounds[len(r.bounds)-1]} }

// pieces returns the first piece that has any of want, and the one after the last.
func (r *Reader) pieces(want Range) (first, end int) {
	if want = want.within(r.Whole()); want.IsEmpty() {
		return 0, 0
	}
	first, _ = slices.BinarySearch(r.bounds, want.From+1)
	end, _ = slices.BinarySearch(r.bounds, want.To)
	return first - 1, end
}

// A piece is the part of one that a reader wants.
type piece struct {
	stored
	log  *Log
	want Range // within the piece
	// whole means that all of a sealed segment is wanted, so that its stored text will do.
	whole bool
}

func (r *Reader) piece(i int, want Range) *piece {
	start := r.bounds[i]
	p := &piece{log: r.log, want: want.within(Range{start, r.bounds[i+1]})}
	if start < r.stored {
		var err error
		p.stored, err = r.log.read(start)
		p.check(err)
	}
	if p.sealed == nil && len(p.raw.Data) == 0 {
		p.raw = segment.Chunk{Start: start}
	}
	if len(r.recent.Data) > 0 && r.recent.Start >= start && r.recent.Start < p.want.To {
		p.join(&r.recent)
	}
	p.whole = p.sealed != nil && p.want.From == start && p.want.To >= p.sealed.End
	return p
}

// check turns a piece that cannot be read into a gap.
func (p *piece) check(err error) bool {
	if err == nil {
		return true
	}
	if !errors.Is(err, fs.ErrNotExist) { // as it is once the quota has taken it
		p.log.store.log.Warn("part of the archive cannot be read", "session", p.log.id, "offset", p.want.From, "cause", err)
	}
	p.stored, p.whole = stored{raw: segment.Chunk{Start: p.want.From}}, false
	return false
}

// join goes on from the segment with the output in memory. The segment may have grown since that was taken.
func (p *piece) join(recent *segment.Chunk) {
	c, err := p.chunk()
	if !p.check(err) || c.End() < recent.Start {
		return
	}
	c = c.Slice(c.Start, recent.Start)
	for stamp, output := range recent.All() {
		c.Add(stamp, output)
	}
	p.stored = stored{raw: c}
}

// gap is the part at the piece's end that is wanted and gone.
func (p *piece) gap() Range { return Range{p.end(), p.want.To}.within(p.want) }

func (p *piece) output() segment.Chunk {
	c, err := p.chunk()
	if !p.check(err) {
		return p.raw
	}
	return c.Slice(p.want.From, p.want.To)
}

func (p *piece) transcript(ansi bool) *segment.Transcript {
	if p.whole && !ansi {
		if text, err := p.sealed.AppendText(nil); p.check(err) {
			if t, err := p.sealed.Transcript(text); p.check(err) {
				return t
			}
		}
	}
	c := p.output()
	return c.Transcribe(ansi)
}
