package overlay

import (
	"cmp"
	"image"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Words are what a search looks for. Case matters only if they have a capital.
type Words struct {
	Text    string
	pattern *regexp.Regexp
}

// newWords takes text as it is, and never as a pattern.
func newWords(text string) *Words {
	expression := regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD"))
	if !strings.ContainsFunc(text, unicode.IsUpper) {
		expression = "(?i)" + expression
	}
	return &Words{text, regexp.MustCompile(expression)}
}

// A Match runs from one place up to, but not including, another.
type Match struct{ From, To image.Point }

// comparePlaces orders places as they are read.
func comparePlaces(a, b image.Point) int { return cmp.Or(cmp.Compare(a.Y, b.Y), cmp.Compare(a.X, b.X)) }

// Matches returns those that lie wholly in the rows from first up to end, in order.
func (p *Piece) Matches(words *Words, first, end int) (matches []Match) {
	var text []byte
	for first, end = max(first, 0), min(end, p.Len()); first < end; {
		_, next := p.rows(p.lineOf(first))
		next = min(next, end)
		text = p.appendRows(text[:0], first, next)
		matches, first = p.appendMatches(matches, words.pattern.FindAllIndex(text, -1), first, next), next
	}
	return matches
}

// appendMatches turns ranges of bytes, in the text of the rows from first up to end, into places.
func (p *Piece) appendMatches(matches []Match, found [][]int, first, end int) []Match {
	if len(found) == 0 {
		return matches
	}
	at, cells, passed := image.Pt(0, first), p.Cells(first), 0
	placeOf := func(index int) image.Point {
		for {
			switch {
			case at.X == len(cells) && at.Y+1 < end:
				at = image.Pt(0, at.Y+1)
				cells = p.Cells(at.Y)
			case at.X < len(cells) && passed+len(cells[at.X]) <= index:
				passed += len(cells[at.X])
				at.X++
			default:
				return at
			}
		}
	}
	for _, bytes := range found {
		matches = append(matches, Match{placeOf(bytes[0]), placeOf(bytes[1])})
	}
	return matches
}

// nextMatch returns the start of the nearest match beyond a place, which may be off either end of the piece.
func (p *Piece) nextMatch(words *Words, from image.Point, forward bool) (Spot, bool) {
	step := -1
	if forward {
		step = 1
	}
	for line := max(p.lineOf(from.Y), 0); 0 <= line && line < len(p.starts); line += step {
		first, end := p.rows(line)
		matches := p.Matches(words, first, end)
		if !forward {
			slices.Reverse(matches)
		}
		for _, m := range matches {
			if comparePlaces(m.From, from) == step {
				return Spot{*p, m.From}, true
			}
		}
	}
	return Spot{}, false
}

// firstMatch returns the first match that a search meets when it enters the piece.
func (p *Piece) firstMatch(words *Words, forward bool) (Spot, bool) {
	if forward {
		return p.nextMatch(words, image.Pt(-1, 0), true)
	}
	return p.nextMatch(words, image.Pt(0, p.Len()), false)
}
