package vt

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

const (
	maxSignals         = 16      // a further one drops the oldest
	maxClipboardLength = 1 << 20 // of the whole sequence; a longer one is no signal
	maxSignalBytes     = maxClipboardLength + maxSignals*maxStringLength
)

// A signal is output that acts on a viewer's terminal and leaves nothing on the screen to paint:
// a bell, a clipboard write, a notification.
type signal struct {
	number   int64
	kind     string // a later signal of the same kind takes its place
	sequence string
}

// signals holds the latest ones, for the viewers that are painted.
type signals struct {
	count  int64
	latest []signal
}

// Signals returns how many signals the output up to p has held.
func (p Position) Signals() int64 { return p.signals }

// AppendSignals appends the signals that came after the first heard, and returns their new count.
func (t *Terminal) AppendSignals(dst []byte, heard int64) ([]byte, int64) {
	for _, s := range t.signals.latest {
		if s.number > heard {
			dst = append(dst, s.sequence...)
		}
	}
	return dst, t.signals.count
}

func (s *signals) add(kind, sequence string) {
	s.count++
	s.latest = slices.DeleteFunc(s.latest, func(old signal) bool { return old.kind == kind })
	s.latest = append(s.latest, signal{s.count, kind, sequence})
	size := 0
	for i, kept := range slices.Backward(s.latest) {
		if size += len(kept.sequence); size > maxSignalBytes || len(s.latest)-i > maxSignals {
			s.latest = slices.Delete(s.latest, 0, i+1)
			return
		}
	}
}

// addOSC adds an OSC string that is no query, if it is a signal.
func (s *signals) addOSC(number int, text, terminator string) {
	var subject string
	switch first, _, _ := strings.Cut(text, ";"); {
	case number == 7, number == 22: // the directory, the pointer's shape
	case number == 52, number == 9 && first == "4": // one of the clipboards; progress
		subject = first
	case number == 9, number == 99, number == 777: // notifications
		subject = text
	default:
		return
	}
	start := "\x1b]" + strconv.Itoa(number) + ";"
	s.add(start+subject, start+printable(text, len(text))+terminator)
}

func (s *sequence) isClipboard() bool {
	return s.kind == kindOSC && bytes.HasPrefix(s.data, []byte("52;"))
}
