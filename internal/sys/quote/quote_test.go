package quote

import (
	"os/exec"
	"strings"
	"testing"
)

func TestEveryShellReadsTheWordsBack(t *testing.T) {
	words := []string{"plain", "", "two words", "it's", `back\slash`, `\'`, `\\`, "$HOME", "`id`", "a\nb", "*", "~", "=ls", "!!", "{a,b}", "é#"}
	for _, shell := range []string{"sh", "bash", "zsh", "fish"} {
		got, err := exec.Command(shell, "-c", Line(append([]string{"printf", "<%s>"}, words...)...)).Output()
		if want := "<" + strings.Join(words, "><") + ">"; err != nil || string(got) != want {
			t.Errorf("%s printed %q, want %q (%v)", shell, got, want, err)
		}
	}
}
