package shell

import (
	"bytes"
	"regexp"

	"golang.org/x/sys/unix"
)

// continuation matches the default prompts for the rest of an unfinished command.
var continuation = regexp.MustCompile(
	`^(?:(?:d?quote|bquote|heredocd?|for|foreach|while|until|select|if|then|elif|else|case|pipe|cmdand|cmdor|cmdsubst|cursh|subsh|function|array|math|cond) ?)*>(?: |$)`)

// A Process is what the system tells of the one that has the terminal.
type Process struct {
	Argv []string

	waitsForInput bool // it sleeps, and not for a child or a timer
	readsPlainly  bool // it has no line editor, and reads commands with the terminal in line mode
}

// Asleep reports whether p waits, and not for a child or a timer.
func (p Process) Asleep() bool { return p.waitsForInput }

// AtPrompt reports whether p, an interactive shell, waits for a command on a terminal with these modes.
// A shell also has the terminal while it runs a builtin, such as read, wait or a loop.
func (p Process) AtPrompt(modes *unix.Termios) bool {
	if !p.waitsForInput {
		return false
	}
	if lineMode := modes.Lflag&unix.ICANON != 0; lineMode || p.readsPlainly {
		return lineMode && p.readsPlainly
	}
	// `read -n` leaves line mode too, but only a line editor changes how Enter (bash, fish, zsh) or Ctrl-C (ash) arrives.
	return modes.Iflag&(unix.ICRNL|unix.INLCR) != unix.ICRNL || modes.Lflag&unix.ISIG == 0
}

// AsksQuestion reports whether line, the last on screen, is the default prompt of fish's read.
// That builtin uses the line editor, and so looks like the shell's own prompt in every other way.
func AsksQuestion(syntax Syntax, line []byte) bool {
	return syntax == Fish && bytes.HasPrefix(line, []byte("read>"))
}

// MayBeContinuing reports whether a shell whose last line on screen is line may hold the first lines
// of a command. Fish gives no sign of that.
func MayBeContinuing(syntax Syntax, line []byte) bool {
	return syntax == Fish || continuation.Match(line)
}
