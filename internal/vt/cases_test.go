package vt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestTerminalCases runs xterm.js's escape sequence cases, from the directory that XTERM_CASES names.
func TestTerminalCases(t *testing.T) {
	inputs, err := filepath.Glob(filepath.Join(os.Getenv("XTERM_CASES"), "*.in"))
	if err != nil || len(inputs) == 0 {
		t.Skip("xterm.js's escape sequence cases are not in $XTERM_CASES")
	}
	for _, input := range inputs {
		name := strings.TrimSuffix(input, ".in")
		t.Run(filepath.Base(name), func(t *testing.T) {
			var want strings.Builder
			for text := range strings.Lines(readFile(t, name+".text")) {
				want.WriteString(strings.TrimRight(text, " \n") + "\n")
			}
			term := fed(80, 25, strings.ReplaceAll(readFile(t, input), "\n", "\r\n")) // as a PTY does
			painted := fed(80, 25, string(NewPainter(80, 25).Paint(nil, term, unlimited)))
			for how, got := range map[string]*Terminal{"direct": term, "painted": painted, "restored": restored(t, term)} {
				if got, want := screenText(got), strings.TrimRight(want.String(), "\n"); got != want {
					t.Errorf("%s:\n%s\nwant:\n%s", how, got, want)
				}
			}
		})
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
