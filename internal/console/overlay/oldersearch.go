package overlay

import (
	"context"

	"github.com/panemux/panemux/internal/archive"
)

// A Search starts from a spot, and goes one way.
type Search struct {
	From    Spot
	Forward bool
	Recent  Piece
	Cols    int
}

// FindWords returns the next match, going round the end.
func (o *Older) FindWords(ctx context.Context, s Search, words *Words) (Spot, bool, error) {
	if spot, found := s.From.nextMatch(words, s.From.At, s.Forward); found {
		return spot, true, nil
	}
	// These are the stretches of the archive to search before the recent piece, and after it.
	ahead, behind := archive.Range{To: o.End()}, archive.Range{}
	switch here := s.From.output; {
	case s.From.Recent:
	case s.Forward:
		ahead.From, behind.To = here.To, here.To
	default:
		ahead.To, behind = here.From, archive.Range{From: here.From, To: o.End()}
	}
	if spot, found, err := o.findIn(ctx, ahead, s, words); found || err != nil {
		return spot, found, err
	}
	if spot, found := s.Recent.firstMatch(words, s.Forward); found {
		return spot, true, nil
	}
	return o.findIn(ctx, behind, s, words)
}

func (o *Older) findIn(ctx context.Context, want archive.Range, s Search, words *Words) (Spot, bool, error) {
	quest := archive.Quest{Range: want, Pattern: words.pattern.String(), OldestFirst: s.Forward, Before: o.seam.end()}
	for {
		offset, found, err := o.reader.Find(ctx, quest)
		if !found {
			return Spot{}, false, err
		}
		p, err := o.pieceAt(ctx, offset, s.Cols)
		if err != nil {
			return Spot{}, false, err
		}
		if spot, found := p.firstMatch(words, s.Forward); found {
			return spot, true, nil
		}
		if s.Forward {
			quest.From = p.output.To
		} else {
			quest.To = p.output.From
		}
	}
}

// FindCommand returns the line on which the next command's output begins.
func (o *Older) FindCommand(ctx context.Context, s Search) (Spot, bool, error) {
	line, target := s.From.lineOf(s.From.At.Y), int64(-1)
	start, end := s.From.lineOffset(line), s.From.lineOffset(line+1)
	for command, err := range o.reader.Commands(ctx) {
		if err != nil {
			return Spot{}, false, err
		}
		mark := command.Since - 1 // Its last byte, which is on the same line even if nothing has followed.
		if mark >= o.End() || !s.Forward && mark >= start {
			break
		}
		if s.Forward && mark < end {
			continue
		}
		if target = mark; s.Forward {
			break
		}
	}
	switch {
	case target < 0:
		return Spot{}, false, nil
	case target >= o.seam.offset:
		return s.Recent.spotAt(target), true, nil
	case s.From.output.From <= target && target < s.From.output.To:
		return s.From.spotAt(target), true, nil
	}
	p, err := o.pieceAt(ctx, target, s.Cols)
	if err == nil && p.Len() == 0 { // It ran a full-screen program.
		if p, found, err := o.After(ctx, p, s.Cols); found || err != nil {
			return Spot{Piece: p}, found, err
		}
		return Spot{Piece: s.Recent}, true, nil
	}
	if err != nil {
		return Spot{}, false, err
	}
	return p.spotAt(target), true, nil
}
