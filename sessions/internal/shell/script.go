package shell

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/sys/quote"
)

const (
	// clearLine leaves vi's command mode, or else types an i and erases it. Its Ctrl-U is for text
	// that nobody was seen to type, such as a terminal's answer that no program read.
	clearLine = "i\x7f\x15"

	// readScript copies the script from the terminal, up to an empty line.
	readScript = `while IFS= read -r l && [ "$l" ]; do printf %b "$l"; done`

	// scriptLineLength keeps within what every kernel takes as one line of terminal input.
	scriptLineLength = 900

	// promptHook prints the end marker, once, as part of a POSIX shell's prompt.
	promptHook = "${_panemux_end+${_panemux_seen-" + commandEnd + "$?\a$_panemux_end$?\a${_panemux_seen=}}}"
)

var pagerVariable = regexp.MustCompile(`\w*PAGER\b`)

// Opening returns the keys that make the shell ask for the job's script.
// The leading space keeps the line out of most histories.
func (j Job) Opening() []byte {
	if j.syntax == Fish {
		// Fish's own read would start its line editor.
		reader := j.printMarker(readyMarker, `"$0"`) + "; " + readScript
		return []byte(clearLine + " /bin/sh -c " + quote.Word(reader) + " $status | read -gz _panemux; eval $_panemux\n")
	}
	ready := j.printMarker(readyMarker, `"$?,$-,${BASH_VERSION:+bash}${ZSH_VERSION:+zsh}"`)
	return []byte(clearLine + ` _panemux=$(` + ready + "; " + readScript + `); set +x; eval "$_panemux"` + "\n")
}

// Script returns the input that answers ready and runs the command.
func (j Job) Script(ready Ready) []byte {
	switch {
	case j.syntax == Fish:
		return encode("begin", j.fishScript(ready), "end")
	case ready.dialect == "bash":
		return encode("{", j.bashScript(ready), "}")
	case ready.dialect == "zsh":
		return encode("{", j.zshScript(ready), "}")
	default:
		return encode("{", j.shScript(ready), "}")
	}
}

// Ctrl-C, and errors such as ${unset?}, make a shell drop the rest of the script.
// Each of the scripts below has its own way to print the end marker even then.

func (j Job) fishScript(ready Ready) []string {
	script := []string{
		"set -e _panemux",
		"function _panemux_end --on-event fish_postexec",
		j.printEnd("$status"),
		"functions -e _panemux_end",
		"end",
		j.announce(ready),
	}
	for _, name := range j.pagerVariables() {
		script = append(script, "set -lx "+name+" cat")
	}
	// The start marker tells that the input is open, and so cannot be written there.
	command := []string{strings.TrimSuffix(j.printMarker(startMarker, "''"), toTerminal)}
	if ready.status != 0 && strings.Contains(j.command, "$status") {
		command = append(command, fmt.Sprintf("/bin/sh -c 'exit %d'", ready.status))
	}
	command = append(command, "eval "+quote.Word(j.command))
	if j.Input != "" {
		return slices.Concat(script, []string{"begin"}, command, []string{"end <" + quote.Word(j.Input)})
	}
	return append(script, command...)
}

func (j Job) zshScript(ready Ready) []string {
	const regularEval = `${${options[posix_builtins]:#off}:+command} eval` // Only then does `command` find builtins.
	return []string{
		"unset _panemux _panemux_status",
		"print -rs -- " + quote.Word(j.command),
		j.announce(ready),
		"{ " + j.evaluate(regularEval, ready) + "; } always { " + quietly(keepStatus, j.printEnd("$_panemux_status")) + "; }",
		quietly(passOnStatus),
	}
}

func (j Job) bashScript(ready Ready) []string {
	const hook = `$'eval "${_panemux_end-}"\n'`
	end := quietly(
		keepStatus,
		j.printEnd("$_panemux_status"),
		"PROMPT_COMMAND=${PROMPT_COMMAND+${PROMPT_COMMAND/"+hook+"}}",
		"unset _panemux_end",
		passOnStatus,
	)
	return []string{
		"unset _panemux _panemux_status",
		`case $(history 1) in *' _panemux=$('*) history -d -1 2>/dev/null || : ;; esac`, // the opening
		"history -s -- " + quote.Word(j.command),
		"_panemux_end=" + quote.Word(end),
		"(unset PROMPT_COMMAND) 2>/dev/null && PROMPT_COMMAND=" + hook + "${PROMPT_COMMAND-}", // unless it is read-only
		j.announce(ready),
		j.evaluate("command eval", ready),
		quietly(`eval "$_panemux_end"`),
	}
}

