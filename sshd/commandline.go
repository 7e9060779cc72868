package sshd

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/panemux/panemux/internal/verbs"
)

var (
	// leadingVerb finds the word that might be a verb, so that other lines are never parsed.
	leadingVerb = regexp.MustCompile(`^\s*(?:['"]?panemux['"]?[ \t]+)?['"]?([a-z-]+)['"]?(?:\s|$)`)
	// leadingProgram finds a first word that is plainly a program's name, not an assignment.
	leadingProgram = regexp.MustCompile(`^\s*([\w./+-]{1,128})(?:[\s;]|$)`)

	bareEscape   = regexp.MustCompile(`(?s)\\(.)`)
	quotedEscape = regexp.MustCompile("\\\\([$`\"\\\\])")
)

// verbArgs returns the verb and arguments that line spells, or nil if line is for the shell.
//
// A verb line is one simple command whose first word, after an optional "panemux", is a verb.
// Its quotes are removed and nothing is expanded: in "run ID -- echo $HOME *", the
// variable and the pattern are meant for the session's shell, and reach it as typed.
func verbArgs(line string) ([]string, error) {
	match := leadingVerb.FindStringSubmatch(line)
	if match == nil || !verbs.Known(match[1]) {
		return nil, nil
	}
	if len(line) > maxVerbLine {
		return nil, fmt.Errorf("the %s command is longer than %d bytes; send long text on standard input", match[1], maxVerbLine)
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, fmt.Errorf("cannot read the %s command (ssh joins its arguments, so quote them twice): %w", match[1], err)
	}
	var args []string
	for _, word := range simpleCommand(file) {
		arg, err := unquote(line, word.Parts, bareEscape)
		if err != nil {
			return nil, fmt.Errorf("cannot read the %s command: %w", match[1], err)
		}
		args = append(args, arg)
	}
	if len(args) > 0 && args[0] == "panemux" {
		args = args[1:]
	}
	if len(args) == 0 || !verbs.Known(args[0]) {
		return nil, nil
	}
	return args, nil
}

// namesProgram reports whether line starts with a verb that gives way to a program, and there is one of its name.
func namesProgram(line string) bool {
	match := leadingProgram.FindStringSubmatch(line)
	if match == nil || !verbs.GivesWay(match[1]) {
		return false
	}
	_, err := exec.LookPath(match[1])
	return err == nil
}

// simpleCommand returns the words of file, or nil if it uses any of the shell's operators.
func simpleCommand(file *syntax.File) []*syntax.Word {
	if len(file.Stmts) != 1 {
		return nil
	}
	statement := file.Stmts[0]
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || statement.Background || len(statement.Redirs) > 0 {
		return nil
	}
	return call.Args
}

// unquote joins the parts of a word. escape matches what a backslash protects in this context.
func unquote(line string, parts []syntax.WordPart, escape *regexp.Regexp) (string, error) {
	var word strings.Builder
	for _, part := range parts {
		var text string
		var err error
		switch part := part.(type) {
		case *syntax.Lit:
			text = escape.ReplaceAllString(part.Value, "$1")
		case *syntax.SglQuoted:
			text, err = expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{part}}) // decodes $'\n'
		case *syntax.DblQuoted:
			text, err = unquote(line, part.Parts, quotedEscape)
		default:
			text = line[part.Pos().Offset():part.End().Offset()]
		}
		if err != nil {
			return "", err
		}
		word.WriteString(text)
	}
	return word.String(), nil
}

// programName is all that the audit log gets of a command line, since the rest may hold secrets.
func programName(line string) string {
	if line == "" {
		return "login shell"
	}
	if match := leadingProgram.FindStringSubmatch(line); match != nil {
		return match[1]
	}
	return "shell command"
}
