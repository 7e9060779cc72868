// Package grapheme decides, one code point at a time, which code points share a terminal cell
// and how wide that cell is.
//
// Marks, flags and emoji sequences join as Unicode's grapheme clusters do. Spacing marks and
// Indic conjuncts keep cells of their own, because programs lay them out with wcwidth.
//
// The browser runs the same rules (wsbridge/web/app/widths.js) on a table generated from here.
package grapheme

//go:generate go test -run TestBrowserTableIsCurrent -update

import (
	"sync/atomic"
	"unicode"

	"github.com/clipperhouse/displaywidth"
	"github.com/clipperhouse/uax29/v2/graphemes"
)

// A class says how a code point behaves. The browser's table depends on the order.
type class uint8

const (
	narrow class = iota
	wide
	mark
	narrowEmoji
	wideEmoji
	skinTone
	flagLetter
	joiner
	selector
)

const (
	// EmojiSelector asks for the preceding character to be drawn as a wide emoji.
	EmojiSelector = '\ufe0f'

	zeroWidthJoiner = '\u200d'
)

// State describes the cluster being written. The zero State means that there is none.
type State uint8

const (
	widthBits State = 3
	single    State = 4  // one narrow code point, which a selector may widen
	emoji     State = 8  // a skin tone or a joiner may follow
	joining   State = 16 // another emoji may follow
	halfFlag  State = 32 // a second flag letter may follow

	// ASCII is the State after any printable ASCII character.
	ASCII = 1 | single
)

// Width returns the columns that the cluster takes, or 0 if there is none.
func (s State) Width() int { return int(s & widthBits) }

// Unfinished reports whether the cluster would swallow the emoji or flag written after it.
func (s State) Unfinished() bool { return s&(joining|halfFlag) != 0 }

// Next returns the state after r, and whether r joins the preceding cell.
func (s State) Next(r rune) (next State, joins bool) {
	switch c := classOf(r); {
	case c == narrow:
		return 1 | single, false
	case c == wide:
		return 2, false
	case c == selector && s&single != 0:
		return 2 | s&emoji, true
	case c == joiner && s&emoji != 0:
		return s&widthBits | joining, true
	case c == mark || c == joiner || c == selector:
		return s & (widthBits | emoji), true
	case c == skinTone:
		return 2 | s&emoji, s&emoji != 0
	case c == flagLetter && s&halfFlag != 0:
		return 2, true
	case c == flagLetter:
		return 2 | halfFlag, false
	case s&joining != 0:
		return s&widthBits | emoji, true
	case c == narrowEmoji:
		return 1 | single | emoji, false
	default:
		return 2 | emoji, false
	}
}

// IsEmoji reports whether r is a picture or a part of one. Terminals disagree on their widths.
func IsEmoji(r rune) bool { return classOf(r) >= narrowEmoji }

// IsSkinTone reports whether r would join an emoji written before it.
func IsSkinTone(r rune) bool { return 0x1f3fb <= r && r <= 0x1f3ff }

const pageSize = 128

// pages caches classify, which is too slow to call for each character printed.
var pages [(unicode.MaxRune + 1) / pageSize]atomic.Pointer[[pageSize]class]

func classOf(r rune) class {
	slot := &pages[r/pageSize]
	page := slot.Load()
	if page == nil {
		page = new([pageSize]class)
		for i := range page {
			page[i] = classify(r - r%pageSize + rune(i))
		}
		slot.Store(page)
	}
	return page[r%pageSize]
}

// classify learns r's properties from how the libraries treat it, as they export no tables.
func classify(r rune) class {
	width := displaywidth.Rune(r)
	switch {
	case r == zeroWidthJoiner:
		return joiner
	case r == EmojiSelector:
		return selector
	case IsSkinTone(r):
		return skinTone
	case unicode.Is(unicode.Regional_Indicator, r):
		return flagLetter
	case width == 0 || isHangulTail(r):
		return mark
	}
	picture := oneCluster(string(r) + "\u200d😀")
	switch {
	case picture && width == 2:
		return wideEmoji
	case picture:
		return narrowEmoji
	case width == 2:
		return wide
	default:
		return narrow
	}
}

// isHangulTail reports whether r is a vowel or final consonant that completes a syllable.
func isHangulTail(r rune) bool {
	return unicode.Is(unicode.Hangul, r) && oneCluster("가"+string(r))
}

func oneCluster(s string) bool {
	clusters := graphemes.FromString(s)
	return clusters.Next() && clusters.Value() == s
}
