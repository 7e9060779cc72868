package shell

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/sys/unix"
)

var (
	// relays join their terminal to another, on which the system shows us nothing. They pass markers on untouched.
	relays = []string{"ssh", "dbclient", "docker", "podman", "nerdctl", "kubectl", "sudo"}

	// usualPrompt matches the end of a POSIX shell's usual prompts. It leaves out what only looks like
	// them: a percentage, a bar of hashes, and psql's "db=#" with its forms for an unfinished statement.
	usualPrompt = regexp.MustCompile(`(?:\$|❯|(?:^|[^#=*!?^('"-])#|(?:^|[^\d])%)$`)
)

// Relays reports whether p is a program such as ssh or docker exec.
func (p Process) Relays() bool {
	return len(p.Argv) > 0 && slices.Contains(relays, filepath.Base(p.Argv[0]))
}

// AtRelayedPrompt judges from the screen whether a shell waits beyond a relay whose terminal has these modes.
// The last line on screen, less its trailing blanks, is line; the cursor is in column, counted from 0.
func AtRelayedPrompt(modes *unix.Termios, line []byte, column int) bool {
	connected := modes.Lflag&(unix.ICANON|unix.ISIG) == 0 // until then the relay may be asking for a password
	return connected && usualPrompt.Match(line) && column == displaywidth.Bytes(line)+len(" ")
}
