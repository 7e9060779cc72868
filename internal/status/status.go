// Package status tells what a session is doing from one look at it. It keeps no state and does no I/O, except to read rules.
//
// It asks the shell's prompt marks, then the rules for the program in front (rules.go), then the terminal and the line
// that the cursor is in, and last whether there has been output. A false "waiting" is worse than a late one.
package status

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/panemux/panemux/internal/vt"
)

// A Status is what a session is doing.
type Status string

// The statuses.
const (
	Working Status = "working"
	Waiting Status = "waiting" // for someone to answer
	Idle    Status = "idle"
	Exited  Status = "exited"
)

// Parse reads a status that a running program can have.
func Parse(text string) (Status, error) {
	if s := Status(text); s == Working || s == Waiting || s == Idle {
		return s, nil
	}
	return "", fmt.Errorf("%.40q is not a status: working, waiting or idle", text)
}

const (
	// Settle is how long output must pause before what it ends with counts as a question.
	Settle = 400 * time.Millisecond
	// Lull is how long it must pause before a program that gives no other sign is idle.
	Lull = time.Second
)

// An Observation is one look at a running session.
type Observation struct {
	vt.Activity
	Title     string
	Screen    string
	Cursor    vt.CursorLine
	AltScreen bool
	Quiet     time.Duration // since the last output

	// Programs name the foreground process, then its script if it has one, and then its descendants.
	Programs []string
	Shell    bool // it is a shell, perhaps in a script or a builtin
	AtPrompt bool // it is an interactive one that waits for a command
	Relayed  bool // it is such as ssh, beyond which only the screen tells
	Asleep   bool // it waits, and not for a child or a timer

	LineMode bool // the terminal collects whole lines
	Echo     bool
	Reading  bool // someone is in a read of the terminal
}

// Program is the name of the foreground process.
func (o *Observation) Program() string {
	if len(o.Programs) == 0 {
		return ""
	}
	return o.Programs[0]
}

// A Verdict is a status, and how it is known.
type Verdict struct {
	Status Status
	// Question is what a waiting program asks, and Asking tells one question from the next while an answer is typed.
	Question, Asking string
	Prompt           bool // a shell waits for a command
	Ruled            bool // a rule has said so
}

var (
	// question matches a line that asks, whatever reads the answer.
	question = regexp.MustCompile(`(?i)(?:[\[(]y(?:es)?/no?(?:/[^\s\])]*\]?)*[\])]|\((?:yes|no|y|n)\)` +
		`|\b(?:pass(?:word|phrase|code)|pin|verification code)\b[^:]{0,200}:)[\s?:›»]*$`)
	// invitation matches a line that asks, if a program has stopped there to read.
	invitation = regexp.MustCompile(`(?i)[?:\])]$|\b(?:press|hit) (?:<?enter|<?return|any key)`)
	// replPrompt matches the prompt of a program that merely takes commands.
	replPrompt = regexp.MustCompile(`[>$#%]$|^\(\w{2,5}\)$`)
)

// Judge gives its verdict on o.
func (r *Rules) Judge(o *Observation) Verdict {
	if o.atPrompt() {
		return Verdict{Status: Idle, Prompt: true}
	}
	if v, ok := r.apply(o); ok {
		return v
	}
	if asked, ok := o.asked(); ok && o.Quiet >= Settle {
		return Verdict{Status: Waiting, Question: asked, Asking: strconv.FormatInt(o.Cursor.Number, 10)}
	}
	if o.Progress || o.Quiet < Lull || o.worksSilently() {
		return Verdict{Status: Working}
	}
	return Verdict{Status: Idle}
}

// atPrompt trusts the marks only where the system agrees or cannot tell: a shell may have become another program.
func (o *Observation) atPrompt() bool {
	if o.Prompting && (o.Shell || o.Relayed) && !o.AltScreen {
		return true
	}
	// A builtin that uses the line editor looks like the prompt, and so does a nested shell that sends no marks.
	return o.AtPrompt && (!o.Running || !question.MatchString(o.Cursor.Text) && !o.asksInLineEditor())
}

// asked returns the question that the program has stopped at, if it has.
func (o *Observation) asked() (text string, ok bool) {
	line := strings.TrimSpace(o.Cursor.Text)
	text = cmp.Or(line, o.Cursor.Previous)
	switch {
	case o.Reading && o.LineMode && !o.Echo: // a password
		return text, true
	case o.AltScreen || !o.Cursor.AtEnd:
		return "", false
	case question.MatchString(line):
		return text, o.Reading || o.Asleep || !o.LineMode
	case o.Shell: // its read, with a time limit or without
		return text, o.Reading || o.Asleep && invitation.MatchString(line)
	case line == "":
		return text, o.Reading && o.LineMode && invitation.MatchString(text)
	case o.LineMode:
		return text, o.Reading && !replPrompt.MatchString(line) && (o.Cursor.Spaced || invitation.MatchString(line))
	}
	return text, o.asksInLineEditor()
}

// asksInLineEditor knows such as Python's input and bash's read -e. A pager's bare colon is too short.
func (o *Observation) asksInLineEditor() bool {
	line := strings.TrimSpace(o.Cursor.Text)
	return len(line) > 2 && o.Cursor.Spaced && strings.ContainsAny(line[len(line)-1:], "?:") && !replLine.MatchString(line)
}

// replLine matches what a REPL or a remote shell shows while someone types at it.
var replLine = regexp.MustCompile(`^(?:>>>|\.\.\.|In \[\d+\]:)|[>$#%❯] `)

// worksSilently reports whether the program has left the terminal as a compiler does, rather than as an editor does.
func (o *Observation) worksSilently() bool {
	if o.Relayed && !o.LineMode { // The marks are from beyond it, unless their command is the relay itself.
		return o.Running && !o.AltScreen && o.Command != "" && !strings.Contains(o.Command, o.Program())
	}
	return o.LineMode && !o.Reading
}
