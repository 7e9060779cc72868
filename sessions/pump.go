package sessions

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/panemux/panemux/internal/vt"
)

const (
	// chunkSize is about how much raw output a live viewer is given at once.
	chunkSize = 32 << 10

	// exactLead is how far the program may run ahead of an exact reader,
	// and exactPatience how long it waits for one that does not move.
	exactLead     = 512 << 10
	exactPatience = 10 * time.Second

	// noteInterval is the output between checkpoints of the screen, from which a crash is replayed.
	noteInterval = 256 << 10
)

// A mark is a point in the output between whole sequences, where a viewer can change
// from raw to painted.
type mark struct {
	offset   int64
	position vt.Position
}

// pump is the session's goroutine. It reads the PTY until the program exits or the server stops.
func (s *Session) pump() {
	defer s.recorder.close()
	for unyielded := 0; s.awaitExactReaders(); {
		room := s.journal.Room()
		n, err := s.program.Read(room)
		if errors.Is(err, io.EOF) {
			s.finish()
			return
		}
		if err != nil {
			s.fail(fmt.Errorf("%w: %w", ErrReadPTY, err))
			return
		}
		s.pass(room[:n])
		if unyielded += n; unyielded >= chunkSize {
			// A read that never blocks can leave the network unpolled for 10 ms, and others' keys unheard.
			runtime.Gosched()
			unyielded = 0
		}
	}
}

// pass is apart from pump so that an idle session's goroutine has a shallow stack, which the runtime can then shrink.
func (s *Session) pass(read []byte) {
	offset := s.journal.End()
	output, size, notices := s.absorb(read)
	for _, notice := range notices {
		s.publishNotice(notice)
	}
	s.recorder.output(s.journal, output)
	s.archive.Append(offset, output, size.Cols, size.Rows)
}

// absorb takes in output that has just been read into the journal's room, and returns the part that was kept,
// and the size at which it was drawn.
func (s *Session) absorb(read []byte) ([]byte, Size, []vt.Notice) {
	s.mu.Lock()
	defer s.mu.Unlock()
	output := s.runner.behindCurtain(read)
	s.journal.Commit(len(output))
	s.facts.LastActivity = time.Now()
	notices := s.emulateLocked(output)
	s.changedLocked()

	end := s.journal.End()
	if end-s.noted >= noteInterval {
		s.writeNoteLocked()
	}
	if end/noteInterval != (end-int64(len(output)))/noteInterval {
		s.store.busy.add(s)
	}
	for _, r := range s.readers {
		if end >= r.wakeAt {
			r.wakeLocked()
		}
	}
	return output, s.facts.Size, notices
}

func (s *Session) emulateLocked(output []byte) []vt.Notice {
	defer s.guardScreenLocked()
	s.screen.Write(output)
	s.settleLocked()
	s.keyboard.queueReplies(s.screen.TakeReplies())
	if title := s.screen.Title(); title != s.facts.Title {
		s.facts.Title = title
		s.scene++
	}
	return s.screen.TakeNotices()
}

// settleLocked moves the settled point up to the last whole sequence.
func (s *Session) settleLocked() {
	pending, replayable := s.screen.Pending()
	if !replayable {
		return
	}
	s.settled = mark{offset: s.journal.End() - int64(pending), position: s.screen.Position()}
	if n := len(s.marks); n > 0 && s.settled.offset-s.marks[n-1].offset < chunkSize {
		return
	}
	start := s.journal.Start()
	s.marks = append(slices.DeleteFunc(s.marks, func(m mark) bool { return m.offset < start }), s.settled)
}

// markAfterLocked returns where the chunk that starts at offset ends.
func (s *Session) markAfterLocked(offset int64) mark {
	if s.settled.offset-offset > chunkSize {
		if i := slices.IndexFunc(s.marks, func(m mark) bool { return m.offset > offset }); i >= 0 {
			return s.marks[i]
		}
	}
	return s.settled
}

// awaitExactReaders holds the program back while an exact reader is behind and moving.
// It returns false if the pump is to stop.
func (s *Session) awaitExactReaders() bool {
	for {
		s.mu.Lock()
		wait, stopped := s.holdLocked(), s.failure != nil
		s.mu.Unlock()
		if stopped || wait <= 0 {
			return !stopped
		}
		select {
		case <-s.resume:
		case <-time.After(wait):
		}
	}
}

func (s *Session) holdLocked() (wait time.Duration) {
	if s.closing {
		return 0
	}
	end := s.journal.End()
	for _, r := range s.readers {
		if !r.exact || end-r.offset < exactLead || s.lappedLocked(r.offset) {
			continue
		}
		if r.holdingSince.IsZero() {
			r.holdingSince = time.Now()
		}
		wait = max(wait, exactPatience-time.Since(r.holdingSince))
	}
	return wait
}
