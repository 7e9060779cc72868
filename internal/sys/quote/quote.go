// Package quote keeps text from being read as syntax by sh, bash, zsh or fish.
package quote

import (
	"regexp"
	"strings"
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
