// Package hotkey finds the prefix key, and the command after it, in a terminal's input.
//
// A program can make the terminal encode keys in three ways, so Ctrl-\ may arrive as 0x1c,
// as ESC[27;5;92~ (xterm's modifyOtherKeys) or as ESC[92;5u (kitty's protocol).
package hotkey

import (
	"fmt"
	"strings"
)

// Default is the prefix unless the user picks another.
const Default = `C-\`

// A Key is the character that, with Ctrl, makes the prefix.
type Key rune

// None turns the prefix off.
const None Key = 0

// Parse reads a prefix such as "C-b", or "none".
func Parse(name string) (Key, error) {
	lower := strings.ToLower(name)
	if lower == "none" {
		return None, nil
	}
	// Ctrl with h, i, j, m or [ is Backspace, Tab, Enter or Escape.
	if c, ok := strings.CutPrefix(lower, "c-"); ok && len(c) == 1 && strings.ContainsAny(c, `abcdefgklnopqrstuvwxyz\]^_`) {
		return Key(c[0]), nil
	}
	return None, fmt.Errorf(`the prefix %.20q is not none, or a control key such as C-b or C-\`, name)
}

// String returns the key as people write it.
func (k Key) String() string { return "Ctrl-" + strings.ToUpper(string(rune(k))) }

// In reports whether input holds the key, in any encoding.
func (k Key) In(input []byte) bool {
	for len(input) > 0 {
		e := decode(input)
		if e.is(k) {
			return true
		}
		input = input[max(e.size, 1):]
	}
	return false
}

// IsOneKey reports whether input is the press of one key, as from a person, and not a paste or a report.
func IsOneKey(input []byte) bool {
	if len(input) <= 1 {
		return len(input) == 1
	}
	e := decode(input)
	return e.size == len(input) && !e.passive
}

// Banner draws text, which must be printable, over the top row of a terminal in any state.
// The screen has to be repainted afterwards.
func Banner(text string) []byte {
	return []byte("\x1b[?2026l\x1b7\x1b[?6l\x1b[?7l\x1b[4l\x1b(B\x0f\x1b[H\x1b[0;7m\x1b[2K " + text + " \x1b[0m\x1b[?7h\x1b8")
}
