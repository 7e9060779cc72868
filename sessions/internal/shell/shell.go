// Package shell makes a live interactive shell run a command line and report its status,
// with nothing installed in it and nothing shared with it but the terminal.
//
// The command itself is never typed, since a line editor would complete its tabs, expand its
// exclamation marks, cut it short, or wait for the rest of an open quote. Instead:
//
//  1. A short fixed line is typed. It prints a ready marker and reads a script from the terminal.
//  2. The script is sent. It prints a show marker, the command as if typed, and a start marker.
//  3. It evaluates the command and prints an end marker with the status.
//
// Markers are escape sequences that terminals ignore. A [Curtain] drops the output up to the show
// marker, so viewers see only the command at the prompt. An [Output] picks out what the command wrote.
package shell

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Syntax is the language that a shell reads.
type Syntax int

// The languages that a [Job] can be written in.
const (
	POSIX Syntax = iota + 1
	Fish
)

var (
	syntaxes = map[string]Syntax{"sh": POSIX, "ash": POSIX, "dash": POSIX, "bash": POSIX, "zsh": POSIX, "fish": Fish}

	optionsWithValue = map[Syntax][]string{
		POSIX: {"-o", "+o", "-O", "+O", "--rcfile", "--init-file"},
		Fish:  {"-C", "--init-command", "-f", "--features"},
	}
)

// Interactive reports whether argv starts a known shell that prompts, and not a script or a -c command.
func Interactive(argv []string) (Syntax, bool) {
	if len(argv) > 0 && filepath.Base(argv[0]) == "busybox" {
		argv = argv[1:]
	}
	if len(argv) == 0 {
		return 0, false
	}
	syntax, known := syntaxes[strings.TrimPrefix(filepath.Base(argv[0]), "-")]
	for i := 1; known && i < len(argv); i++ {
		switch arg := argv[i]; {
		case slices.Contains(optionsWithValue[syntax], arg):
			i++
		case strings.HasPrefix(arg, "--"):
			known = !strings.HasPrefix(arg, "--command")
		default:
			known = strings.IndexAny(arg, "-+") == 0 && !strings.Contains(arg, "c")
		}
	}
	return syntax, known
}

// A Name tells a job's markers from another job's, and from those in a replayed log.
type Name string

// NewName returns a name of letters and digits.
func NewName() Name { return Name(rand.Text()[:8]) }

// A Job is one command line on its way through a shell.
type Job struct {
	Name
	Input string // the path of its standard input, or "" for the terminal

	syntax  Syntax
	command string
	carried string // a command that writes the file Input, if the script carries that
}

// NewJob prepares command for a shell that reads syntax.
func NewJob(name Name, syntax Syntax, command string) Job {
	// As a terminal does with a pasted script from Windows.
	command = strings.TrimRight(strings.ReplaceAll(command, "\r\n", "\n"), "\n")
	return Job{Name: name, syntax: syntax, command: command}
}

// Carry puts the whole of the job's input in its script, for a POSIX shell that no Pipe can reach.
func (j *Job) Carry(input []byte) {
	var escaped []byte
	for _, b := range input {
		if b >= ' ' && b <= '~' && b != '\\' {
			escaped = append(escaped, b)
		} else {
			escaped = fmt.Appendf(escaped, `\0%03o`, b)
		}
	}
	j.Input = "/tmp/" + inputPrefix + rand.Text()
	// Not quote.Word, which makes each backslash five bytes for the sake of fish.
	j.carried = "(umask 077; set -C; printf %b '" + strings.ReplaceAll(string(escaped), "'", `\0047`) + "' >" + j.Input + ")"
}

// Size is about how much the shell has to read.
func (j Job) Size() int { return len(j.command) + len(j.carried) }
