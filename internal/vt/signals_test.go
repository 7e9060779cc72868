package vt

import (
	"fmt"
	"strings"
	"testing"
)

func TestSignals(t *testing.T) {
	const same = "unchanged"
	clip := func(selection string, n int) string {
		return "\x1b]52;" + selection + ";" + strings.Repeat("A", n) + "\a"
	}
	var notifications strings.Builder
	for i := range maxSignals {
		fmt.Fprintf(&notifications, "\x1b]9;job %d\a", i)
	}
	for output, want := range map[string]string{
		"\a\x1b]52;c;aGk=\x1b\\\x1b]52;p;aGk=\a\x1b]7;file://h/a\a\x1b]22;text\a": same,
		"\x1b]9;a\a\x1b]9;b\a\x1b]777;notify;a;b\a\x1b]99;;done\x1b\\":            same,
		clip("c", maxClipboardLength-100):                                         same,

		"text\x1b]2;title\a\x1b]8;;http://a\a\x1b]133;A\a\x1b]1337;File=:AA\a": "",
		"\x1b]52;c;?\a\x1b]99;p=?;\a":                                          "",
		"\x1b]52;c;" + strings.Repeat("A", 2*maxStringLength) + "?\a":          "",
		clip("c", maxClipboardLength):                                          "",

		clip("c", 4) + clip("c", 8):                   clip("c", 8),
		clip("c", 4) + strings.Repeat("\a", 99):       clip("c", 4) + "\a",
		"\x1b]9;4;1;10\a\x1b]9;4;1;20\a":              "\x1b]9;4;1;20\a",
		"\x1b]9;a\u009b6n\a":                          "\x1b]9;a6n\a",
		"\a" + notifications.String():                 notifications.String(),
		clip("c", 900<<10) + clip("p", 900<<10) + "x": clip("p", 900<<10),
	} {
		if want == same {
			want = output
		}
		term := fed(10, 3, "\x1b]9;heard\a")
		heard := term.Position().Signals()
		term.Write([]byte(output[:len(output)/2]))
		term.Write([]byte(output[len(output)/2:]))
		got, heard := term.AppendSignals(nil, heard)
		if again, _ := term.AppendSignals(nil, heard); string(got) != want || len(again) > 0 {
			t.Errorf("%.60q gave %.60q and then %.60q, want %.60q", output, got, again, want)
		}
	}
}
