package shell

import (
	"bytes"
	"strings"
)

// A marker is ESC ] 7770 ; NAME ; KIND ; VALUE BEL.
const (
	readyMarker = "r" // its value is STATUS,FLAGS,DIALECT
	showMarker  = "v"
	startMarker = "s"
	endMarker   = "e" // its value is the status

	maxMarkerValue = 64
)

// markerPrefix is a marker up to its value.
func (n Name) markerPrefix(kind string) string {
	return "\x1b]7770;" + string(n) + ";" + kind + ";"
}

// StartMarker is what the output holds once the shell has begun the job's command.
func (n Name) StartMarker() string { return n.markerPrefix(startMarker) }

// toTerminal sends output to standard input, which is still the terminal after `exec >log`, and needs no access to /dev/tty.
const toTerminal = " >&0"

// printMarker is a command that prints a marker with the value of a shell word.
func (n Name) printMarker(kind, word string) string {
	return printSequence(n.markerPrefix(kind), word)
}

// printSequence is a command that prints prefix, the value of a shell word, and BEL.
func printSequence(prefix, word string) string {
	return `printf '` + strings.ReplaceAll(prefix, "\x1b", `\033`) + `%s\007' ` + word + toTerminal
}

// A seeker looks for one marker in a stream, however the stream is cut up.
type seeker struct {
	prefix []byte
	held   []byte // the end of the stream so far, if the marker may begin there
}

func (n Name) seek(kind string) seeker { return seeker{prefix: []byte(n.markerPrefix(kind))} }

// next returns the bytes that are now known to precede the marker and, once it is found, its value and what follows.
func (s *seeker) next(p []byte) (before []byte, value string, after []byte, found bool) {
	if len(s.held) > 0 {
		p, s.held = append(s.held, p...), nil
	}
	for from := 0; ; {
		i := bytes.Index(p[from:], s.prefix)
		if i < 0 {
			break
		}
		at := from + i
		from = at + len(s.prefix)
		end := bytes.IndexFunc(p[from:], func(r rune) bool { return r <= ' ' || r == '$' })
		switch {
		case end < 0 && len(p)-from <= maxMarkerValue:
			s.held = bytes.Clone(p[at:])
			return p[:at], "", nil, false
		case end >= 0 && p[from+end] == '\a':
			return p[:at], string(p[from : from+end]), p[from+end+1:], true
		}
		// Otherwise the command is listing the variable that holds the prefix.
	}
	if at := bytes.LastIndexByte(p, s.prefix[0]); at >= 0 && bytes.HasPrefix(s.prefix, p[at:]) {
		p, s.held = p[:at], bytes.Clone(p[at:])
	}
	return p, "", nil, false
}
