package vt

import (
	"encoding/binary"
	"iter"
	"slices"
	"unicode/utf8"
	"unique"

	"github.com/panemux/panemux/internal/vt/grapheme"
)

// A line is a packed row: a four-byte head, the fill colour if there is one, and runs of text.
// A run is a byte that says which parts of its style follow, those parts, the length of its
// text, and the text. Numbers are varints. Lines are never stored outside this process.
type line []byte

// The head holds the width in columns, these flags, and the number of bytes that follow.
const (
	headSize = 4

	headWidth     = 1<<10 - 1
	headWrapped   = 1 << 10
	headFilled    = 1 << 11
	headEmoji     = 1 << 12
	headEarly     = 1 << 13 // it wraps a column early, before a wide cell
	headSizeShift = 14
)

const (
	runFg = 1 << iota
	runBg
	runUnderline
	runAttrs
	runLink
)

// oneByte is what a number must be under for its varint to be the number itself.
const oneByte = 0x80

// clusterBreak, in a run's text, keeps apart two cells that would join if written back to back.
const clusterBreak = 0

// linkBytesPerColumn bounds the hyperlinks in one line. Text past the bound loses its link.
const linkBytesPerColumn = 128

func (l line) head() uint32   { return binary.LittleEndian.Uint32(l) }
func (l line) size() int      { return headSize + int(l.head()>>headSizeShift) }
func (l line) width() int     { return int(l.head() & headWidth) }
func (l line) wrapped() bool  { return l.head()&headWrapped != 0 }
func (l line) hasEmoji() bool { return l.head()&headEmoji != 0 }
func (l line) unwrap()        { binary.LittleEndian.PutUint32(l, l.head()&^headWrapped) }

// fits reports whether l is a whole row at the width cols.
func (l line) fits(cols int) bool {
	switch {
	case !l.wrapped():
		return l.width() <= cols
	case l.head()&headEarly != 0:
		return l.width() == cols-1
	default:
		return l.width() == cols
	}
}

// body returns the fill colour and a reader of the runs.
func (l line) body() (color, runReader) {
	body := runReader(l[headSize:])
	return color(body.numberIf(l.head()&headFilled != 0)), body
}

func (l line) runs() iter.Seq2[style, []byte] {
	return func(yield func(style, []byte) bool) {
		_, body := l.body()
		for len(body) > 0 && yield(body.run()) {
			continue
		}
	}
}

type runReader []byte

func (r *runReader) numberIf(present bool) uint64 {
	if !present {
		return 0
	}
	n, size := binary.Uvarint(*r)
	*r = (*r)[size:]
	return n
}

func (r *runReader) text() []byte {
	n := r.numberIf(true)
	text := (*r)[:n]
	*r = (*r)[n:]
	return text
}

func (r *runReader) run() (st style, text []byte) {
	parts := r.numberIf(true)
	st.fg = color(r.numberIf(parts&runFg != 0))
	st.bg = color(r.numberIf(parts&runBg != 0))
	st.underline = color(r.numberIf(parts&runUnderline != 0))
	st.attrs = attributes(r.numberIf(parts&runAttrs != 0))
	if parts&runLink != 0 {
		st.link = unique.Make(string(r.text()))
	}
	return st, r.text()
}

// appendLine packs the whole of a row that is cols wide.
func (r *row) appendLine(dst []byte, cols int) []byte {
	if r.wrapped {
		return r.pack(dst, 0, len(r.text), cols, headWrapped)
	}
	return r.pack(dst, 0, r.trimmed(cols), cols, 0)
}

// trimmed returns the column, at most limit, from which the row is just its fill.
func (r *row) trimmed(limit int) int {
	end := min(len(r.text), limit)
	if end == 0 || r.text[end-1] != ' ' {
		return end
	}
	last := r.spanAt(end - 1)
	if r.spans[last].style != erased(r.fill) {
		return end
	}
	start := 0
	if last > 0 {
		start = r.spans[last-1].end
	}
	for end > start && r.text[end-1] == ' ' {
		end--
	}
	return end
}

// pack appends a line of the text from column from up to to, followed by the row's fill up to
// edge.
func (r *row) pack(dst []byte, from, to, edge int, head uint32) []byte {
	start := len(dst)
	dst = append(dst, 0, 0, 0, 0)
	if r.fill != 0 && to < edge {
		head |= headFilled
		dst = binary.AppendUvarint(dst, uint64(r.fill))
	}
	if head&headWrapped != 0 && to == edge-1 {
		head |= headEarly
	}
	linkBytes := linkBytesPerColumn * (edge - from)
	for i, x := r.spanAt(from), from; x < to; i++ {
		s := &r.spans[i]
		end := min(s.end, to)
		if s.fg < oneByte && s.attrs < oneByte && s.bg|s.underline == 0 && !s.linked() {
			dst = appendSimpleStyle(dst, byte(s.fg), byte(s.attrs))
		} else {
			dst = appendRunStyle(dst, &s.style, &linkBytes)
		}
		if len(r.glyphs) <= x && r.text[x] != cellTail {
			dst = append(binary.AppendUvarint(dst, uint64(end-x)), r.text[x:end]...)
		} else {
			dst = r.appendRunText(dst, x, end, &head)
		}
		x = end
	}
	head |= uint32(to-from) | uint32(len(dst)-start-headSize)<<headSizeShift
	binary.LittleEndian.PutUint32(dst[start:], head)
	return dst
}

