package vt

import (
	"bytes"
	"slices"
)

// AppendText appends the screen as plain text, after the history if that is wanted. Each row is
// one line, ended by LF. Blanks at the ends of rows, and blank rows at the end, are left out.
func (t *Terminal) AppendText(dst []byte, history bool) []byte {
	return t.capture(dst, history, func(*encoder, style) {})
}

// AppendANSI is AppendText with the SGR and OSC 8 sequences for colours, attributes and links.
// Each line starts and ends with the default pen.
func (t *Terminal) AppendANSI(dst []byte, history bool) []byte {
	return t.capture(dst, history, (*encoder).setPen)
}

func (t *Terminal) capture(dst []byte, history bool, setPen func(*encoder, style)) []byte {
	e := encoder{buf: dst}
	end := len(dst)
	add := func(l line) {
		start := len(e.buf)
		for st, text := range l.runs() {
			setPen(&e, st)
			for piece := range bytes.SplitSeq(text, []byte{clusterBreak}) {
				e.buf = append(e.buf, piece...)
			}
		}
		setPen(&e, style{})
		e.buf = e.buf[:start+len(bytes.TrimRight(e.buf[start:], " "))]
		if e.write("\n"); len(e.buf) > start+1 {
			end = len(e.buf)
		}
	}
	if history {
		for l := range rewrap(slices.Collect(t.history.last(t.history.len())), t.cols) {
			add(l)
		}
	}
	var l line
	for y := range t.rows {
		l = t.screen.peek(y).appendLine(l[:0], t.cols)
		add(l)
	}
	return e.buf[:end]
}
