package vt

import (
	"bytes"
	"slices"
)

// CaptureOptions say what Capture writes.
type CaptureOptions struct {
	History bool // history comes before the screen
	ANSI    bool // with SGR and OSC 8; each line starts and ends with the default pen
	Join    bool // a row that wraps is one line with the next
}

// AppendText is Capture of plain rows.
func (t *Terminal) AppendText(dst []byte, history bool) []byte {
	return t.Capture(dst, CaptureOptions{History: history})
}

// AppendANSI is Capture of rows with their colours, attributes and links.
func (t *Terminal) AppendANSI(dst []byte, history bool) []byte {
	return t.Capture(dst, CaptureOptions{History: history, ANSI: true})
}

// Capture appends the screen as lines of text, each ended by LF. Blanks at the ends of lines,
// and blank lines at the end, are left out.
func (t *Terminal) Capture(dst []byte, options CaptureOptions) []byte {
	e := encoder{buf: dst}
	start, end := len(dst), len(dst) // of the line being written, and of the last with text
	add := func(l line) {
		e.text(l, options.ANSI)
		if options.Join && l.wrapped() {
			return
		}
		e.setPen(style{})
		e.buf = e.buf[:start+len(bytes.TrimRight(e.buf[start:], " "))]
		if e.write("\n"); len(e.buf) > start+1 {
			end = len(e.buf)
		}
		start = len(e.buf)
	}
	if options.History {
		for l := range rewrap(slices.Collect(t.history.last(t.history.len())), t.cols) {
			add(l)
		}
	}
	var l line
	for y := range t.rows {
		if l = t.screen.peek(y).appendLine(l[:0], t.cols); y == t.rows-1 {
			l.unwrap()
		}
		add(l)
	}
	return e.buf[:end]
}

// text writes a line's characters, and with ansi its colours and links.
func (e *encoder) text(l line, ansi bool) {
	for st, text := range l.runs() {
		if st.attrs &^= protected; ansi {
			e.setPen(st)
		}
		for piece := range bytes.SplitSeq(text, []byte{clusterBreak}) {
			e.buf = append(e.buf, piece...)
		}
	}
}
