package service

import "testing"

func TestAHostsLinesKeepOnlyColoursAndLinks(t *testing.T) {
	const styled = "\x1b[1;38:5:9mred\x1b[m\t\x1b]8;;https://example.com/\x1b\\link\x1b]8;;\x1b\\ é"
	for line, want := range map[string]string{
		styled:                   styled,
		"x\x1b[65535b":           "x\ufffd[65535b",
		"a\r\nb\u009b2J":         "a\ufffd\ufffdb\ufffd2J",
		"\x1b]8;;\x1b[9b\x1b\\x": "\ufffd]8;;\ufffd[9b\ufffd\\x",
	} {
		if got := string(onlyStyled([]byte(line))); got != want {
			t.Errorf("%q became %q, not %q", line, got, want)
		}
	}
}
