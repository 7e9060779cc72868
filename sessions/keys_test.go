package sessions

import (
	"cmp"
	"testing"

	"github.com/panemux/panemux/internal/vt"
)

func TestParseKey(t *testing.T) {
	// Where a column is empty, the key sends what it does with no modes set.
	for name, want := range map[string]struct{ plain, application, xterm, kitty string }{
		"é": {plain: "é"}, "-": {plain: "-"}, "S-a": {plain: "A"}, "M-X": {plain: "\x1bX"}, "M--": {plain: "\x1b-"},
		"C-c": {plain: "\x03"}, "C-C": {plain: "\x03"}, `c-\`: {plain: "\x1c"}, "C-Space": {plain: "\x00"},
		"M-Enter": {plain: "\x1b\r"}, "C-M-x": {plain: "\x1b\x18"}, "M-C-x": {plain: "\x1b\x18"},
		"S-Tab": {plain: "\x1b[Z"}, "BTab": {plain: "\x1b[Z"},
		"F1": {plain: "\x1bOP"}, "S-F1": {plain: "\x1b[1;2P"}, "F5": {plain: "\x1b[15~"}, "C-S-PgUp": {plain: "\x1b[5;6~"},
		"Up": {plain: "\x1b[A", application: "\x1bOA"}, "C-Left": {plain: "\x1b[1;5D"}, "M-Up": {plain: "\x1b[1;3A"},

		"S-Enter": {plain: "\r", xterm: "\x1b[27;2;13~", kitty: "\x1b[13;2u"},
		"C-Tab":   {plain: "\t", xterm: "\x1b[27;5;9~", kitty: "\x1b[9;5u"},
		"C-S-p":   {plain: "\x10", xterm: "\x1b[27;6;112~", kitty: "\x1b[112;6u"},
	} {
		key := must(ParseKey(name))(t)
		got := [...]string{key.String(), key.encode(true, vt.LegacyKeys), key.encode(false, vt.XtermKeys), key.encode(false, vt.KittyKeys)}
		for i, sends := range []string{want.plain, want.application, want.xterm, want.kitty} {
			if got[i] != cmp.Or(sends, want.plain) {
				t.Errorf("%s sends %q, want %q", name, got, want)
			}
		}
	}
	for _, name := range []string{"", "C-", "M-M-x", "ab", "S-Entre", "X-a", "\xff"} {
		if key, err := ParseKey(name); err == nil {
			t.Errorf("%q was taken for %q", name, key)
		}
	}
}

func TestPressFollowsTheKeyboardProtocol(t *testing.T) {
	for mode, want := range map[string]string{"": `\^M`, `\033[>4;2m`: `\^\[\[27;2;13~`, `\033[>4;2m\033[>1u`: `\^\[\[13;2u`} {
		s := startScript(t, openStore(t, t.TempDir()), `stty raw; printf '`+mode+`set '; cat -v`)
		check(t, s.Send(patient(t), []byte("\n")))
		awaitText(t, s, "set")
		check(t, s.Press(patient(t), must(ParseKey("S-Enter"))(t)))
		awaitText(t, s, "set "+want)
	}
}
