package vt

import (
	"slices"
	"unicode/utf8"
)

// In row.text these stand for the cells that are not ASCII.
const (
	cellNarrow = utf8.RuneSelf + iota
	cellWide
	cellTail // the second column of a wide cell
)

// A row is one line of a screen. It spends a byte on each cell and keeps styles as spans, so
// that writing text and packing it into history are both little more than a copy.
type row struct {
	text     []byte   // one byte per column, as far as anything was written
	spans    []span   // the styles of text, in order; neighbours differ
	glyphs   []rune   // by column, for cellNarrow and cellWide: a code point, or ^index in clusters
	clusters []string // the cells of more than one code point
	fill     color    // the background of the blank cells past the end of text

	// wrapped means that the text goes on in the next row. It then reaches the last column, or
	// the one before if a wide character did not fit.
	wrapped bool

	origin int64 // for a Transcriber: one more than the offset at which the row's line began, or 0
}

type span struct {
	style
	end int
}

func (r *row) isEmpty() bool { return len(r.text) == 0 && r.fill == 0 }

func (r *row) clear(bg color) {
	r.text, r.spans, r.glyphs = r.text[:0], r.spans[:0], r.glyphs[:0]
	r.clusters, r.fill, r.wrapped, r.origin = nil, bg, false, 0
}

// write puts ASCII text at column x.
func (r *row) write(x int, text []byte, st *style) {
	if x == len(r.text) {
		r.text = append(r.text, text...)
		r.styleTail(st)
		return
	}
	r.claim(x, x+len(text), st)
	copy(r.text[x:], text)
}

// put writes one cell of the given width at column x.
func (r *row) put(x int, base rune, width int, st *style) {
	r.claim(x, x+width, st)
	r.setGlyph(x, base)
	if width == 2 {
		r.text[x], r.text[x+1] = cellWide, cellTail
	}
}

func (r *row) setGlyph(x int, glyph rune) {
	if r.text[x] = cellNarrow; 0 <= glyph && glyph < utf8.RuneSelf {
		r.text[x] = byte(glyph)
	}
	for len(r.glyphs) <= x {
		r.glyphs = append(r.glyphs, 0)
	}
	r.glyphs[x] = glyph
}

// setCluster replaces the text of the cell at column x, keeping its width and style.
func (r *row) setCluster(x int, cluster string) {
	if len(r.clusters) > 2*len(r.text) {
		r.dropUnusedClusters()
	}
	kind := max(r.text[x], cellNarrow)
	r.setGlyph(x, ^rune(len(r.clusters)))
	r.text[x], r.clusters = kind, append(r.clusters, cluster)
}

func (r *row) dropUnusedClusters() {
	var used []string
	for x, kind := range r.text {
		if (kind == cellNarrow || kind == cellWide) && r.glyphs[x] < 0 {
			used = append(used, r.clusters[^r.glyphs[x]])
			r.glyphs[x] = ^rune(len(used) - 1)
		}
	}
	r.clusters = used
}

// cellStart returns the column at which the cell covering column x begins.
func (r *row) cellStart(x int) int {
	if x < len(r.text) && r.text[x] == cellTail {
		return x - 1
	}
	return x
}

// appendCell appends the text of the cell that begins at column x.
func (r *row) appendCell(dst []byte, x int) []byte {
	switch {
	case x >= len(r.text):
		return append(dst, ' ')
	case r.text[x] < utf8.RuneSelf:
		return append(dst, r.text[x])
	case r.glyphs[x] < 0:
		return append(dst, r.clusters[^r.glyphs[x]]...)
	default:
		return utf8.AppendRune(dst, r.glyphs[x])
	}
}

func (r *row) styleAt(x int) style {
	if x >= len(r.text) {
		return erased(r.fill)
	}
	return r.spans[r.spanAt(x)].style
}

// spanAt returns the index of the span that holds column x, or len(r.spans) if none does.
func (r *row) spanAt(x int) int {
	low, high := 0, len(r.spans)
	for low < high {
		if mid := (low + high) / 2; r.spans[mid].end > x {
			high = mid
		} else {
			low = mid + 1
		}
	}
	return low
}

// styleTail gives st to the text that was just appended.
func (r *row) styleTail(st *style) {
	if last := len(r.spans) - 1; last >= 0 && r.spans[last].style == *st {
		r.spans[last].end = len(r.text)
		return
	}
	r.spans = append(r.spans, span{*st, len(r.text)})
}

func (r *row) padText(n int) {
	for len(r.text) < n {
		r.text = append(r.text, ' ')
	}
}

// extend makes the blank cells before column n part of the text.
func (r *row) extend(n int) {
	if len(r.text) < n {
		st := erased(r.fill)
		r.padText(n)
		r.styleTail(&st)
	}
}

