package grep

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxClues bounds the passes over a text.
const maxClues = 16

// clues are strings of which every match holds one. If there are none, any line may match.
type clues struct {
	any  [][]byte
	fold bool // in either case
}

// strength is the length of the shortest.
func (c clues) strength() int {
	if len(c.any) == 0 {
		return 0
	}
	return len(slices.MinFunc(c.any, func(a, b []byte) int { return len(a) - len(b) }))
}

func cluesOf(re *syntax.Regexp) (c clues) {
	switch re.Op {
	case syntax.OpLiteral:
		return literalClues(string(re.Rune), re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return cluesOf(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return cluesOf(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if other := cluesOf(sub); other.strength() > c.strength() {
				c = other
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			other := cluesOf(sub)
			if c.any, c.fold = append(c.any, other.any...), c.fold || other.fold; len(other.any) == 0 || len(c.any) > maxClues {
				return clues{}
			}
		}
	}
	return c
}

// literalClues picks the longest part of a literal whose bytes are certain.
func literalClues(literal string, fold bool) clues {
	parts := strings.FieldsFunc(literal, func(r rune) bool { return r == utf8.RuneError || fold && !foldsInASCII(r) })
	if len(parts) == 0 {
		return clues{}
	}
	return clues{any: [][]byte{[]byte(slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) }))}, fold: fold}
}

// foldsInASCII reports whether r has no other case, or only in ASCII. K has the Kelvin sign, and S the long s.
func foldsInASCII(r rune) bool {
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		if max(r, other) >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
