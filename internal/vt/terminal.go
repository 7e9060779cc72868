// Package vt is a terminal emulator, and the serialiser that turns its state back into escape
// sequences. It does no I/O, keeps no time and starts no goroutine. Nothing in it is safe for
// concurrent use.
//
// A row is one line of a screen, open to editing. A line is a row packed into bytes: history
// holds lines, and everything that is painted or captured passes through them.
package vt

import "github.com/panemux/panemux/internal/vt/grapheme"

const (
	maxCols = 1000
	maxRows = 500
)

// Terminal is the state of one terminal: what a program's output has drawn and switched on.
type Terminal struct {
	parser  parser
	partial []byte         // the start of a UTF-8 character whose end has not arrived
	cluster grapheme.State // of the cell before the cursor, while the next character may join it

	cols, rows  int
	main, alt   screen
	screen      *screen // main or alt
	history     history
	progress    progress
	top, bottom int // the scrolling region, inclusive
	cursor
	tabs  []bool // nil means a stop every eight columns
	modes modes

	titles    titles
	palette   palette
	display   Display
	directory string
	linkBytes int // at least the size of the hyperlinks on the screens

	replies   []byte
	notices   []Notice
	signals   signals
	activity  Activity
	statement *Statement

	transcriber *Transcriber // if set, it takes the place of history
}

// cursor is where and how the next character is written.
type cursor struct {
	x, y     int // x equals cols while a wrap is pending
	pen      style
	charsets charsets
}

type screen struct {
	rows        []*row // nil until first written
	saved       cursor
	savedOrigin bool
}

// New returns a blank terminal that keeps up to historyLines lines that have scrolled off its
// main screen. Sizes outside 1x1 to 1000x500 are clamped, here and everywhere in the package.
func New(cols, rows, historyLines int) *Terminal {
	t := &Terminal{history: history{limit: max(historyLines, 0)}, palette: newPalette()}
	t.cols, t.rows = clampSize(cols, rows)
	t.reset()
	return t
}

func clampSize(cols, rows int) (int, int) {
	return clamp(cols, 1, maxCols), clamp(rows, 1, maxRows)
}

func clamp[T int | int64](n, low, high T) T { return max(low, min(n, high)) }

// reset is RIS. History and the title outlive it.
func (t *Terminal) reset() {
	t.main, t.alt = screen{rows: make([]*row, t.rows)}, screen{}
	t.screen = &t.main
	t.top, t.bottom = 0, t.rows-1
	t.cursor, t.tabs, t.modes = cursor{}, nil, modes{}
	t.palette.reset()
	t.history.unwrap()
	t.progress.erasures.add(oneClear)
}

// Size returns the terminal's width and height in cells.
func (t *Terminal) Size() (cols, rows int) { return t.cols, t.rows }

// Column returns the cursor's column, counted from 0.
func (t *Terminal) Column() int { return t.x }

// Write applies a program's output. The result does not depend on how the output is split.
func (t *Terminal) Write(p []byte) {
	for len(p) > 0 {
		n := 1
		switch b := p[0]; {
		case len(t.partial) > 0:
			n = t.finishCharacter(b)
		case t.parser.state != ground:
			n = t.parse(p)
		case ' ' <= b && b < del:
			n = printablePrefix(p)
			t.printASCII(p[:n])
		case b == esc:
			// SGR is so common that it pays to go straight to the pen.
			if n = t.parser.readPlainCSI(p); n == 0 {
				n = t.parse(p)
			} else if t.parser.final == 'm' {
				t.setRendition(&t.parser.sequence)
			} else {
				t.dispatch(&t.parser.sequence)
			}
		case b < ' ':
			t.execute(b)
		case b > del:
			n = t.printUTF8(p)
		}
		p = p[n:]
	}
}

// Pending returns how many of the last bytes written belong to an unfinished sequence or
// character. They are replayable if writing them again to a freshly painted terminal is right,
// which it is not once a control character among them has taken effect.
func (t *Terminal) Pending() (n int, replayable bool) {
	if t.parser.state == ground {
		return len(t.partial), true
	}
	return t.parser.length, !t.parser.interrupted
}

// MarkGap records that output was lost: it abandons any unfinished sequence and adds text to
// history as a dim line.
func (t *Terminal) MarkGap(text string) {
	t.parser, t.partial, t.cluster = parser{}, nil, 0
	t.history.unwrap()
	t.history.add(markerLine(text))
	t.progress.gapAt = t.progress.total()
}

func (t *Terminal) onAlt() bool { return t.screen == &t.alt }

// mainCursor returns where the cursor is on the main screen, or will be on returning to it.
func (t *Terminal) mainCursor() *cursor {
	if t.onAlt() {
		return &t.main.saved
	}
	return &t.cursor
}

// blankRow stands in for rows never written. It is only read.
var blankRow row

// peek returns row y for reading.
func (s *screen) peek(y int) *row {
	if r := s.rows[y]; r != nil {
		return r
	}
	return &blankRow
}

// edit returns row y for writing.
func (s *screen) edit(y int) *row {
	if s.rows[y] == nil {
		s.rows[y] = new(row)
	}
	return s.rows[y]
}

// usedRows returns the number of rows down to the last that holds anything.
func (s *screen) usedRows() int {
	n := len(s.rows)
	for n > 0 && s.peek(n-1).isEmpty() {
		n--
	}
	return n
}