// claim gives st to the columns from from up to to, whose text the caller then sets. A wide cell
// that is only half covered becomes blank.
func (r *row) claim(from, to int, st *style) {
	if from >= len(r.text) {
		r.extend(from)
		r.padText(to)
		r.styleTail(st)
		return
	}
	if r.text[from] == cellTail {
		from--
		r.text[from] = ' '
	}
	if to < len(r.text) && r.text[to] == cellTail {
		r.text[to] = ' '
		to++
	}
	r.padText(to)
	r.restyle(from, to, st)
}

func (r *row) restyle(from, to int, st *style) {
	first := r.spanAt(from)
	if old := r.spans[first]; old.end >= to && old.style == *st {
		return
	} else if from > 0 && (first == 0 || r.spans[first-1].end < from) {
		r.spans = slices.Insert(r.spans, first, span{old.style, from})
		first++
	}
	r.spans = slices.Replace(r.spans, first, r.spanAt(to), span{*st, to})
	r.mergeSpans(first + 1)
	r.mergeSpans(first)
}

// mergeSpans joins span i to the one before it if they are alike.
func (r *row) mergeSpans(i int) {
	if 0 < i && i < len(r.spans) && r.spans[i-1].style == r.spans[i].style {
		r.spans = slices.Delete(r.spans, i-1, i)
	}
}

// blank writes spaces with the background bg.
func (r *row) blank(from, to int, bg color) {
	st := erased(bg)
	r.claim(from, to, &st)
	for x := from; x < to; x++ {
		r.text[x] = ' '
	}
}

// splitAt blanks a wide cell that straddles the boundary before column x.
func (r *row) splitAt(x int, bg color) {
	if r.cellStart(x) != x {
		r.blank(x-1, x+1, bg)
	}
}

// truncate drops the text from column n on.
func (r *row) truncate(n int, bg color) {
	if n >= len(r.text) {
		return
	}
	r.splitAt(n, bg)
	r.text, r.glyphs = r.text[:n], r.glyphs[:min(n, len(r.glyphs))]
	if n == 0 {
		r.spans = r.spans[:0]
		return
	}
	r.spans = r.spans[:r.spanAt(n-1)+1]
	r.spans[len(r.spans)-1].end = n
}

// erase blanks the columns from from up to to, in a row that is cols wide.
func (r *row) erase(from, to, cols int, bg color) {
	switch {
	case from >= cols:
	case to >= cols:
		if bg != r.fill {
			r.extend(from)
		}
		r.truncate(from, bg)
		r.fill, r.wrapped = bg, false
	case from < len(r.text) || bg != r.fill:
		r.blank(from, to, bg)
	}
}

// insert opens n blank columns at x. What passes the right edge is lost.
func (r *row) insert(x, n, cols int, bg color) {
	n = min(n, cols-x)
	r.splitAt(x, bg)
	r.truncate(cols-n, bg)
	if end := len(r.text); x < end {
		r.padText(end + n)
		copy(r.text[x+n:], r.text[x:end])
		r.text[x], r.text[x+n-1] = ' ', ' '
		if x < len(r.glyphs) {
			r.glyphs = slices.Insert(r.glyphs, x, make([]rune, n)...)
		}
		r.shiftSpans(x, n)
	}
	r.blank(x, x+n, bg)
}

// remove closes n columns at x. Blank ones enter at the right edge.
func (r *row) remove(x, n, cols int, bg color) {
	if bg != r.fill {
		r.extend(cols)
		r.fill = bg
	}
	if n = min(n, len(r.text)-x); n <= 0 {
		return
	}
	r.blank(x, x+n, bg) // now a single span holds them
	r.text = slices.Delete(r.text, x, x+n)
	if x < len(r.glyphs) {
		r.glyphs = slices.Delete(r.glyphs, x, min(x+n, len(r.glyphs)))
	}
	i := r.shiftSpans(x, -n)
	if r.spans[i].end == 0 || i > 0 && r.spans[i-1].end == r.spans[i].end {
		r.spans = slices.Delete(r.spans, i, i+1)
		r.mergeSpans(i)
	}
	if r.wrapped {
		r.extend(cols)
	}
}

// shiftSpans moves the ends of the spans from the one holding column x on, and returns its index.
func (r *row) shiftSpans(x, by int) int {
	first := r.spanAt(x)
	for i := first; i < len(r.spans); i++ {
		r.spans[i].end += by
	}
	return first
}

// wrapAt marks the row as going on in the next one after its first n columns.
func (r *row) wrapAt(n int) {
	r.truncate(n, 0)
	r.extend(n)
	r.fill, r.wrapped = 0, true
}
