package vt

import "hash/maphash"

// A digest stands for the content of a row on a viewer's screen. Its lowest bit is set if the
// row wraps. The zero digest is a row whose content is unknown.
type digest uint64

var (
	digestSeed  = maphash.MakeSeed()
	blankDigest = digestOf(make(line, headSize), false)
)

func digestOf(l line, wrapped bool) digest {
	d := digest(maphash.Bytes(digestSeed, l[headSize:]))<<2 | 2
	if wrapped {
		d |= 1
	}
	return d
}

func (d digest) wrapped() bool { return d&1 != 0 }

// A drawing writes rows down the viewer's screen from the top: first history, then a screen.
// Rows past the bottom scroll the earlier ones into the viewer's scrollback. Rows that wrap are
// made to wrap on the viewer too, so that selecting and resizing there work as they should.
type drawing struct {
	*frame
	next      int // the row being drawn, counting those that have scrolled off
	cursorRow int // likewise; unknownRow if the cursor is elsewhere

	continued bool // the row before wraps into this one
	short     bool // it does so a column early
	flowing   bool // it was just drawn, so the next character written lands on this row
	stale     bool // this row has to be drawn even if the viewer has it
}

const unknownRow = -2

func (f *frame) newDrawing(continued bool) *drawing {
	if f.p.shown == nil {
		f.p.shown = make([]digest, f.p.rows)
	}
	d := &drawing{frame: f, cursorRow: unknownRow, continued: continued}
	if f.first {
		// Starting where the cursor is, and moving only down, scrolls away what was there before.
		d.cursorRow, f.first = 0, false
	}
	return d
}

// breakLine keeps the last row added from wrapping into the next.
func (d *drawing) breakLine() { d.continued, d.short, d.flowing = false, false, false }

// finish adds the viewer's part of s.
func (d *drawing) finish(s *screen) {
	p := d.p
	var l line
	for y := p.top; y < p.top+p.rows; y++ {
		r := &blankRow
		if y < len(s.rows) {
			r = s.peek(y)
		}
		l = d.crop(l[:0], r)
		if y == p.top+p.rows-1 {
			l.unwrap()
		}
		d.add(l)
	}
	rotate(p.shown, d.next%p.rows)
}

// crop packs the part of r that the viewer sees.
func (d *drawing) crop(dst []byte, r *row) line {
	left, cols := d.p.left, d.t.cols
	switch {
	case d.p.cols == cols:
		return r.appendLine(dst, cols)
	case d.p.cols > cols && r.fill != 0:
		// Erasing to the end of the line would colour the padding as well.
		solid := line(r.appendLine(nil, cols)).unpack()
		solid.extend(cols)
		return solid.pack(dst, 0, cols, cols, 0)
	default:
		edge := min(left+d.p.cols, cols)
		return r.pack(dst, left, max(r.trimmed(edge), left), edge, 0)
	}
}

// add draws the next row, unless the viewer has it there already.
func (d *drawing) add(l line) {
	p := d.p
	shown := &p.shown[d.next%p.rows]
	old, scrolls := *shown, d.next >= p.rows
	if scrolls {
		old = blankDigest
	}
	wraps := l.wrapped() && l.fits(p.cols)
	*shown = digestOf(l, wraps)
	drawn := scrolls || d.stale || *shown != old
	if drawn {
		d.begin()
		d.moveDown()
		d.prepare(l, old == blankDigest)
		// A link stays open across a wrap, or a narrow viewer would be sent it for each row.
		// It would spread to the column that an early wrap leaves.
		if d.draw(l, wraps); !wraps || l.width() < p.cols {
			d.setPen(style{})
		}
	}
	d.continued, d.short = wraps, wraps && l.width() < p.cols
	d.flowing, d.stale = drawn && wraps, drawn && (wraps || old.wrapped())
	d.next++
}

// moveDown takes the cursor to the start of the next row, unless the text will.
func (d *drawing) moveDown() {
	switch {
	case d.flowing:
	case d.cursorRow == d.next:
		d.write("\r")
	case d.cursorRow == d.next-1:
		d.write("\r\n")
	case d.next < d.p.rows:
		d.moveTo(0, d.next)
	default:
		d.moveTo(0, d.p.rows-1)
		d.write("\n")
	}
	d.cursorRow = d.next
}

// prepare erases the row that l is about to be drawn on. It never erases the whole display,
// which some terminals answer by scrolling it into their scrollback.
func (d *drawing) prepare(l line, blank bool) {
	if !d.continued {
		if !blank {
			d.write(eraseToEnd)
		}
		return
	}
	fill, body := l.body()
	// A wrap that scrolls fills the new row with the pen's background.
	wrapsCleanly := len(body) > 0 && !l.hasEmoji() && !d.short
	if wrapsCleanly {
		st, _ := body.run()
		wrapsCleanly = st.bg == 0
	}
	if blank && wrapsCleanly {
		return
	}
	if d.flowing && d.short {
		d.write("\u3000\r") // a wide space, to wrap a column early
	}
	if l.width() == 0 {
		d.setPen(style{})
	}
	// Erasing from the first column would undo the wrap.
	d.write(" " + eraseToEnd + "\r")
	if l.width() == 0 && fill != 0 {
		d.setPen(erased(fill))
		d.write(" ")
	}
}

func (d *drawing) draw(l line, wraps bool) {
	if !l.hasEmoji() {
		d.line(l)
		return
	}
	// The viewer may give emoji other widths. With wrapping off, that harms only this row.
	d.setFlags(0, modeNoWrap)
	d.line(l)
	d.setFlags(modeNoWrap, 0)
	if !wraps && l.width() != d.p.cols {
		return
	}
	r := l.unpack()
	last := r.cellStart(l.width() - 1)
	// With wrapping off, tmux gives an accent in the last column to the cell before.
	accented := last > 0 && r.text[last] == cellNarrow && r.glyphs[last] < 0
	if accented {
		d.redraw(r, r.cellStart(last-1))
	}
	if accented || wraps {
		d.redraw(r, last)
	}
}

func (d *drawing) redraw(r *row, x int) {
	d.moveToColumn(x)
	d.cell(r, x)
	d.setPen(style{link: d.pen.link})
}
