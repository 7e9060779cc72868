package vt

import "slices"

// DECSCA protects the cells that are written next from DECSEL and DECSED, and from nothing else.
const (
	protect   = "\x1b[1\"q"
	unprotect = "\x1b[0\"q"
)

func (r *rendition) isProtected() bool { return r.attrs&protected != 0 }

func (r *rendition) setProtection(which int) {
	switch which {
	case 1:
		r.attrs |= protected
	case 0, 2:
		r.attrs &^= protected
	}
}

func isProtectedSpan(s span) bool { return s.isProtected() }

func hasProtection(r *row) bool { return r != nil && slices.ContainsFunc(r.spans, isProtectedSpan) }

// eraseSelectively does what erase would to the rows from top up to bottom, but spares protected cells.
func (t *Terminal) eraseSelectively(erase func(*Terminal, int), which, top, bottom int) {
	if which > eraseAll || !slices.ContainsFunc(t.screen.rows[top:bottom], hasProtection) {
		erase(t, which)
		return
	}
	// These count cells from the top left of the screen.
	from, to := top*t.cols, bottom*t.cols
	switch which {
	case eraseAfter:
		from = t.y*t.cols + t.x
	case eraseBefore:
		to = t.y*t.cols + min(t.x+1, t.cols)
	}
	for y := from / t.cols; y*t.cols < to; y++ {
		t.screen.edit(y).eraseUnprotected(max(from-y*t.cols, 0), min(to-y*t.cols, t.cols), t.cols, t.pen.bg)
	}
}

func (r *row) eraseUnprotected(from, to, cols int, bg color) {
	for from < to {
		end, next := to, to // of the cells to erase, and of the protected ones after them
		first := r.spanAt(from)
		if i := slices.IndexFunc(r.spans[first:], isProtectedSpan); i >= 0 {
			if end, next = from, r.spans[first+i].end; i > 0 {
				end = min(r.spans[first+i-1].end, to)
			}
		}
		if from < end {
			r.erase(from, end, cols, bg)
		}
		from = next
	}
}
