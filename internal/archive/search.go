package archive

import (
	"context"
	"iter"
	"slices"

	"github.com/panemux/panemux/internal/archive/grep"
)

const (
	// MaxContext is the most lines that are given on each side of a hit.
	MaxContext = 1000
	// maxContextBytes cuts short a context of very long lines.
	maxContextBytes = 4 << 20

	// matchShare is how much text is matched in one turn, since a pattern may be slow.
	matchShare = 32 << 10
)

// A Search finds the lines that match a pattern. It is for one goroutine, and any number of sessions in turn.
type Search struct {
	Pattern     *grep.Pattern
	Context     int // lines on each side of a hit
	OldestFirst bool
	// Pause, if set, is called whenever the next hit may be a while in coming.
	Pause func()
	// Gone, if set, is told of each range that cannot be searched.
	Gone func(Range)

	text []byte // for reuse
}

// A Hit is a line that matches, between its neighbours.
type Hit struct {
	Line
	Before, After []string
}

// In yields the hits in one session's output.
func (s *Search) In(ctx context.Context, r *Reader, want Range) iter.Seq2[Hit, error] {
	return func(yield func(Hit, error) bool) {
		first, end := r.pieces(want)
		for n := range end - first {
			i := end - 1 - n
			if s.OldestFirst {
				i = first + n
			}
			if s.Pause != nil {
				s.Pause()
			}
			pg, matches, err := s.scan(ctx, r, i, want)
			if s.Gone != nil && !pg.gap.IsEmpty() {
				s.Gone(pg.gap)
			}
			around := surroundings{reader: r, want: want, pages: map[int]page{i: pg}}
			for ; err == nil && len(matches) > 0; matches = matches[1:] {
				at := pg.LineAt(matches[0])
				hit := Hit{Line: pg.line(at)}
				if hit.Before, hit.After, err = around.of(ctx, i, at, s.Context); err == nil && !yield(hit, nil) {
					return
				}
			}
			if err != nil {
				yield(Hit{}, err)
				return
			}
		}
	}
}

// scan returns where in a piece's text the lines that match begin, in the order wanted, and if any does, its page.
func (s *Search) scan(ctx context.Context, r *Reader, i int, want Range) (pg page, matches []int, err error) {
	release, err := takeTurn(ctx)
	if err != nil {
		return pg, nil, err
	}
	p, text := r.piece(i, want), []byte(nil)
	if p.whole {
		if text, err = p.sealed.AppendText(s.text[:0]); p.check(err) {
			s.text = text
		}
	}
	if !p.whole {
		pg.Transcript = p.transcript(false)
		text = pg.Text
	}

	matched := 0
	for start, line := range s.Pattern.Candidates(text) {
		if s.Pattern.Match(line) {
			matches = append(matches, start)
		}
		if matched += len(line) + 1; matched >= matchShare {
			release()
			if release, err = takeTurn(ctx); err != nil {
				return pg, nil, err
			}
			matched = 0
		}
	}
	defer release()
	if len(matches) > 0 && p.whole {
		if pg.Transcript, err = p.sealed.Transcript(text); !p.check(err) {
			matches = nil
		}
	}
	if pg.gap = p.gap(); !s.OldestFirst {
		slices.Reverse(matches)
	}
	return pg, matches, nil
}

// surroundings are the pages around one that has hits, read as they are needed.
type surroundings struct {
	reader *Reader
	want   Range
	pages  map[int]page
}

func (s *surroundings) of(ctx context.Context, i, at, count int) (before, after []string, err error) {
	if before, err = s.walk(ctx, i, at, -1, count); err == nil {
		after, err = s.walk(ctx, i, at, +1, count)
	}
	slices.Reverse(before)
	return before, after, err
}

// walk returns count lines on one side of line at of piece i, nearest first. It stops at a gap.
func (s *surroundings) walk(ctx context.Context, i, at, step, count int) (lines []string, err error) {
	first, end := s.reader.pieces(s.want)
	for pg, size := s.pages[i], 0; len(lines) < count && size < maxContextBytes; {
		if at += step; 0 <= at && at < pg.len() {
			line := pg.line(at)
			if !line.Gap.IsEmpty() {
				break
			}
			lines, size = append(lines, string(line.Text)), size+len(line.Text)
			continue
		}
		if i += step; i < first || i >= end {
			break
		}
		if pg = s.pages[i]; pg.Transcript == nil {
			if pg, err = s.reader.page(ctx, i, s.want, false); err != nil {
				return nil, err
			}
			s.pages[i] = pg
		}
		if at = -1; step < 0 {
			at = pg.len()
		}
	}
	return lines, nil
}
