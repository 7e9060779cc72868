package sessions

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"
)

// plainKeys are the keys that send the same whatever modes the program has set.
var plainKeys = map[string]string{
	"enter": "\r", "tab": "\t", "btab": "\x1b[Z", "space": " ", "escape": "\x1b", "esc": "\x1b",
	"backspace": "\x7f", "bspace": "\x7f", "insert": "\x1b[2~", "delete": "\x1b[3~",
	"pageup": "\x1b[5~", "pgup": "\x1b[5~", "pagedown": "\x1b[6~", "pgdn": "\x1b[6~",
	"f1": "\x1bOP", "f2": "\x1bOQ", "f3": "\x1bOR", "f4": "\x1bOS", "f5": "\x1b[15~", "f6": "\x1b[17~",
	"f7": "\x1b[18~", "f8": "\x1b[19~", "f9": "\x1b[20~", "f10": "\x1b[21~", "f11": "\x1b[23~", "f12": "\x1b[24~",
}

// cursorKeys are the final bytes of the keys that application cursor mode changes.
var cursorKeys = map[string]string{"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}

// A Key is a key on a keyboard, with any modifiers.
type Key struct {
	normal, application string // what it sends in each cursor mode
}

// ParseKey reads a key's name, as tmux spells it: a character, Enter, Up, F5, C-c or M-x.
func ParseKey(name string) (Key, error) {
	lower := strings.ToLower(name)
	control, isControl := strings.CutPrefix(lower, "c-")
	switch {
	case utf8.RuneCountInString(name) == 1:
		return plainKey(name), nil
	case plainKeys[lower] != "":
		return plainKey(plainKeys[lower]), nil
	case cursorKeys[lower] != "":
		return Key{normal: "\x1b[" + cursorKeys[lower], application: "\x1bO" + cursorKeys[lower]}, nil
	case isControl && control == "space":
		return plainKey("\x00"), nil
	case isControl && len(control) == 1 && control[0] >= '@' && control[0] <= 'z':
		return plainKey(string(control[0] & 0x1f)), nil
	case isControl && cursorKeys[control] != "":
		return plainKey("\x1b[1;5" + cursorKeys[control]), nil
	case strings.HasPrefix(lower, "m-") && !strings.HasPrefix(lower, "m-m-"):
		if key, err := ParseKey(name[2:]); err == nil {
			return plainKey("\x1b" + key.normal), nil
		}
	}
	return Key{}, fmt.Errorf("no key is called %.40q; try a character, C-c, M-x, Enter, Tab, Escape, Up, PageDown or F5", name)
}

func plainKey(sends string) Key { return Key{normal: sends, application: sends} }

// String returns what the key sends to a program that has set no modes.
func (k Key) String() string { return k.normal }

// Press sends a key as the program's modes call for.
func (s *Session) Press(ctx context.Context, key Key) error {
	if s.modes().AppCursor {
		return s.Send(ctx, []byte(key.application))
	}
	return s.Send(ctx, []byte(key.normal))
}
