package vt

import (
	"bytes"
	"net/url"
	"strconv"
	"strings"
)

// statementOSC is panemux's own: ESC ] 7771 ; STATUS ; MESSAGE BEL. Either may be empty.
const statementOSC = 7771

// Activity is what a program has said of what it is doing. Checkpoints leave it out, so its JSON is stored beside them.
type Activity struct {
	// Prompting and Running follow the prompt marks, once they have shown that they mark commands too.
	Prompting bool    `json:"prompting,omitempty"`
	Running   bool    `json:"running,omitempty"`
	Command   string  `json:"command,omitempty"`  // that is running, or last ran
	Status    *int    `json:"status,omitempty"`   // of Command, once it has ended
	Progress  bool    `json:"progress,omitempty"` // a progress bar is up (OSC 9;4)
	Failure   Failure `json:"-"`                  // the last, however many commands have run since
}

// A Failure is a command that ended with a status other than 0.
type Failure struct {
	Number  int // from 1; 0 if there has been none
	Command string
	Status  int
}

// A Statement is a program's own word on its status.
type Statement struct{ Status, Message string }

// Sequence returns the output that makes the statement.
func (s Statement) Sequence() string {
	return "\x1b]" + strconv.Itoa(statementOSC) + ";" + s.Status + ";" + printable(s.Message, maxNoticeLength) + "\a"
}

// Activity returns what the output so far has said.
func (t *Terminal) Activity() Activity { return t.activity }

// SetActivity is for after Restore.
func (t *Terminal) SetActivity(a Activity) { t.activity = a }

// TakeStatement returns the latest since it was last called, or nil.
func (t *Terminal) TakeStatement() (s *Statement) {
	s, t.statement = t.statement, nil
	return s
}

func (t *Terminal) state(text string) {
	if status, message, _ := strings.Cut(text, ";"); status == "" {
		t.notify(Notice{Bell: message == "", Message: message})
	} else {
		t.statement = &Statement{printable(status, maxNoticeLength), printable(message, maxNoticeLength)}
	}
}

// progress takes what follows OSC 9;4. The states 1 and 3 are a percentage and a spinner.
func (a *Activity) progress(text string) {
	state, _, _ := strings.Cut(text, ";")
	a.Progress = state == "1" || state == "3"
}

// mark takes what follows OSC 133.
func (a *Activity) mark(text string) {
	switch kind, options, _ := strings.Cut(text, ";"); kind {
	case string(CommandStart):
		command, named := namedCommand(options)
		if !named && a.Running { // A second set of hooks has less to say.
			return
		}
		*a = Activity{Running: true, Command: printable(strings.ReplaceAll(command, "\n", " "), maxNoticeLength), Failure: a.Failure}
	case string(CommandEnd):
		if !a.Running {
			return
		}
		*a = Activity{Prompting: true, Command: a.Command, Status: endStatus(options), Failure: a.Failure}
		if a.Status != nil && *a.Status != 0 {
			a.Failure = Failure{a.Failure.Number + 1, a.Command, *a.Status}
		}
	case string(PromptStart):
		a.Prompting, a.Running, a.Progress = a.Prompting || a.Running, false, false
	}
}

func namedCommand(options string) (command string, named bool) {
	for option := range strings.SplitSeq(options, ";") {
		if encoded, ok := strings.CutPrefix(option, "cmdline_url="); ok {
			command, err := url.PathUnescape(encoded)
			return command, err == nil
		}
	}
	return "", false
}

func endStatus(options string) *int {
	digits, _, _ := strings.Cut(options, ";")
	if status, err := strconv.Atoi(digits); err == nil {
		return &status
	}
	return nil
}

// A CursorLine is the line that the cursor is in, as a prompt would be.
type CursorLine struct {
	Text     string // up to the cursor's row, with wrapped rows joined and no blanks at its end
	Previous string // the row above it
	Number   int64  // which tells it from an earlier line with the same text
	AtEnd    bool   // the cursor is after all of Text
	Spaced   bool   // and a blank or more after it
}

// CursorLine describes the line that the cursor is in.
func (t *Terminal) CursorLine() CursorLine {
	top := t.y
	for top > 0 && t.screen.peek(top-1).wrapped {
		top--
	}
	var text, previous []byte
	for y := top; y <= t.y; y++ {
		text = t.screen.peek(y).appendText(text, 0)
	}
	if top > 0 {
		previous = t.screen.peek(top-1).appendText(nil, 0)
	}
	width := len(bytes.TrimRight(t.screen.peek(t.y).text, " "))
	return CursorLine{
		Text: string(bytes.TrimRight(text, " ")), Previous: string(bytes.TrimSpace(previous)),
		Number: t.progress.scrolled + int64(top), AtEnd: t.x >= width, Spaced: t.x > width,
	}
}
