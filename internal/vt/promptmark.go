package vt

import (
	"bytes"
	"strings"
)

// The kinds of prompt mark, by their letters in OSC 133.
const (
	PromptStart  = 'A'
	inputStart   = 'B'
	CommandStart = 'C'
	CommandEnd   = 'D'
)

// maxCommandLength bounds a command that is read from the screen, as maxStringLength does one in a mark.
const maxCommandLength = maxStringLength

// A PromptMark is a shell's word on where a prompt or a command's output begins, or a command ends.
type PromptMark struct {
	Kind byte `json:"kind"`
	// Offset is where the output after a CommandStart begins. Of any other, it is where the output before it ends.
	Offset    int64  `json:"offset"`
	Command   string `json:"command,omitempty"`   // of a CommandStart
	Again     bool   `json:"again,omitempty"`     // a CommandStart on the heels of another, as two sets of hooks send
	Directory string `json:"directory,omitempty"` // if OSC 7 has reported another since the last mark
	Status    *int   `json:"status,omitempty"`    // of a CommandEnd, if it has one
}

// A place is a cell of the main screen, which it follows as that scrolls.
type place struct {
	line  int64
	x     int
	known bool
}

// noteString is given each OSC string, with how much of the piece being written comes after it.
func (s *Transcriber) noteString(p *parser, after int) {
	if s.Mark == nil || p.truncated || !bytes.HasPrefix(p.data, []byte("133;")) {
		return
	}
	t, end := s.t, s.offset-int64(after)
	_, text := p.osc()
	kind, options, _ := strings.Cut(text, ";")
	mark := PromptMark{Offset: end - int64(p.length)}
	switch kind {
	case string(inputStart):
		s.input = place{line: t.progress.scrolled + int64(t.y), x: t.x, known: true}
		return
	case string(PromptStart):
		s.input = place{}
	case string(CommandStart):
		mark.Command, mark.Again = s.command(options), s.lastMark.Kind == CommandStart && s.lastMark.Offset >= s.pieceStart
		if mark.Offset, s.input = end, (place{}); p.final != bel {
			mark.Offset += int64(len(stringTerminator))
		}
	case string(CommandEnd):
		mark.Status = endStatus(options)
	default:
		return
	}
	mark.Kind, mark.Directory, t.directory = kind[0], t.directory, ""
	s.lastMark = mark
	s.Mark(mark)
}

// command is the one that the options of a CommandStart name, or else the one that was typed at the prompt.
func (s *Transcriber) command(options string) string {
	if command, named := namedCommand(options); named {
		return command
	}
	t := s.t
	top := s.input.line - t.progress.scrolled
	if !s.input.known || top < 0 {
		return ""
	}
	var typed []byte
	for y, x := int(top), s.input.x; y <= t.y && len(typed) < maxCommandLength; y, x = y+1, 0 {
		r := t.screen.peek(y)
		if typed = r.appendText(typed, x); !r.wrapped {
			typed = append(bytes.TrimRight(typed, " "), '\n')
		}
	}
	return string(bytes.TrimSpace(typed))
}
