package hotkey

import "testing"

func mustScanAtEverySplit(t *testing.T, prefix Key, input, want string) {
	t.Helper()
	for i := range len(input) + 1 {
		if got := scan(prefix, input[:i], input[i:]); got != want {
			t.Errorf("%q split at %d gave %q, want %q", input, i, got, want)
		}
	}
}

func TestKeysOnOtherLayouts(t *testing.T) {
	for _, c := range []struct{ input, want string }{
		{"\x1b[1080::98;5u\x1b[1074::100u", "<d>"},    // Russian, under kitty's protocol
		{"\x1b[946::98;5u\x1b[968::99;1;968u", "<c>"}, // Greek, with the key's text
		{"\x1b[1080;5u\x1b[1074u", "<d>"},             // with no base layout
		{"\x1b[27;5;1080~в", "<d>"},
		{"\x02с", "<c>"},
		{"\x02\x1b[55:63;2u", "<?>"},               // Shift+7
		{"\x02\x1b[223:63:45;2u", "<?>"},           // German: Shift+ß
		{"\x1b[98::110;5u\x1b[100::104u", "<d>"},   // Dvorak
		{"\x1b[120::98;5ud", "\x1b[120::98;5ud"},   // Dvorak's X, where B would be
		{"вс\x1b[1074::100u", "вс\x1b[1074::100u"}, // with no prefix
	} {
		mustScanAtEverySplit(t, 'b', c.input, c.want)
	}
}

func TestReportsDoNotCountAsTheKeyAfterThePrefix(t *testing.T) {
	for _, report := range []string{"\x1b[<35;10;4M", "\x1b[<0;1;1m", "\x1b[67;10;4M", "\x1b[MCdd", "\x1b[?997;2n", "\x1b[1;1:3A"} {
		mustScanAtEverySplit(t, '\\', "\x1c"+report+"d", report+"<d>")
	}
}

func TestAKeyIsOneEvent(t *testing.T) {
	for _, key := range []string{"é", "漢", "\x1bOA", "\x1bx", "\x1b[1;5A", "\x1b[15~", "\xff"} {
		if e := decode([]byte(key + "d")); e.size != len(key) {
			t.Errorf("%q has size %d", key, e.size)
		}
	}
}
