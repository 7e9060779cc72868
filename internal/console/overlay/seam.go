package overlay

import (
	"bytes"
	"context"
	"hash/maphash"
	"slices"

	"github.com/panemux/panemux/internal/archive"
)

// History knows no offsets, so its place in the archive is found by its text.
const (
	// spareLines is how many more lines than the recent piece has are read, for those that only the archive kept.
	spareLines = 20_000
	// maxRacedLines bounds those read for output that came while the recent piece was being taken.
	maxRacedLines = 500_000
	// A run of sureRun lines places history, and one of longestRun is as good as any longer.
	sureRun, longestRun = 3, 50
	// maxStrayLines is how many lines in a row may be in the archive alone before history's offsets lose their way.
	maxStrayLines = 1000
)

// A position names a line of the archive. Several may begin at one offset.
type position struct {
	offset int64
	nth    int
}

// pass returns the position of the next line, which begins at offset.
func (p *position) pass(offset int64) position {
	if offset != p.offset {
		*p = position{offset: offset}
	}
	p.nth++
	return position{offset, p.nth - 1}
}

// A seam is the first line of the archive that the recent piece shows.
type seam position

func (s seam) follows(p position) bool {
	return p.offset < s.offset || p.offset == s.offset && p.nth < s.nth
}

// end is an offset before which all older lines begin.
func (s seam) end() int64 { return s.offset + int64(min(s.nth, 1)) }

// A Joint is what Join has learnt of the recent piece.
type Joint struct {
	surplus int // lines at its start that the archive has better: half of one, or a marker
	output  archive.Range
	offsets []int64
}

// Apply makes the recent piece follow on from the archive, and returns how many rows that took from its start.
func (j Joint) Apply(recent *Piece) (dropped int) {
	dropped = min(int(recent.starts[j.surplus]), recent.Top)
	recent.Drop(dropped)
	recent.index()
	recent.output, recent.offsets = j.output, j.offsets[j.surplus:]
	return dropped
}

// A tail is the last lines of the archive.
type tail struct {
	hashes    []uint64 // zero for a gap
	positions []position
	whole     bool // there are no others
}

// Join opens the archive, and finds where in it the recent piece begins.
func (o *Older) Join(ctx context.Context, recent Piece) (j Joint, err error) {
	if o.reader == nil {
		if o.reader, err = o.open(); err != nil {
			return j, err
		}
	}
	seed := maphash.MakeSeed()
	history := recent.hashes(seed)
	t, err := o.tail(ctx, seed, len(history)+spareLines+int(min(o.taken.To-o.taken.From, maxRacedLines)))
	if err != nil {
		return j, err
	}
	first, at := t.place(history)
	if o.seam = (seam{offset: o.End()}); at == 0 && t.whole {
		o.seam = seam{}
	} else if at < len(t.positions) {
		o.seam = seam(t.positions[at])
	}
	// What history has from before a gap or a respawn is nowhere else.
	if at > 0 && !slices.Contains(t.hashes[max(at-2, 0):at], 0) && int(recent.starts[first]) <= recent.Top {
		j.surplus = first
	}
	j.output = archive.Range{From: o.seam.offset, To: o.End()}
	j.offsets = t.offsetsOf(history, first, at, o.seam.offset)
	return j, nil
}

// hashes stands for the lines of history and the main screen, up to the last with text.
func (p *Piece) hashes(seed maphash.Seed) (hashes []uint64) {
	var text []byte
	used := 0
	for line := range p.starts {
		first, end := p.rows(line)
		if p.Alt && first >= p.Top {
			break
		}
		text = bytes.TrimRight(p.appendRows(text[:0], first, end), " ")
		if hashes = append(hashes, maphash.Bytes(seed, text)); len(text) > 0 || first <= p.Cursor.Y-1 {
			used = len(hashes)
		}
	}
	return hashes[:used]
}

func (o *Older) tail(ctx context.Context, seed maphash.Seed, count int) (t tail, err error) {
	var at position
	for line, err := range o.reader.Lines(ctx, archive.Query{Range: archive.Range{To: o.End()}, Tail: &count}) {
		if err != nil {
			return t, err
		}
		var hash uint64
		if line.Gap.IsEmpty() {
			hash = maphash.Bytes(seed, line.Text)
		}
		t.hashes, t.positions = append(t.hashes, hash), append(t.positions, at.pass(line.Offset))
	}
	t.whole = len(t.hashes) < count
	return t, nil
}

// place returns the first line of history that the tail has too, and where. If there is none, all of the tail comes before history.
func (t tail) place(history []uint64) (first, at int) {
	// A respawned session's history starts with its forerunner's text, which may well be the same as its own.
	if own := len(history) - len(t.hashes); t.whole && own >= 0 && commonRun(history[own:], t.hashes) >= min(len(t.hashes)-1, longestRun) {
		return own, 0
	}
	places := map[uint64][]int{}
	for i, hash := range t.hashes {
		places[hash] = append(places[hash], i)
	}
	for first := range history {
		// The last line may have grown since.
		sought := history[first:max(len(history)-1, first+1)]
		expected, best := len(t.hashes)-len(history)+first, 0
		for _, i := range places[history[first]] {
			// Where output repeats itself, counting from the end decides.
			if run := commonRun(sought, t.hashes[i:]); run > best || run == best && i-expected < expected-at {
				best, at = run, i
			}
		}
		if best >= min(sureRun, len(sought)) {
			return first, at
		}
	}
	return 0, len(t.hashes)
}

func commonRun(a, b []uint64) (n int) {
	for limit := min(len(a), len(b), longestRun); n < limit && a[n] == b[n]; {
		n++
	}
	return n
}

// offsetsOf gives each line of history the offset of its twin in the tail, or else that of the line before.
func (t tail) offsetsOf(history []uint64, first, at int, offset int64) []int64 {
	offsets := make([]int64, len(history))
	for line, hash := range history {
		if ahead := slices.Index(t.hashes[at:min(at+maxStrayLines, len(t.hashes))], hash); line >= first && ahead >= 0 {
			offset, at = t.positions[at+ahead].offset, at+ahead+1
		}
		offsets[line] = offset
	}
	return offsets
}
