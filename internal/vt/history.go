package vt

import (
	"bytes"
	"iter"
	"slices"

	"github.com/klauspost/compress/s2"
)

const (
	chunkSize = 16 << 10
	chunkSlop = 256 // a chunk with less room than this is full

	// historyBytesPerLine bounds history's size. Where lines average more, fewer are kept.
	historyBytesPerLine = 1024
)

// history holds the lines that scrolled off the main screen, as they were cut when they did.
// Readers wrap them again at their own width, so a resize costs history nothing.
type history struct {
	limit  int
	chunks []chunk // oldest first
	count  int     // lines in chunks; the oldest may be past the limit until their chunk goes
	bytes  int
	newest line // within the last chunk; nil if there is none
	spare  []byte
}

type chunk struct {
	data       []byte
	count      int
	compressed bool // never the last
}

// lines returns the chunk's lines, back to back. Those of a compressed one are a copy.
func (c *chunk) lines() []byte {
	if !c.compressed {
		return c.data
	}
	lines, _ := s2.Decode(nil, c.data) // It has never left this process.
	return lines
}

func (c *chunk) size() int {
	if !c.compressed {
		return len(c.data)
	}
	size, _ := s2.DecodedLen(c.data)
	return size
}

func (c *chunk) expand() { c.data, c.compressed = c.lines(), false }

// Compact makes history smaller and slower to read, for a terminal that has gone quiet.
func (t *Terminal) Compact() {
	h := &t.history
	var scratch []byte
	for i := range len(h.chunks) - 1 {
		if c := &h.chunks[i]; !c.compressed {
			scratch = s2.EncodeBetter(scratch[:cap(scratch)], c.data)
			c.data, c.compressed = bytes.Clone(scratch), true
		}
	}
	h.spare = nil
}

// counters say how much has entered history, so that a viewer can be sent just what it lacks.
type counters struct {
	scrolled int64 // lines that output scrolled into history
	reflowed int64 // lines that resizes moved into it, less those they took out
	resizes  int64
	erasures erasures
}

// erasures counts the clears of the main screen, and in its high bits the wipes of history.
// Tokens and checkpoints have one number for both. Either count may wrap around.
type erasures int64

const (
	oneClear erasures = 1
	oneWipe  erasures = 1 << 32
)

func (e *erasures) add(one erasures) { *e = (*e + one) % maxCounter }
func (e *erasures) wipes() erasures  { return *e / oneWipe }

// progress is the counters, and how far back they can be relied on.
type progress struct {
	counters
	wipedAt int64 // total when history was last erased
	gapAt   int64 // total when lines were last found missing from history
}

func (p *progress) total() int64 { return p.scrolled + p.reflowed }

func (h *history) len() int { return min(h.count, h.limit) }

// addRow adds a row that is cols wide.
func (h *history) addRow(r *row, cols int) {
	if h.limit > 0 {
		c := h.room(len(r.text) + chunkSlop)
		h.commit(c, r.appendLine(c.data, cols))
	}
}

func (h *history) add(l line) {
	if h.limit > 0 {
		c := h.room(len(l))
		h.commit(c, append(c.data, l...))
	}
}

// room returns the chunk to append about size bytes to. The first grows from nothing, so that a
// short history stays small.
func (h *history) room(size int) *chunk {
	if len(h.chunks) == 0 {
		h.chunks = append(h.chunks, chunk{})
	} else if len(h.chunks[len(h.chunks)-1].data)+size > chunkSize {
		if h.spare == nil {
			h.spare = make([]byte, 0, chunkSize)
		}
		h.chunks, h.spare = append(h.chunks, chunk{data: h.spare}), nil
	}
	return &h.chunks[len(h.chunks)-1]
}

// commit records that c now holds data, which is one line longer, and drops what is too old.
func (h *history) commit(c *chunk, data []byte) {
	h.newest, c.data = data[len(c.data):], data
	c.count++
	h.count++
	h.bytes += len(h.newest)
	for len(h.chunks) > 1 {
		oldest := h.chunks[0]
		if h.count-oldest.count < h.limit && (h.bytes-chunkSize)/historyBytesPerLine <= h.limit {
			break
		}
		h.count -= oldest.count
		h.bytes -= oldest.size()
		h.chunks = slices.Delete(h.chunks, 0, 1)
		if cap(oldest.data) == chunkSize {
			h.spare = oldest.data[:0]
		}
	}
}

// backward yields the lines, newest first. They are valid until history next changes.
func (h *history) backward() iter.Seq[line] {
	return func(yield func(line) bool) {
		left := h.len()
		var lines []line
		for _, c := range slices.Backward(h.chunks) {
			lines = slices.Grow(lines[:0], c.count)
			for rest := line(c.lines()); len(rest) > 0; rest = rest[rest.size():] {
				lines = append(lines, rest[:rest.size()])
			}
			for _, l := range slices.Backward(lines) {
				if left--; left < 0 || !yield(l) {
					return
				}
			}
		}
	}
}

// last yields the n newest lines, oldest first. They are valid until history next changes.
func (h *history) last(n int) iter.Seq[line] {
	return func(yield func(line) bool) {
		skip := h.count - min(n, h.len())
		for _, c := range h.chunks {
			if skip >= c.count {
				skip -= c.count
				continue
			}
			for rest := line(c.lines()); len(rest) > 0; rest = rest[rest.size():] {
				if skip--; skip < 0 && !yield(rest[:rest.size()]) {
					return
				}
			}
		}
	}
}

// wrapsInto reports whether the n newest lines begin in the middle of a wrapped one.
func (h *history) wrapsInto(n int) bool {
	for before := range h.last(n + 1) {
		return n < h.len() && before.wrapped()
	}
	return false
}

// removeNewest takes out that many lines.
func (h *history) removeNewest(lines int) {
	if h.count > h.limit && lines > 0 {
		h.removeExpired()
	}
	for ; lines > 0; lines-- {
		c := &h.chunks[len(h.chunks)-1]
		c.data = c.data[:len(c.data)-len(h.newest)]
		c.count--
		h.count--
		h.bytes -= len(h.newest)
		if c.count == 0 {
			h.chunks = slices.Delete(h.chunks, len(h.chunks)-1, len(h.chunks))
		}
		h.findNewest()
	}
}

// removeExpired drops the lines past the limit, which would otherwise come back into view.
func (h *history) removeExpired() {
	c := &h.chunks[0]
	for c.expand(); h.count > h.limit; h.count-- {
		size := line(c.data).size()
		c.data = c.data[size:]
		c.count--
		h.bytes -= size
	}
}

func (h *history) findNewest() {
	h.newest = nil
	if len(h.chunks) > 0 {
		last := &h.chunks[len(h.chunks)-1]
		last.expand()
		h.newest = last.data
		for h.newest.size() < len(h.newest) {
			h.newest = h.newest[h.newest.size():]
		}
	}
}

// wrapsOn reports whether the newest line goes on in the screen's first row.
func (h *history) wrapsOn() bool { return h.newest != nil && h.newest.wrapped() }

func (h *history) unwrap() {
	if h.newest != nil {
		h.newest.unwrap()
	}
}

func (h *history) clear() { *h = history{limit: h.limit} }
