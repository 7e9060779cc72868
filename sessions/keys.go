package sessions

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/panemux/panemux/internal/vt"
)

// The modifiers, as xterm and kitty number them. A sequence holds one more than their sum.
const (
	shiftKey = 1 << iota
	altKey
	ctrlKey
)

var modifierPrefixes = map[string]int{"s-": shiftKey, "m-": altKey, "c-": ctrlKey}

// namedKeys are the keys whose names are not their characters.
var namedKeys = map[string]Key{
	"enter": {code: '\r'}, "tab": {code: '\t'}, "btab": {code: '\t', modifiers: shiftKey}, "space": {code: ' '},
	"escape": {code: '\x1b'}, "esc": {code: '\x1b'}, "backspace": {code: '\x7f'}, "bspace": {code: '\x7f'},

	"up": {final: 'A'}, "down": {final: 'B'}, "right": {final: 'C'}, "left": {final: 'D'}, "home": {final: 'H'}, "end": {final: 'F'},
	"f1": {final: 'P'}, "f2": {final: 'Q'}, "f3": {final: 'R'}, "f4": {final: 'S'},

	"insert": tildeKey(2), "delete": tildeKey(3), "pageup": tildeKey(5), "pgup": tildeKey(5), "pagedown": tildeKey(6), "pgdn": tildeKey(6),
	"f5": tildeKey(15), "f6": tildeKey(17), "f7": tildeKey(18), "f8": tildeKey(19),
	"f9": tildeKey(20), "f10": tildeKey(21), "f11": tildeKey(23), "f12": tildeKey(24),
}

func tildeKey(number rune) Key { return Key{code: number, final: '~'} }

// A Key is a key on a keyboard, with any modifiers.
type Key struct {
	code      rune // its character, or the number in its sequence
	final     byte // of its sequence; 0 for a character
	modifiers int
}

// ParseKey reads a key's name, as tmux spells it: a character, Enter, Up or F5, after any of C-, M- and S-.
func ParseKey(name string) (Key, error) {
	rest, modifiers := name, 0
	for len(rest) > len("c-") {
		modifier := modifierPrefixes[strings.ToLower(rest[:len("c-")])]
		if modifier&^modifiers == 0 {
			break
		}
		rest, modifiers = rest[len("c-"):], modifiers|modifier
	}
	key, named := namedKeys[strings.ToLower(rest)]
	if !named {
		char, size := utf8.DecodeRuneInString(rest)
		if size != len(rest) || char == utf8.RuneError {
			return Key{}, fmt.Errorf("no key is called %.40q; try a character, C-c, M-x, Enter, S-Tab, Escape, Up, PageDown or F5", name)
		}
		if key.code = char; modifiers&ctrlKey != 0 {
			key.code = unicode.ToLower(char)
		}
	}
	key.modifiers |= modifiers
	return key, nil
}

// String returns what the key sends to a program that has set no modes.
func (k Key) String() string { return k.encode(false, vt.LegacyKeys) }

// Press sends a key as the program's modes call for.
func (s *Session) Press(ctx context.Context, key Key) error {
	s.mu.Lock()
	sends := key.encode(s.screen.Modes().AppCursor, s.screen.KeyProtocol())
	s.mu.Unlock()
	return s.Send(ctx, []byte(sends))
}

// encode uses the protocol only for a key that needs it, so that C-c interrupts whatever a program has asked for.
func (k Key) encode(appCursor bool, protocol vt.KeyProtocol) string {
	if k.final != 0 {
		return k.sequence(appCursor)
	}
	switch legacy, whole := k.legacy(); {
	case whole || protocol == vt.LegacyKeys:
		return legacy
	case protocol == vt.KittyKeys:
		return fmt.Sprintf("\x1b[%d;%du", k.code, k.modifiers+1)
	default:
		return fmt.Sprintf("\x1b[27;%d;%d~", k.modifiers+1, k.code)
	}
}

func (k Key) sequence(appCursor bool) string {
	switch {
	case k.modifiers != 0:
		return fmt.Sprintf("\x1b[%d;%d%c", max(k.code, 1), k.modifiers+1, k.final)
	case k.final == '~':
		return fmt.Sprintf("\x1b[%d~", k.code)
	case appCursor || k.final >= namedKeys["f1"].final:
		return "\x1bO" + string(k.final)
	default:
		return "\x1b[" + string(k.final)
	}
}

// legacy returns what a character's key sends on any terminal, and whether that tells all its modifiers.
func (k Key) legacy() (sends string, whole bool) {
	char, lost := k.code, k.modifiers&^altKey
	switch {
	case k == namedKeys["btab"]:
		return "\x1b[Z", true
	case lost&ctrlKey != 0 && (char == ' ' || '@' <= char && char <= 'z'):
		char, lost = char&0x1f, lost&^ctrlKey
	case lost == shiftKey && unicode.IsLetter(char):
		char, lost = unicode.ToUpper(char), 0
	}
	if k.modifiers&altKey != 0 {
		sends = "\x1b"
	}
	return sends + string(char), lost == 0
}
