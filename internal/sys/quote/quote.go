// Package quote keeps text from being read as syntax by sh, bash, zsh or fish, or by a terminal.
package quote

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	plain = regexp.MustCompile(`^[\pL\pN_@%+:,./-][\pL\pN_@%+=:,./-]*$`) // zsh expands a leading =
	// Fish reads a backslash inside single quotes too, so that goes outside like a quote.
	escaper = strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`)
)

// Word returns text as one word.
func Word(text string) string { return "'" + escaper.Replace(text) + "'" }

// Line returns args as a command line that a person might have typed.
func Line(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = arg; !plain.MatchString(arg) {
			words[i] = Word(arg)
		}
	}
	return strings.Join(words, " ")
}

// Printable keeps users' text from acting on the terminal that shows it.
func Printable(text string) string {
	return strings.Map(func(c rune) rune {
		switch {
		case unicode.IsSpace(c):
			return ' '
		case unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c):
			return unicode.ReplacementChar
		}
		return c
	}, text)
}
