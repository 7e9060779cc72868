package vt

import (
	"fmt"
	"math"
)

// AllHistory is the budget that skips no line.
const AllHistory = math.MaxInt

const (
	// historyShare bounds the work and the output of one paint, in the units of costAt. It is
	// above 10,000 ordinary lines at their own width.
	historyShare = 2 << 20
	rowCost      = 32
)

// AtOnce has every paint carry all the history that is owed, however much.
func (p *Painter) AtOnce() { p.share = math.MaxInt }

// Partway reports whether the last paint stopped at its share of history, so that another is due.
func (p *Painter) Partway() bool { return p.partway }

// Revisit tells a new Painter that the viewer's scrollback has the history up to at, a Position
// from before MakeWay.
func (p *Painter) Revisit(at Position) { p.at.counters, p.revisiting = at.counters, true }

func (p *Painter) start(t *Terminal) {
	p.started = true
	if p.revisiting && !t.WipedSince(p.at) {
		p.account(t)
		return
	}
	p.owed = int64(t.history.len() - p.withheld)
	p.newcomer = p.owed > 0
}

// WipedSince reports whether the program has erased history since the terminal was at at.
func (t *Terminal) WipedSince(at Position) bool {
	return t.progress.erasures.wipes() != at.erasures.wipes()
}

// WipedSince is [Terminal.WipedSince] for a terminal that is at p.
func (p Position) WipedSince(at Position) bool { return p.erasures.wipes() != at.erasures.wipes() }

// account adds to what the viewer is owed the lines that have entered t's history.
func (p *Painter) account(t *Terminal) {
	now := &t.progress
	p.owed += now.scrolled - p.at.scrolled
	if now.erasures != p.at.erasures {
		p.owed = max(p.owed, 0) // what the viewer had early has scrolled off, or never will
	}
	shifted := p.guessReflow()
	// A viewer that was resized along with t has moved the same lines as t did, by itself.
	if !p.resized || !p.fits(t) || now.resizes == p.at.resizes {
		p.owed += now.reflowed - p.at.reflowed - int64(shifted)
	}
	sinceWipe := max(now.total()-now.wipedAt, int64(t.history.len()))
	if p.owed = clamp(p.owed, -int64(t.rows), sinceWipe); t.WipedSince(p.at) {
		p.owed = sinceWipe
	}
}

// guessReflow returns how many of the main screen's first rows a resize has moved into the
// viewer's scrollback, less those it took out. Terminals keep the cursor on screen, and refill
// a full screen from their scrollback.
func (p *Painter) guessReflow() int {
	if !p.resized {
		return 0
	}
	before, after := p.at.cursorRow, min(p.at.cursorRow, p.rows-1)
	if before == p.at.rows-1 {
		after = p.rows - 1
	}
	if p.at.cursorRow, p.at.freeRow = after, p.rows; p.top > 0 {
		return min(before-after, 0) // what it pushed out were not the first rows
	}
	return before - after
}

// takeHistory settles what the viewer is owed, or the oldest share of it. It returns the lines to
// send, oldest first, and whether the first row to be drawn continues a line that the viewer has.
func (p *Painter) takeHistory(t *Terminal, budget int) (lines []line, continued bool) {
	if p.partway = false; p.owed <= 0 {
		return nil, p.owed == 0 && t.history.wrapsOn()
	}
	if budget <= 0 {
		return nil, !p.newcomer // it may, once the lines owed are drawn there
	}
	wanted := min(p.owed, int64(t.history.len()))
	if !p.newcomer {
		wanted = clamp(t.progress.total()-t.progress.gapAt, 0, wanted)
	}
	n := t.history.fitting(int(wanted), budget)
	if skipped := p.owed - int64(n); skipped > 0 {
		lines = append(lines, skippedMarker(skipped))
	} else {
		continued = t.history.wrapsInto(n)
	}
	cost := 0
	for l := range t.history.last(n) {
		lines, n = append(lines, l), n-1
		// At another width, a line that is cut between paints stays cut.
		if cost += l.costAt(p.cols); cost > p.share && !l.wrapped() || cost/2 > p.share {
			break
		}
	}
	p.owed, p.partway, p.newcomer = int64(n), n > 0, p.newcomer && n > 0
	return lines, continued
}

// costAt is at least what the rows take that l makes at the width cols: each may repeat its styles and links.
func (l line) costAt(cols int) int {
	return (len(l) + rowCost) * max((l.width()+cols-1)/cols, 1)
}

// fitting returns how many of the n newest lines can be painted in budget bytes.
func (h *history) fitting(n, budget int) (fit int) {
	if budget == AllHistory {
		return n
	}
	var scratch encoder
	for l := range h.backward() {
		scratch.buf = scratch.buf[:0]
		scratch.line(l)
		if budget -= len(scratch.buf) + len("\r\n"); budget < 0 || fit == n {
			break
		}
		fit++
	}
	return fit
}

func skippedMarker(n int64) line {
	if n == 1 {
		return markerLine("[1 line skipped]")
	}
	return markerLine(fmt.Sprintf("[%d lines skipped]", n))
}
