package vt

import "bytes"

// An AltWatch follows whether a program's output is on the alternate screen, at far less than the emulator's cost.
// The zero value starts on the main one.
type AltWatch struct {
	OnAlt  bool
	parser parser
}

// Write takes the next output.
func (w *AltWatch) Write(p []byte) {
	for len(p) > 0 {
		if w.parser.state == ground {
			if p = p[w.skippable(p):]; len(p) == 0 {
				return
			}
		}
		n, e := w.parser.advance(p)
		if p = p[n:]; e == complete {
			w.obey(&w.parser.sequence)
			w.parser.data = emptied(w.parser.data)
		}
	}
}

// skippable counts the bytes before the next sequence that may change the screen.
func (w *AltWatch) skippable(p []byte) int {
	if w.OnAlt {
		return indexOrEnd(p, esc)
	}
	// Only ESC [ ? leads there, and logs have far fewer question marks than escapes.
	for from := 0; from < len(p); {
		question := from + indexOrEnd(p[from:], '?')
		lead := max(question-len("\x1b["), from)
		if i := bytes.IndexByte(p[lead:question], esc); i >= 0 {
			return lead + i
		}
		from = question + 1
	}
	return len(p)
}

func indexOrEnd(p []byte, b byte) int {
	if i := bytes.IndexByte(p, b); i >= 0 {
		return i
	}
	return len(p)
}

func (w *AltWatch) obey(s *sequence) {
	switch op := s.opcode(); {
	case s.kind == kindEscape && op == 'c':
		w.OnAlt = false
	case s.kind == kindCSI && (op == private|'h' || op == private|'l'):
		for _, arg := range s.args() {
			if mode := s.modeNumber(int(arg)); mode == altScreen || mode == altScreenCleared || mode == altScreenSaving {
				w.OnAlt = s.final == 'h'
			}
		}
	}
}
