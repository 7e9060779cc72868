package hotkey

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	escape      = 0x1b
	singleShift = "\x1bO"

	// The oldest mouse report has a byte each for the button, column and row.
	oldMouse     = "\x1b[M"
	oldMouseSize = len(oldMouse) + 3

	// maxSequence is longer than any key's encoding.
	maxSequence = 48

	shift    = 1
	alt      = 2
	ctrl     = 4
	lockBits = 64 | 128 // Caps Lock and Num Lock

	release = 3 // kitty's type of event

	// Under kitty's protocol, Shift, Ctrl and the like are keys with codes of their own.
	firstModifierKey = 57441
	lastModifierKey  = 57454
)

// An event is the first key, or other report, in some input.
type event struct {
	size      int  // 0 if the input ends before it does
	char      rune // 0 if it is no character
	modifiers int
	passive   bool // a release, a modifier by itself, the mouse, a change of focus, or a reply
}

func (e event) is(k Key) bool { return e.char == rune(k) && e.modifiers == ctrl && !e.passive }

func decode(input []byte) event {
	switch c := input[0]; {
	case !utf8.FullRune(input):
		return event{}
	case c >= ' ':
		char, size := utf8.DecodeRune(input)
		return event{size: size, char: latin(char)}
	case c != escape:
		return event{size: 1, char: unicode.ToLower(rune(c) + '@'), modifiers: ctrl}
	case len(input) == 1, string(input) == singleShift:
		return event{}
	case input[1] == '[':
		return decodeCSI(input[:min(len(input), maxSequence)])
	case input[1] == 'O' && isFinal(input[2]): // a cursor or function key
		return event{size: 3}
	case ' ' <= input[1] && input[1] < utf8.RuneSelf: // a key with Alt
		return event{size: 2}
	}
	return event{size: 1}
}

func isFinal(b byte) bool { return '@' <= b && b <= '~' }

func decodeCSI(input []byte) event {
	if bytes.HasPrefix(input, []byte(oldMouse)) {
		if len(input) < oldMouseSize {
			return event{}
		}
		return event{size: oldMouseSize, passive: true}
	}
	end := len(input) - len(bytes.TrimLeft(input[2:], "0123456789;:<>?"))
	if end == len(input) && end < maxSequence {
		return event{}
	}
	if end == len(input) || !isFinal(input[end]) {
		return event{size: end}
	}
	e := decodeSequence(strings.Split(string(input[2:end]), ";"), input[end])
	e.size = end + 1
	return e
}

func decodeSequence(params []string, final byte) event {
	switch {
	case final == 'I' || final == 'O' || final == 'M' || strings.ContainsAny(params[0], "<>?"):
		return event{passive: true}
	case final == '~' && len(params) == 3 && params[0] == "27":
		return character(field(params[2], 0), 0, field(params[1], 0))
	}
	params = append(params, "")
	released := field(params[1], 1) == release
	if final != 'u' {
		return event{passive: released}
	}
	code, shifted, base := field(params[0], 0), field(params[0], 1), field(params[0], 2)
	passive := released || code >= firstModifierKey && code <= lastModifierKey
	// A Latin layout such as Dvorak means the letter on the key, and not the key's place.
	if code > unicode.MaxASCII && base != 0 {
		code = base
	}
	e := character(code, shifted, field(params[1], 0))
	e.passive = passive
	return e
}

// character takes modifiers as they are encoded: one more than their bits. Shifted is the
// character that the key gives with Shift, if the terminal says.
func character(code, shifted, modifiers int) event {
	e := event{char: latin(rune(code)), modifiers: max(modifiers-1, 0) &^ lockBits}
	if e.modifiers != shift {
		return e
	}
	if code == '/' && shifted == 0 {
		shifted = '?'
	}
	if char := rune(cmp.Or(shifted, code)); !unicode.IsLetter(char) {
		e.char, e.modifiers = char, 0
	}
	return e
}

// cyrillic has the letters that the usual Cyrillic layouts put on the keys A to Z.
var cyrillic = []rune("фисвуапршолдьтщзйкыегмцчня")

// latin returns the letter that shares a key with char. A terminal names that letter only
// when a program has asked for every key as a sequence.
func latin(char rune) rune {
	if char > unicode.MaxASCII {
		if i := slices.Index(cyrillic, char); i >= 0 {
			return 'a' + rune(i)
		}
	}
	return char
}

// field returns the i-th number of a parameter such as "5:3", or 0.
func field(param string, i int) int {
	parts := strings.Split(param, ":")
	if i >= len(parts) {
		return 0
	}
	n, _ := strconv.Atoi(parts[i])
	return n
}