func (j Job) shScript(ready Ready) []string {
	unhook := "PS1=${PS1+${PS1#" + quote.Word(promptHook) + "}}; unset _panemux_end _panemux_seen"
	return []string{
		"unset _panemux _panemux_status",
		unhook,
		"_panemux_end=" + quote.Word(j.markerPrefix(endMarker)),
		"PS1=" + quote.Word(promptHook) + "$PS1",
		j.announce(ready),
		j.evaluate("command eval", ready), // which survives a syntax error
		quietly(keepStatus, j.printEnd("$_panemux_status"), unhook, passOnStatus),
	}
}

const (
	keepStatus = `_panemux_status=${_panemux_status-$?}`
	// passOnStatus leaves the command's status in $?, except where set -e would take that for a new failure.
	passOnStatus = `eval "unset _panemux_status; case $_panemux_status$- in 0* | *e*) ;; *) (exit $_panemux_status) ;; esac"`
)

// announce lifts the curtain, and shows and marks the command as if it had been typed.
func (j Job) announce(ready Ready) string {
	shown := printable(j.command) + "\n" + string(ready.modes)
	return j.printMarker(showMarker, "''") + "; " + j.printDirectory() + "; printf %s " + quote.Word(shown+commandStart(j.command)) + toTerminal
}

// evaluate marks the start of the output, and runs the command with the $? and the tracing that it would have had at the prompt.
func (j Job) evaluate(eval string, ready Ready) string {
	text := j.command
	if ready.status != 0 && strings.Contains(j.command, "$?") {
		text = fmt.Sprintf("(exit %d) && :; %s", ready.status, text)
	}
	if strings.Contains(ready.flags, "x") {
		text = "set -x; " + text
	}
	quieted := j.pagerVariables()
	if ready.dialect == "zsh" && len(quieted) > 0 { // It does not export what is assigned before a builtin.
		text = "export " + strings.Join(quieted, " ") + "; " + text
	}
	// Under set -e, `false && true` is harmless but an eval that returns its status is fatal.
	if isComplete(j.command) {
		text += "\n" + quietly(keepStatus)
	}
	var assignments []string // These last as long as eval, which must be called as a regular builtin.
	for _, name := range quieted {
		assignments = append(assignments, name+"=cat")
	}
	run := j.printMarker(startMarker, "''") + "; " + strings.Join(append(assignments, eval, quote.Word(text)), " ")
	switch {
	case j.carried != "":
		return j.carried + " && { command rm -f " + j.Input + "; " + run + " <&9 9<&-; } 9<" + j.Input
	case j.Input != "": // The start marker then tells that the pipe is open.
		return "{ " + run + " <&9 9<&-; } 9<" + quote.Word(j.Input)
	}
	return run
}

// pagerVariables are those to set to cat while the command runs. One that it names is its own to read or set.
func (j Job) pagerVariables() []string {
	named := pagerVariable.FindAllString(j.command, -1)
	return slices.DeleteFunc(launch.PagerVariables(), func(name string) bool { return slices.Contains(named, name) })
}

// isComplete reports whether a line added after command would stand on its own.
func isComplete(command string) bool {
	_, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	return err == nil && !strings.HasSuffix(command, `\`)
}

// quietly joins commands into one that set -x does not show.
func quietly(commands ...string) string {
	return "{ " + strings.Join(commands, "; ") + "; } 2>/dev/null"
}

// printable keeps a command's control characters from acting on the viewers' terminals.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// encode writes a script as readScript takes it: in short lines, free of all that a terminal
// or ssh (the tilde) would act on. As one block, a script that is cut short is a syntax error and runs nothing.
func encode(opening string, script []string, closing string) []byte {
	var encoded []byte
	lineStart := 0
	for _, b := range []byte(opening + "\n" + strings.Join(script, "\n") + "\n" + closing) {
		if len(encoded)-lineStart >= scriptLineLength {
			encoded = append(encoded, '\n')
			lineStart = len(encoded)
		}
		if b >= ' ' && b < '~' && b != '\\' {
			encoded = append(encoded, b)
		} else {
			encoded = fmt.Appendf(encoded, `\0%03o`, b)
		}
	}
	return append(encoded, "\n\n"...)
}
