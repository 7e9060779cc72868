package vt

import "slices"

// A frame is one paint in the making.
type frame struct {
	encoder
	p     *Painter
	t     *Terminal
	first bool // the viewer's cursor is on an unknown row, below text that must be kept
	wipe  bool // the program has erased history since the last paint
	open  bool // synchronised output is on
	moved bool // the viewer's cursor is no longer where the last paint put it
}

// begin holds back the viewer's display until end, so that it never shows half a frame.
func (f *frame) begin() {
	if !f.open {
		f.write(beginFrame)
		f.p.at.modes.set(modeSync, false)
	}
	f.open, f.moved = true, true
}

func (f *frame) end() {
	if f.open {
		f.write(endFrame)
	}
	f.open = false
}

// neutralize undoes whatever the program's own bytes may have set that would disturb painting.
func (f *frame) neutralize() {
	at := &f.p.at
	f.write("\x1b[0m\x1b[r\x1b[?6l\x1b(B\x0f")
	if at.has(linkOpen) {
		f.write(closeLink)
	}
	if at.has(unusualPen) {
		f.write("\x1b)B\x1b*B\x1b+B" + unprotect)
	}
	f.setFlags(at.modes.flags&(modeInsert|modeNoWrap), 0)
	at.modes.set(layoutModes, false)
	at.set(linkOpen, false)
	f.p.raw = false
}

func (f *frame) leaveAlt() {
	at := &f.p.at
	if !at.has(onAltScreen) {
		return
	}
	f.setKeys(at.modes.altKeys, 0)
	f.setMode(altScreenSaving, false)
	f.neutralize() // again, as that restored a saved cursor
	at.modes.altKeys, f.p.shown, f.p.top = 0, nil, 0
	at.set(onAltScreen, false)
}

func (f *frame) enterAlt() {
	f.begin()
	f.setMode(altScreenSaving, true)
	f.p.at.set(onAltScreen, true)
	f.p.shown, f.p.top = slices.Repeat([]digest{blankDigest}, f.p.rows), 0
}

// paintMain sends history and draws the main screen.
func (f *frame) paintMain(historyBudget int) {
	p, t := f.p, f.t
	if p.at.has(onAltScreen) {
		f.begin()
		f.leaveAlt()
	}
	if f.wipe {
		f.begin()
		f.write(wipeLines)
	}
	c := t.mainCursor()
	p.pan(t, &t.main, c)
	lines, continued := p.takeHistory(t, historyBudget)
	d := f.newDrawing(continued && p.cols == t.cols)
	for l := range rewrap(lines, p.cols) {
		d.add(l)
	}
	if p.cols != t.cols || p.top > 0 {
		d.breakLine()
	}
	d.finish(&t.main)
	f.setKeys(p.at.modes.mainKeys, t.modes.mainKeys)
	p.at.modes.mainKeys = t.modes.mainKeys
	p.at.cursorRow, p.at.freeRow = c.y-p.top, clamp(t.freeRow()-p.top, 0, p.rows)
}

// finishPaint draws all that comes after the main screen.
func (f *frame) finishPaint() {
	if f.t.onAlt() {
		f.paintAlt()
	}
	f.setModes()
	f.placeCursor(&f.t.cursor)
	f.end()
}

// paintAlt draws the alternate screen, to which it first switches the viewer if need be.
func (f *frame) paintAlt() {
	p, t := f.p, f.t
	if !p.at.has(onAltScreen) {
		f.placeCursor(&t.main.saved)
		f.enterAlt()
	}
	p.pan(t, &t.alt, &t.cursor)
	f.newDrawing(false).finish(&t.alt)
	f.setKeys(p.at.modes.altKeys, t.modes.altKeys)
	p.at.modes.altKeys = t.modes.altKeys
}

func (f *frame) placeCursor(c *cursor) {
	p := f.p
	x := clamp(min(c.x, f.t.cols-1)-p.left, 0, p.cols-1)
	y := clamp(c.y-p.top, 0, p.rows-1)
	if f.moved || x != p.x || y != p.y {
		f.moveTo(x, y)
	}
	p.x, p.y, f.moved = x, y, false
}

// setModes gives the viewer t's input modes, cursor shape, colours and title.
func (f *frame) setModes() {
	at, t := &f.p.at, f.t
	want := t.modes
	want.set(layoutModes|modeSync, false)
	f.changeModes(want)
	if at.paletteDigest != t.palette.digest {
		f.setPalette(at.paletteDigest != 0, t.palette.specs)
		at.paletteDigest = t.palette.digest
	}
	if at.titleDigest != t.titles.digest {
		f.setTitles()
	}
}

// changeModes sets the modes that both screens share.
func (f *frame) changeModes(want modes) {
	have := &f.p.at.modes
	f.setFlags(have.flags, want.flags)
	if have.cursorStyle != want.cursorStyle {
		f.csi("", " q", want.cursorStyle)
	}
	if have.modifyKeys != want.modifyKeys {
		f.csi(">", "m", modifyOtherKeys, want.modifyKeys)
	}
	want.mainKeys, want.altKeys = have.mainKeys, have.altKeys
	*have = want
}

// setTitles rebuilds the viewer's stack of titles, for the program may later pop it.
func (f *frame) setTitles() {
	at, titles := &f.p.at, &f.t.titles
	for range at.titleDepth {
		f.write(loadTitle)
	}
	untitled := at.titleDigest == 0 // the viewer still has its own title, which beats none
	for i, title := range append(slices.Clip(titles.stack), titles.current) {
		if i > 0 {
			f.write(saveTitle)
		}
		if untitled = untitled && title == ""; !untitled {
			f.osc("2;" + title)
		}
	}
	at.titleDepth, at.titleDigest = len(titles.stack), titles.digest
}
