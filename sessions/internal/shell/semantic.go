package shell

import (
	"net/url"
	"strings"
)

// A job prints the marks of shell integration itself: OSC 7 for its directory, and OSC 133 around its output.
// The shell may have none, and any that it has would name the opening and not the command.
const (
	commandEnd = "\x1b]133;D;" // and the status, and BEL

	// maxMarkedCommand is how much of a command, percent-encoded, its mark holds.
	maxMarkedCommand = 7800

	// posixDirectory needs other programs only for a name that has to be encoded.
	posixDirectory = `case $PWD in *[!A-Za-z0-9/._-]*) set -- "$(unset IFS; printf %%%s $(printf %s "${PWD#/}" | od -An -v -tx1))" ;; *) set -- "${PWD#/}" ;; esac`
)

func commandStart(command string) string {
	var encoded strings.Builder
	for _, r := range command {
		next := strings.ReplaceAll(url.QueryEscape(string(r)), "+", "%20")
		if encoded.Len()+len(next) > maxMarkedCommand {
			break
		}
		encoded.WriteString(next)
	}
	return "\x1b]133;C;cmdline_url=" + encoded.String() + "\a"
}

// printEnd is a command that ends the output, with the status that a shell word holds.
func (j Job) printEnd(word string) string {
	return `printf '` + strings.ReplaceAll(commandEnd+`%s\007`+j.markerPrefix(endMarker), "\x1b", `\033`) + `%s\007' ` + word + " " + word + toTerminal
}

func (j Job) printDirectory() string {
	const prefix = "\x1b]7;file://"
	if j.syntax == Fish {
		return printSequence(prefix, `"$hostname"(string escape --style=url -- $PWD)`)
	}
	return "(" + posixDirectory + "; " + printSequence(prefix, `"${HOSTNAME:-${HOST:-$(uname -n)}}/$1"`) + ") 2>/dev/null || :"
}
