package hotkey

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
)

const (
	escape = 0x1b

	// maxSequence is longer than any key's encoding.
	maxSequence = 48

	shift    = 1
	ctrl     = 4
	lockBits = 64 | 128 // Caps Lock and Num Lock

	// Under kitty's protocol, Shift, Ctrl and the like are keys with codes of their own.
	firstModifierKey = 57441
	lastModifierKey  = 57454
)

// An event is the first key, or other report, in some input.
type event struct {
	size      int  // 0 if the input ends before it does
	char      rune // 0 if it is no character
	modifiers int
	passive   bool // a release, a modifier by itself, or a change of focus
}

func (e event) is(k Key) bool { return e.char == rune(k) && e.modifiers == ctrl && !e.passive }

func decode(input []byte) event {
	switch c := input[0]; {
	case c >= ' ':
		return event{size: 1, char: rune(c)}
	case c != escape:
		return event{size: 1, char: unicode.ToLower(rune(c) + '@'), modifiers: ctrl}
	case len(input) == 1:
		return event{}
	case input[1] != '[':
		return event{size: 1}
	}
	input = input[:min(len(input), maxSequence)]
	end := len(input) - len(bytes.TrimLeft(input[2:], "0123456789;:"))
	if end == len(input) && end < maxSequence {
		return event{}
	}
	if end == len(input) || input[end] < '@' || input[end] > '~' {
		return event{size: end}
	}
	e := decodeSequence(strings.Split(string(input[2:end]), ";"), input[end])
	e.size = end + 1
	return e
}

func decodeSequence(params []string, final byte) event {
	switch {
	case final == 'I' || final == 'O':
		return event{passive: true}
	case final == '~' && len(params) == 3 && params[0] == "27":
		return character(field(params[2], 0), field(params[1], 0))
	case final != 'u':
		return event{}
	}
	params = append(params, "")
	code := field(params[0], 0)
	e := character(code, field(params[1], 0))
	e.passive = field(params[1], 1) == 3 || code >= firstModifierKey && code <= lastModifierKey
	return e
}

// character takes modifiers as they are encoded: one more than their bits.
func character(code, modifiers int) event {
	e := event{char: rune(code), modifiers: max(modifiers-1, 0) &^ lockBits}
	if e.modifiers == shift && (e.char == '/' || e.char == '?') {
		e.char, e.modifiers = '?', 0
	}
	return e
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
