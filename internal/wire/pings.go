package wire

import (
	"fmt"
	"io"
	"sync/atomic"

	"github.com/panemux/panemux/sessions"
)

// maxPings is how many may wait for their answers.
const maxPings = 256

// A pingLimit fails a peer that pings faster than it reads. yamux keeps a goroutine for each answer that it has yet to write.
type pingLimit struct {
	io.ReadWriteCloser
	read, written headerScanner
	unanswered    atomic.Int64
}

func (l *pingLimit) Read(p []byte) (int, error) {
	n, err := l.ReadWriteCloser.Read(p)
	if err := l.read.scan(p[:n], l.noteQuestion); err != nil {
		return 0, err
	}
	return n, err
}

func (l *pingLimit) noteQuestion(h header) error {
	if h.kind() == yamuxTypePing && h.has(yamuxOpens) && l.unanswered.Add(1) > maxPings {
		return fmt.Errorf("%w: over %d pings are waiting for their answers", sessions.ErrLimit, maxPings)
	}
	return nil
}

func (l *pingLimit) Write(p []byte) (int, error) {
	_ = l.written.scan(p, l.noteAnswer) // It never fails.
	return l.ReadWriteCloser.Write(p)
}

func (l *pingLimit) noteAnswer(h header) error {
	if h.kind() == yamuxTypePing && h.has(yamuxAnswers) {
		l.unanswered.Add(-1)
	}
	return nil
}
