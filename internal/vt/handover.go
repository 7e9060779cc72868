package vt

// Handover is Paint for a viewer of t's size that the program's own bytes will go to next. It
// adds all the state that those depend on: both screens, saved cursors, margins, tab stops,
// character sets, the pen and a pending wrap. History cannot wait, so a budget of 0 skips it.
// If it stops Partway, it is only a Paint.
func (p *Painter) Handover(dst []byte, t *Terminal, historyBudget int) []byte {
	if !p.fits(t) {
		return p.Paint(dst, t, historyBudget)
	}
	f := p.beginFrame(dst, t)
	f.begin()
	if f.paintMain(max(historyBudget, 1)); p.partway {
		f.finishPaint()
		return f.buf
	}
	f.finishHandover()
	at := t.Position()
	at.modes.set(modeSync, false)
	p.Followed(at)
	return f.buf
}

// finishHandover sets all that comes after the main screen.
func (f *frame) finishHandover() {
	t := f.t
	f.saveCursor(&t.main, t.onAlt())
	if t.onAlt() {
		f.paintAlt()
		f.saveCursor(&t.alt, false)
	}
	f.setModes()
	if t.tabs != nil || f.p.at.has(tabsChanged) {
		f.setTabs(t.cols, t.isTab)
	}
	if t.top > 0 || t.bottom < t.rows-1 {
		f.csi("", "r", t.top+1, t.bottom+1)
	}
	f.setFlags(0, t.modes.flags&modeOrigin)
	f.moveTo(min(t.x, t.cols-1), t.y-t.originRow())
	f.end()
	f.resumeWriting()
}

// saveCursor gives the viewer the saved cursor of s. Entering the alternate screen saves it
// again, in most terminals, so that has to happen here too.
func (f *frame) saveCursor(s *screen, thenEnterAlt bool) {
	var origin modeSet
	if s.savedOrigin {
		origin = modeOrigin
	}
	f.setFlags(0, origin)
	f.moveTo(s.saved.x, s.saved.y)
	f.setCharsets(charsets{}, s.saved.charsets)
	f.setPen(s.saved.pen)
	f.write("\x1b7")
	if thenEnterAlt {
		f.enterAlt()
		if s.saved.pen.bg != 0 {
			f.p.shown = nil // it was cleared to that colour
		}
	}
	f.setPen(style{})
	f.setCharsets(s.saved.charsets, charsets{})
	f.setFlags(origin, 0)
}

// resumeWriting sets the pen, character sets and layout modes. A pending wrap, and a cell that
// the next character may join or repeat, can only be had by writing that cell again.
func (f *frame) resumeWriting() {
	t := f.t
	r := t.screen.peek(t.y)
	if t.x == t.cols && t.cluster == 0 {
		last := r.cellStart(t.x - 1)
		f.moveToColumn(last)
		f.cell(r, last)
		f.buf = append(f.buf, clusterBreak)
	}
	f.setPen(t.pen)
	f.setCharsets(charsets{}, t.charsets)
	f.setFlags(0, t.modes.flags&(modeInsert|modeNoWrap))
	if width := t.cluster.Width(); width > 0 {
		f.moveToColumn(t.x - width)
		if t.modes.has(modeInsert) {
			f.csi("", "P", width)
		}
		f.buf = r.appendCell(f.buf, t.x-width)
	}
}
