package vt

// A Painter draws a Terminal on one viewer's real terminal, and remembers what that shows. What
// it writes never holds a query, a bell or a clipboard write.
type Painter struct {
	cols, rows int      // of the viewer's terminal
	at         Position // the viewer's modes, and how much of history it has or is owed
	started    bool     // the viewer has been painted or fed before
	raw        bool     // the program's bytes have left the viewer's margins and pen unknown

	shown     []digest // of each row; nil if all are unknown
	left, top int      // the cell that the viewer's corner shows
	x, y      int      // the viewer's cursor

	owed       int64 // lines of history not yet sent; negative if the viewer has some early
	newcomer   bool  // the viewer has had no history yet, so gaps in it are of no concern
	revisiting bool  // the viewer has the history up to at, though it has not been painted
	withheld   int   // the oldest lines of history, which the first paint leaves out
	resized    bool  // since the last paint
	share      int   // of history for one paint
	partway    bool  // the last paint stopped at its share
}

// NewPainter returns the Painter for a terminal of the given size that has yet to be painted.
// Its cursor should be at the start of a line, below anything that is to be kept.
func NewPainter(cols, rows int) *Painter {
	p := &Painter{share: historyShare}
	p.cols, p.rows = clampSize(cols, rows)
	return p
}

// Resize notes that the viewer's terminal has changed its size, and reflowed by itself.
func (p *Painter) Resize(cols, rows int) {
	if cols, rows = clampSize(cols, rows); cols != p.cols || rows != p.rows {
		p.cols, p.rows, p.shown, p.resized = cols, rows, nil, true
	}
}

// Followed notes that the viewer was fed the program's own bytes up to at, or that it resumes
// from there.
func (p *Painter) Followed(at Position) {
	if p.forget(); at.cols > 0 {
		p.at, p.started, p.raw = at, true, true
		p.resized = at.cols != p.cols || at.rows != p.rows
	}
}

// Position returns where the viewer is, so that another Painter can resume from there.
func (p *Painter) Position() Position {
	at := p.at
	at.scrolled -= p.owed
	return at
}

// Paint appends what brings the viewer to show t: the rows that changed, cropped around the
// cursor or padded if the sizes differ, with the modes, title and cursor. It appends nothing if
// nothing changed.
//
// The lines that have scrolled off since go into the viewer's own scrollback: the newest that
// fit in about historyBudget bytes, after one line that says how many were skipped. With a
// budget of 0 they wait for a later Paint, as they do while the alternate screen is shown.
// Many lines take several paints: see Partway.
func (p *Painter) Paint(dst []byte, t *Terminal, historyBudget int) []byte {
	f := p.beginFrame(dst, t)
	if !t.onAlt() || !p.at.has(onAltScreen) || p.partway || f.wipe {
		f.paintMain(historyBudget)
	}
	f.finishPaint()
	return f.buf
}

// Leave appends what undoes every mode that the viewer is in, and puts its cursor at the start
// of a line below the main screen's text. The Painter is then as new.
func (p *Painter) Leave(dst []byte) []byte {
	if !p.started {
		return dst
	}
	f := p.undoModes(dst)
	if p.resized {
		p.at.freeRow = p.rows // its text has moved
	}
	if f.moveTo(0, min(p.at.freeRow, p.rows-1)); p.at.freeRow >= p.rows {
		f.write("\n")
	}
	p.forget()
	return f.buf
}

// MakeWay is Leave for a viewer that is to be painted another terminal next. It erases the
// screen, whose rows would otherwise enter the scrollback now, and again at a Revisit.
func (p *Painter) MakeWay(dst []byte) []byte {
	if !p.started {
		return dst
	}
	f := p.undoModes(dst)
	for y := p.rows - 1; y >= 0; y-- {
		f.moveTo(0, y)
		f.write(eraseToEnd)
	}
	p.forget()
	return f.buf
}

func (p *Painter) undoModes(dst []byte) *frame {
	f := &frame{encoder: encoder{buf: dst}, p: p}
	f.neutralize()
	f.leaveAlt()
	// These make a shell unusable, so undo them even if the viewer is not where it is thought to be.
	p.at.modes.flags |= modeMouseClick | modeMouseDrag | modeMouseMotion | modeMouseSGR |
		modeFocus | modePaste | modeAppCursor | modeKeypad | modeCursorHidden | modeSync
	f.changeModes(modes{})
	f.setKeys(p.at.modes.mainKeys, 0)
	f.setPalette(p.at.paletteDigest != 0, nil)
	for range p.at.titleDepth + 1 {
		f.write(loadTitle)
	}
	if p.at.has(tabsChanged) {
		f.setTabs(p.cols, isDefaultTab)
	}
	return f
}

func (p *Painter) forget() { *p = Painter{cols: p.cols, rows: p.rows, share: p.share} }

// beginFrame starts a paint of t, with the viewer's terminal in a known state.
func (p *Painter) beginFrame(dst []byte, t *Terminal) *frame {
	f := &frame{encoder: encoder{buf: dst}, p: p, t: t, first: !p.started, wipe: p.started && t.WipedSince(p.at)}
	if f.first {
		f.write(saveTitle)
		p.start(t)
	} else {
		p.account(t)
	}
	p.at.counters, p.at.cols, p.at.rows, p.resized = t.progress.counters, p.cols, p.rows, false
	if p.raw {
		f.begin()
		f.neutralize()
	}
	return f
}

func (p *Painter) fits(t *Terminal) bool { return p.cols == t.cols && p.rows == t.rows }

// pan chooses the part of the screen s that a smaller viewer sees. It keeps the cursor in view
// and moves as little as it can, but full-screen programs park a hidden cursor anywhere.
func (p *Painter) pan(t *Terminal, s *screen, c *cursor) {
	hidden := t.modes.has(modeCursorHidden)
	if !hidden || s == &t.main {
		p.top = clamp(min(p.top, s.usedRows()-p.rows), c.y+1-p.rows, c.y)
	}
	if x := min(c.x, t.cols-1); !hidden && x < p.cols {
		p.left = 0
	} else if !hidden && (x < p.left || x >= p.left+p.cols) {
		p.left = x - p.cols/2
	}
	p.top = clamp(p.top, 0, t.rows-p.rows)
	p.left = clamp(p.left, 0, t.cols-p.cols)
}
