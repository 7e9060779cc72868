package probe

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/panemux/panemux/sessions"
)

func describe(d sessions.Display) string {
	var colors sessions.Colors
	if d.Colors != nil {
		colors = *d.Colors
	}
	return fmt.Sprintf("%x on %x, %dx%d, sixel %t", colors.Foreground, colors.Background, d.CellWidth, d.CellHeight, d.Sixel)
}

func TestAnswersAreTakenOutAtEverySplit(t *testing.T) {
	const unknown = "000000 on 000000, 0x0, sixel false"
	for _, c := range []struct{ input, keys, display string }{
		{
			"a\x1b]10;rgb:1111/2222/3333\x1b\\b\x1b\x1b]11;rgb:fdfd/f6f6/e3e3\a\x1b[6;17;8t\x1b[?62;4;22cc",
			"ab\x1bc", "112233 on fdf6e3, 8x17, sixel true",
		},
		{"\x1b]11;rgba:f/0/80/ffff\x1b\\\x1b[?64;14c", "", "00ff7f on ff0080, 0x0, sixel false"},
		{"\x1b]11;rgb:\a\x1b[?1;4c", "", unknown},
		{"\x1b[6~\x1b[6;5~\x1b[A\x1b]x\x1b[?5u\x1b]11;rgb:\r\x1b", "\x1b[6~\x1b[6;5~\x1b[A\x1b]x\x1b[?5u\x1b]11;rgb:\r\x1b", unknown},
	} {
		for i := range len(c.input) + 1 {
			for j := i; j <= len(c.input); j++ {
				var p Probe
				keys := string(p.Read([]byte(c.input[:i]))) + string(p.Read([]byte(c.input[i:j]))) + string(p.Read([]byte(c.input[j:]))) + string(p.Flush())
				if display := describe(p.Display()); keys != c.keys || display != c.display {
					t.Fatalf("%q split at %d and %d gave %q and %s", c.input, i, j, keys, display)
				}
			}
		}
	}
}

func TestAChangeOfThemeCallsForAnotherRound(t *testing.T) {
	var p Probe
	if keys := p.Read([]byte("a\x1b[?997;2nb")); string(keys) != "ab" || !p.Stale() {
		t.Errorf("the keys are %q, and stale is %t", keys, p.Stale())
	}
	if p.Ask(); p.Stale() || !p.Expecting() {
		t.Errorf("after asking, stale is %t and expecting %t", p.Stale(), p.Expecting())
	}
}

func TestEscapeLagsOnlyWhileAnAnswerIsExpected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Probe
		wantPatience := func(when, input string, want time.Duration) {
			t.Helper()
			if p.Read([]byte(input)); p.Patience() != want {
				t.Errorf("%s, %q waits %v, want %v", when, input, p.Patience(), want)
			}
			p.Flush()
		}
		wantPatience("unasked", "\x1b", keyPatience)
		p.Ask()
		wantPatience("asked", "a", 0)
		wantPatience("asked", "\x1b", doubtPatience)
		wantPatience("answered", "\x1b[?62c\x1b", keyPatience)
		p.Ask()
		time.Sleep(AnswerTime)
		wantPatience("never answered", "\x1b]", keyPatience)
		wantPatience("answered late", "\x1b]11;rg", answerPatience)
	})
}
