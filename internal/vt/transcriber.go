package vt

import (
	"bytes"
	"math"
	"slices"
)

// MaxLineLength is about the most bytes in a transcribed line. A longer one is cut into several.
const MaxLineLength = 1 << 20

// transcribed is the origin of a row that has been handed on, though it is still on the screen.
const transcribed = -1

// A Transcriber turns a program's output into the lines that a person saw: wrapped rows joined,
// overwritten text gone, and the alternate screen left out.
type Transcriber struct {
	// Line is given each line, without blanks at its end, and the offset at which its output began.
	// The offsets never decrease. The text is valid until Line returns.
	Line func(text []byte, offset int64)
	// Mark, if set, is given each prompt mark.
	Mark func(PromptMark)
	// ANSI keeps colours and links. Each line starts and ends with the default pen.
	ANSI bool

	t          *Terminal
	offset     int64 // of the end of the piece that is being written
	pieceStart int64 // the offset after the last line feed
	input      place // where the command being typed begins
	lastMark   PromptMark

	open       encoder // the rows so far of the next line
	openOrigin int64
	isOpen     bool
	lastOffset int64
	packed     line
}

// NewTranscriber starts from a blank screen at offset. With alt, that is the alternate one.
func NewTranscriber(cols, rows int, offset int64, alt bool) *Transcriber {
	s := &Transcriber{t: New(cols, rows, 0), offset: offset, pieceStart: offset, lastOffset: offset}
	s.t.switchScreen(alt)
	s.t.transcriber = s
	return s
}

// Write takes the next output. Lines are handed on as they scroll off the screen.
func (s *Transcriber) Write(p []byte) {
	t := s.t
	for len(p) > 0 {
		piece, rest, ended := bytes.Cut(p, []byte{'\n'})
		s.offset += int64(len(piece))
		t.Write(piece)
		if !t.onAlt() {
			if r := t.main.edit(t.y); r.origin == 0 {
				r.origin = s.pieceStart + 1
			}
		}
		if ended {
			s.offset++
			t.Write(p[len(piece):][:1])
			s.pieceStart = s.offset
		}
		p = rest
	}
	t.replies, t.notices = t.replies[:0], t.notices[:0]
}

// Resize changes the size of the screen, as the session's changed at this point of the output.
func (s *Transcriber) Resize(cols, rows int) {
	t := s.t
	if cols, rows = clampSize(cols, rows); cols == t.cols && rows == t.rows {
		return
	}
	// Wrapping again makes new rows, but the same lines in the same order.
	origins := []int64{0}
	for y := range t.rows {
		r, last := t.main.peek(y), &origins[len(origins)-1]
		if *last == 0 {
			*last = r.origin
		}
		if !r.wrapped {
			origins = append(origins, 0)
		}
	}
	t.history = history{limit: math.MaxInt32}
	t.Resize(cols, rows)
	var pushed []*row
	for l := range t.history.last(t.history.len()) {
		pushed = append(pushed, l.unpack())
	}
	t.history, s.input = history{}, place{}
	for y := range t.rows {
		t.main.edit(y)
	}
	for _, r := range slices.Concat(pushed, t.main.rows) {
		if len(origins) == 0 {
			break
		}
		if r.origin = origins[0]; !r.wrapped {
			origins = origins[1:]
		}
	}
	for _, r := range pushed {
		s.take(r)
	}
}

// Settle hands on the lines above the cursor's without waiting for them to scroll off. One that the
// program later erases and writes again is handed on again. It returns the offset of the cursor's line.
func (s *Transcriber) Settle() (offset int64) {
	t := s.t
	end := t.mainCursor().y
	for end > 0 && t.main.peek(end-1).wrapped {
		end--
	}
	for y := range end {
		r := t.main.edit(y)
		s.take(r)
		r.origin = transcribed
	}
	return s.pieceStart
}

// Close hands on what is still on the screen.
func (s *Transcriber) Close() {
	t := s.t
	end := t.rows
	for end > t.mainCursor().y && t.main.peek(end-1).trimmed(t.cols) == 0 {
		end--
	}
	for y := range end {
		s.take(t.main.peek(y))
	}
	s.endLine()
}

// take is given each row that leaves the main screen.
func (s *Transcriber) take(r *row) {
	if r.origin == transcribed {
		return
	}
	if s.ANSI {
		s.packed = r.appendLine(s.packed[:0], s.t.cols)
		s.open.text(s.packed, true)
	} else {
		s.open.buf = r.appendText(s.open.buf, 0)
	}
	if s.isOpen = true; s.openOrigin == 0 {
		s.openOrigin = r.origin
	}
	if !r.wrapped || len(s.open.buf) >= MaxLineLength {
		s.endLine()
	}
}

func (s *Transcriber) endLine() {
	if !s.isOpen {
		return
	}
	s.open.setPen(style{})
	s.lastOffset = max(s.lastOffset, s.openOrigin-1)
	s.Line(bytes.TrimRight(s.open.buf, " "), s.lastOffset)
	s.open.buf, s.openOrigin, s.isOpen = s.open.buf[:0], 0, false
}

// appendText appends the text of the cells from column x on.
func (r *row) appendText(dst []byte, x int) []byte {
	if len(r.glyphs) == 0 {
		return append(dst, r.text[min(x, len(r.text)):]...)
	}
	for ; x < len(r.text); x++ {
		if r.text[x] != cellTail {
			dst = r.appendCell(dst, x)
		}
	}
	return dst
}
