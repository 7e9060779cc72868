package hotkey

import (
	"bytes"
	"cmp"
	"slices"
	"time"
)

const (
	// A lone ESC is usually the Escape key, and must not lag. The rest of any longer
	// sequence is surely on its way.
	escapePatience   = 10 * time.Millisecond
	sequencePatience = 500 * time.Millisecond
	// A paste whose end never comes must not take the prefix away for good.
	pastePatience = 3 * time.Second

	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// A Stroke is either the key after the prefix, or text for the program.
type Stroke struct {
	Key    string // the Name of a Press, or "unknown"
	Text   []byte
	Pasted bool // Text is all or part of a paste, with its brackets
}

// StartsPaste reports whether the stroke is the first of a paste.
func (s Stroke) StartsPaste() bool { return bytes.HasPrefix(s.Text, []byte(pasteStart)) }

// A Scanner splits a terminal's input into strokes, however it was split into reads.
// The prefix twice is text, once. A stray prefix never is: Ctrl-\ would end most programs.
type Scanner struct {
	prefix  Key
	partial []byte // the start of a sequence
	armed   bool   // the prefix has come, and the next key is awaited
	pasting bool
}

// NewScanner returns a scanner for a prefix.
func NewScanner(prefix Key) *Scanner {
	return &Scanner{prefix: prefix}
}

// Scan returns the strokes that input completes.
func (s *Scanner) Scan(input []byte) []Stroke {
	if s.prefix == None {
		return appendText(nil, input, false)
	}
	if len(s.partial) > 0 {
		input, s.partial = append(s.partial, input...), nil
	}
	var strokes []Stroke
	for len(input) > 0 {
		e := decode(input)
		if e.size == 0 {
			s.partial = slices.Clone(input)
			break
		}
		strokes, input = s.take(strokes, e, input[:e.size]), input[e.size:]
	}
	return strokes
}

// Patience is how long to wait for more input before calling Flush; zero means for ever.
func (s *Scanner) Patience() time.Duration {
	switch {
	case len(s.partial) == 0 && s.pasting:
		return pastePatience
	case len(s.partial) == 0:
		return 0
	case (len(s.partial) == 1 || string(s.partial) == singleShift) && !s.pasting:
		return escapePatience
	}
	return sequencePatience
}

// Flush gives up waiting for the rest of a sequence, or else of a paste.
func (s *Scanner) Flush() []Stroke {
	if len(s.partial) == 0 {
		s.pasting = false
		return nil
	}
	partial := s.partial
	s.partial = nil
	return s.take(nil, event{}, partial)
}

func (s *Scanner) take(strokes []Stroke, e event, sent []byte) []Stroke {
	pasted := s.pasting || string(sent) == pasteStart
	s.pasting = pasted && string(sent) != pasteEnd
	switch {
	case e.passive:
	case e.is(s.prefix) && !s.pasting:
		if s.armed = !s.armed; s.armed {
			return strokes
		}
	case s.armed && s.pasting: // The paste must keep its brackets.
		s.armed = false
	case s.armed:
		s.armed = false
		return append(strokes, Stroke{Key: cmp.Or(e.name(sent), "unknown")})
	}
	return appendText(strokes, sent, pasted)
}

func appendText(strokes []Stroke, text []byte, pasted bool) []Stroke {
	if len(text) == 0 {
		return strokes
	}
	if n := len(strokes); n == 0 || strokes[n-1].Key != "" || strokes[n-1].Pasted != pasted {
		strokes = append(strokes, Stroke{Pasted: pasted})
	}
	last := &strokes[len(strokes)-1]
	last.Text = append(last.Text, text...)
	return strokes
}
