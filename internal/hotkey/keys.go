package hotkey

import (
	"fmt"
	"image"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/panemux/panemux/internal/vt"
)

// A Press is one key, or one report of the terminal's.
type Press struct {
	// Name is as tmux spells it: "x", "X", "Space", "C-x", "M-x", "Up", "C-Up". It is empty for a report or an unknown key.
	Name  string
	Mouse *vt.Mouse
	Sent  []byte
}

// Text returns the character that the key types, if any.
func (p Press) Text() string {
	if char, size := utf8.DecodeRune(p.Sent); size == len(p.Sent) && char != utf8.RuneError && !unicode.IsControl(char) {
		return string(char)
	}
	return ""
}

// Presses splits the text of a stroke. Of a paste, it gives only the characters that can be typed.
func Presses(text []byte) iter.Seq[Press] {
	return func(yield func(Press) bool) {
		for pasting := false; len(text) > 0; {
			e := decode(text)
			if e.size == 0 {
				e.size = len(text)
			}
			p := Press{Name: e.name(text[:e.size]), Sent: text[:e.size]}
			if e.passive {
				p.Mouse = parseMouse(string(p.Sent))
			}
			text, pasting = text[e.size:], string(p.Sent) == pasteStart || pasting && string(p.Sent) != pasteEnd
			if pasting && p.Text() == "" {
				p = Press{Sent: p.Sent}
			}
			if !yield(p) {
				return
			}
		}
	}
}

func parseMouse(report string) *vt.Mouse {
	var m vt.Mouse
	var final rune
	if _, err := fmt.Sscanf(report, "\x1b[<%d;%d;%d%c", &m.Code, &m.Cell.X, &m.Cell.Y, &final); err != nil {
		return nil
	}
	m.Cell, m.Released = m.Cell.Sub(image.Pt(1, 1)), final == 'm'
	return &m
}

// keyNames are by what a key sends with no modifier: all of it, or the first parameter and final byte of a sequence.
var keyNames = map[string]string{
	"\r": "Enter", "\t": "Tab", "\x7f": "BSpace", "\b": "BSpace", "\x1b": "Escape", " ": "Space",
	"1A": "Up", "1B": "Down", "1C": "Right", "1D": "Left", "1H": "Home", "1F": "End",
	"1~": "Home", "4~": "End", "3~": "Delete", "5~": "PageUp", "6~": "PageDown",
}

func (e event) name(sent []byte) string {
	text := string(sent)
	switch {
	case e.passive:
		return ""
	case len(text) == 1 && keyNames[text] != "":
		return keyNames[text]
	case text == "\x00":
		return "C-Space"
	case e.char != 0:
		return withModifiers(e.char, e.modifiers)
	case len(text) < 2 || text[0] != escape:
		return ""
	case len(text) == 2:
		return withModifiers(rune(text[1]), alt)
	}
	number, modifiers, _ := strings.Cut(text[2:len(text)-1], ";")
	name := keyNames[fmt.Sprint(max(field(number, 0), 1))+text[len(text)-1:]]
	if name == "" {
		return ""
	}
	return modifierPrefix(max(field(modifiers, 0)-1, 0)&^lockBits) + name
}

func withModifiers(char rune, modifiers int) string {
	if modifiers&shift != 0 && unicode.IsLetter(char) {
		char, modifiers = unicode.ToUpper(char), modifiers&^shift
	}
	if name := keyNames[string(char)]; name != "" {
		return modifierPrefix(modifiers) + name
	}
	return modifierPrefix(modifiers) + string(char)
}

func modifierPrefix(modifiers int) (prefix string) {
	for i, name := range []string{"S-", "M-", "C-"} {
		if modifiers&(1<<i) != 0 {
			prefix = name + prefix
		}
	}
	return prefix
}

// IsName reports whether a Press can have this name.
func IsName(name string) bool {
	for _, modifier := range []string{"C-", "M-", "S-"} {
		name = strings.TrimPrefix(name, modifier)
	}
	return Press{Sent: []byte(name)}.Text() != "" && name != " " || slices.Contains(slices.Collect(maps.Values(keyNames)), name)
}
