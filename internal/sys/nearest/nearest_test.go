package nearest

import (
	"strings"
	"testing"
)

func TestWord(t *testing.T) {
	candidates := []string{"list", "attach", "share", "shares", "history-lines"}
	for word, want := range map[string]string{
		"lsit": "list", "LIST": "list", "atach": "attach", "att": "attach", "shar": "share", "sharess": "shares", "history_line": "history-lines",
		"": "", "x": "", "make": "", strings.Repeat("list", 1<<20): "",
	} {
		if best, slip := Word(word, candidates); slip != (want != "") || slip && best != want {
			t.Errorf("%.20q gave %q, %v; want %q", word, best, slip, want)
		}
	}
}