// appendSimpleStyle is a quick appendRunStyle for the styles that logs use.
func appendSimpleStyle(dst []byte, fg, attrs byte) []byte {
	switch {
	case attrs != 0:
		return append(dst, runFg|runAttrs, fg, attrs)
	case fg != 0:
		return append(dst, runFg, fg)
	default:
		return append(dst, 0)
	}
}

func appendRunStyle(dst []byte, st *style, linkBytes *int) []byte {
	at := len(dst)
	dst = append(dst, 0)
	add := func(part byte, n uint32) {
		if n != 0 {
			dst[at] |= part
			dst = binary.AppendUvarint(dst, uint64(n))
		}
	}
	add(runFg, uint32(st.fg))
	add(runBg, uint32(st.bg))
	add(runUnderline, uint32(st.underline))
	add(runAttrs, uint32(st.attrs))
	if st.linked() {
		if target := st.link.Value(); len(target) <= *linkBytes {
			*linkBytes -= len(target)
			add(runLink, uint32(len(target)))
			dst = append(dst, target...)
		}
	}
	return dst
}

// appendRunText appends the length and text of some cells, and notes in head if any is an emoji.
// Half of a wide cell becomes a space.
func (r *row) appendRunText(dst []byte, from, to int, head *uint32) []byte {
	start := len(dst)
	for x := from; x < to; x++ {
		switch kind := r.text[x]; {
		case kind < utf8.RuneSelf:
			dst = append(dst, kind)
		case kind == cellTail && x == from, kind == cellWide && x+1 == to:
			dst = append(dst, ' ')
		case kind == cellTail:
		case r.glyphs[x] >= 0 && !grapheme.IsEmoji(r.glyphs[x]):
			dst = utf8.AppendRune(dst, r.glyphs[x])
		default:
			dst = isolate(r.appendCell(dst, x), len(dst), head)
		}
	}
	var length [binary.MaxVarintLen32]byte
	return slices.Insert(dst, start, binary.AppendUvarint(length[:0], uint64(len(dst)-start))...)
}

// isolate puts breaks around the cell text[start:] where it would join a neighbour.
func isolate(text []byte, start int, head *uint32) []byte {
	var state grapheme.State
	for _, r := range string(text[start:]) {
		if grapheme.IsEmoji(r) {
			*head |= headEmoji
		}
		if state == 0 && grapheme.IsSkinTone(r) {
			text = slices.Insert(text, start, clusterBreak)
		}
		state, _ = state.Next(r)
	}
	if state.Unfinished() {
		text = append(text, clusterBreak)
	}
	return text
}

// cells yields the text and width of each cell in a run's text.
func cells(text []byte) iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		for len(text) > 0 {
			n, width := firstCell(text)
			if width > 0 && !yield(text[:n], width) {
				return
			}
			text = text[n:]
		}
	}
}

func firstCell(text []byte) (n, width int) {
	if text[0] == clusterBreak {
		return 1, 0
	}
	var state grapheme.State
	for n < len(text) && text[n] != clusterBreak {
		r, size := utf8.DecodeRune(text[n:])
		next, joins := state.Next(r)
		if n > 0 && !joins {
			break
		}
		state, n = next, n+size
	}
	return n, state.Width()
}

// putCell writes a cell given as text at column x.
func (r *row) putCell(x int, cell []byte, width int, st *style) {
	base, size := utf8.DecodeRune(cell)
	r.put(x, base, width, st)
	if size < len(cell) {
		r.setCluster(x, string(cell))
	}
}

// unpack returns the row that l was packed from.
func (l line) unpack() *row {
	r := &row{wrapped: l.wrapped()}
	r.fill, _ = l.body()
	for st, text := range l.runs() {
		if printablePrefix(text) == len(text) {
			r.write(len(r.text), text, &st)
			continue
		}
		for cell, width := range cells(text) {
			r.putCell(len(r.text), cell, width, &st)
		}
	}
	return r
}

// markerLine returns text as a dim line.
func markerLine(text string) line {
	var r row
	st := style{rendition: rendition{attrs: dim}}
	for cell, width := range cells([]byte(printable(text, maxCols/2))) {
		r.putCell(len(r.text), cell, width, &st)
	}
	return r.appendLine(nil, maxCols)
}
