// Package grep finds the lines that match a regular expression. Where every match must hold one of a few strings, it looks
// for those first, which is many times quicker than the regexp package.
package grep

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
)

const (
	maxPattern = 4 << 10
	// maxInstructions bounds the work for each byte searched. A pattern takes about one for each character that it repeats.
	maxInstructions = 2 * maxPattern

	// sampleSize is how much of a text tells which of a string's bytes is rarest there.
	sampleSize = 4 << 10
)

// A Pattern is for one goroutine at a time.
type Pattern struct {
	*regexp.Regexp
	clues  clues
	folded []byte
}

// Compile takes an expression in RE2's syntax.
func Compile(expression string, ignoreCase bool) (*Pattern, error) {
	if len(expression) > maxPattern {
		return nil, fmt.Errorf("a pattern may have %d bytes, and this has %d", maxPattern, len(expression))
	}
	flags, prefix := syntax.Perl, ""
	if ignoreCase {
		flags, prefix = flags|syntax.FoldCase, "(?i)"
	}
	parsed, err := syntax.Parse(expression, flags)
	if err != nil {
		return nil, err
	}
	if program, err := syntax.Compile(parsed.Simplify()); err != nil || len(program.Inst) > maxInstructions {
		return nil, fmt.Errorf("the pattern %.40q repeats too much", expression)
	}
	p := &Pattern{clues: cluesOf(parsed)}
	if p.clues.fold {
		for i, clue := range p.clues.any {
			p.clues.any[i] = appendFolded(nil, clue)
		}
	}
	p.Regexp, err = regexp.Compile(prefix + expression)
	return p, err
}

// Candidates yields each line of text that may match, without its LF, and where it starts. Every line must end in LF.
func (p *Pattern) Candidates(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		searched := text
		if p.clues.fold {
			p.folded = appendFolded(p.folded[:0], text)
			searched = p.folded
		}
		finders := newFinders(searched, p.clues.any)
		for start := 0; start < len(text); {
			at := start
			if len(finders) > 0 {
				at = len(text)
			}
			for i := range finders {
				at = min(at, finders[i].next(searched, start))
			}
			if at == len(text) {
				return
			}
			start += bytes.LastIndexByte(text[start:at], '\n') + 1
			end := at + bytes.IndexByte(text[at:], '\n')
			if !yield(start, text[start:end]) {
				return
			}
			start = end + 1
		}
	}
}

// A finder looks for a string by way of its rarest byte.
type finder struct {
	clue  []byte
	rare  int // an index in clue
	found int // where it was last found, or the text's length if it is not there
}

func newFinders(text []byte, clues [][]byte) (finders []finder) {
	var counts [256]int
	for _, b := range text[:min(len(text), sampleSize)] {
		counts[b]++
	}
	for _, clue := range clues {
		rarest := slices.MinFunc(clue, func(a, b byte) int { return counts[a] - counts[b] })
		finders = append(finders, finder{clue: clue, rare: bytes.IndexByte(clue, rarest), found: -1})
	}
	return finders
}

// next returns where the clue first is at or after from, or the text's length.
func (f *finder) next(text []byte, from int) int {
	for f.found < from {
		i := bytes.IndexByte(text[min(from+f.rare, len(text)):], f.clue[f.rare])
		switch {
		case i < 0:
			f.found = len(text)
		case bytes.HasPrefix(text[from+i:], f.clue):
			f.found = from + i
		default:
			from += i + 1
		}
	}
	return f.found
}

// appendFolded sets the bit that tells ASCII's cases apart. That merges other bytes too, which only adds candidates.
func appendFolded(dst, text []byte) []byte {
	const caseBits = 0x2020202020202020
	dst = append(dst, text...)
	rest := dst[len(dst)-len(text):]
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.NativeEndian.PutUint64(rest, binary.NativeEndian.Uint64(rest)|caseBits)
	}
	for i := range rest {
		rest[i] |= caseBits & 0xff
	}
	return dst
}
