package shell

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

func TestOnlyAShellsPromptPassesBeyondARelay(t *testing.T) {
	raw := &unix.Termios{}
	atPrompt := func(modes *unix.Termios, shown string) bool {
		return AtRelayedPrompt(modes, []byte(strings.TrimRight(shown, " ")), utf8.RuneCountInString(shown))
	}
	for _, shown := range []string{"$ ", "# ", "/ # ", "bash-5.2# ", "ann@box:~/é$ ", "[root@4f2a /]# ", "box% ", "ann@mac ~ % ", "❯ "} {
		if !atPrompt(raw, shown) {
			t.Errorf("%q is not taken for a prompt", shown)
		}
	}
	for _, shown := range []string{"", "> ", ">>> ", "db=# ", "db-# ", "mysql> ", "Password: ", "45% ", "#### ", "$ rm -rf", "$ echo $", "$    "} {
		if atPrompt(raw, shown) {
			t.Errorf("%q is taken for a prompt", shown)
		}
	}
	if atPrompt(&unix.Termios{Lflag: unix.ICANON}, "$ ") {
		t.Error("a relay that has not connected is taken to be at a prompt")
	}
}

func TestAScriptHoldsNoEscapeOfSSH(t *testing.T) {
	script := NewJob(NewName(), POSIX, strings.Repeat("~.", 4*scriptLineLength)).Script(Ready{})
	if bytes.Contains(script, []byte("\n~")) {
		t.Error("a line starts with a tilde")
	}
}
