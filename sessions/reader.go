package sessions

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/panemux/panemux/internal/archive"
)

const (
	// exactChunkSize is the most that an exact viewer or a tail is given at once.
	exactChunkSize = 128 << 10

	// Output that keeps coming is passed on once a frame, which costs far less than at each
	// read. The first few outputs after a pause or a keystroke go at once.
	frameInterval = 10 * time.Millisecond
	promptOutputs = 4

	never = math.MaxInt64
)

// A Gap is a range of output, [From, To), that neither the journal nor the archive holds. The zero Gap is none.
type Gap struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// A reader is a place in a session's journal. Session.mu guards it.
type reader struct {
	offset int64
	wake   chan struct{}
	wakeAt int64 // the pump wakes the reader when the journal ends here

	exact        bool
	holdingSince time.Time // when the pump began to wait for it

	inputs   int64     // keyboard.inputs at its last output
	frameDue time.Time // when it will have earned its next output
	timer    *time.Timer
}

func (s *Session) addReaderLocked(r *reader) {
	r.wake, r.wakeAt = make(chan struct{}, 1), never
	s.readers = append(s.readers, r)
}

func (s *Session) removeReaderLocked(r *reader) {
	s.readers = slices.DeleteFunc(s.readers, func(other *reader) bool { return other == r })
	nudge(s.resume)
}

func (s *Session) wakeAllLocked() {
	for _, r := range s.readers {
		r.wakeLocked()
	}
}

func (r *reader) wakeLocked() {
	r.wakeAt = never
	nudge(r.wake)
}

// wait blocks until the reader is woken or, unless it is zero, limit has passed.
func (r *reader) wait(ctx context.Context, limit time.Duration) error {
	var expired <-chan time.Time
	if limit > 0 {
		if r.timer == nil {
			r.timer = time.NewTimer(limit)
		}
		r.timer.Reset(limit)
		defer r.timer.Stop()
		expired = r.timer.C
	}
	select {
	case <-r.wake:
	case <-expired:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

// frameDelayLocked returns how long the reader should let output gather, and if that is
// zero, counts an output against it.
func (s *Session) frameDelayLocked(r *reader, interval time.Duration) time.Duration {
	now := time.Now()
	rested := now.Add(-(promptOutputs - 1) * interval)
	if inputs := s.keyboard.inputs.Load(); r.inputs != inputs || r.frameDue.Before(rested) || s.exited() {
		r.inputs, r.frameDue = inputs, rested
	}
	if delay := r.frameDue.Sub(now); delay > 0 {
		return delay
	}
	r.frameDue = r.frameDue.Add(interval)
	return 0
}

// takeLocked appends the reader's next bytes to dst, after skipping any that are gone.
func (s *Session) takeLocked(r *reader, dst []byte) ([]byte, Gap) {
	var gap Gap
	if start := s.journal.Start(); r.offset < start {
		gap, r.offset = Gap{From: r.offset, To: start}, start
	}
	to := min(s.journal.End(), r.offset+exactChunkSize)
	dst = s.journal.AppendRange(dst, r.offset, to)
	r.offset = to
	if !r.holdingSince.IsZero() {
		r.holdingSince = time.Time{}
		nudge(s.resume)
	}
	return dst, gap
}

// survivingLocked allows for a reboot, after which a reader may have had more output than was saved.
func (s *Session) survivingLocked(offset int64) int64 {
	if s.exited() && s.facts.ExitCode == nil {
		return min(offset, s.journal.End())
	}
	return offset
}

// checkOffsetLocked refuses an offset that the session has not reached.
func (s *Session) checkOffsetLocked(offset int64) error {
	if end := s.journal.End(); offset < 0 || offset > end {
		return fmt.Errorf("offset %d is outside the session's output, which is %d bytes so far", offset, end)
	}
	return nil
}

// A Tail reads a session's output as the program wrote it.
type Tail struct {
	session      *Session
	reader       reader
	buffer       []byte
	recollection recollection
}

// Tail starts reading at offset since, or from now on if since is negative. An exact tail
// holds the program back as an exact viewer does. The caller must close the tail.
func (s *Session) Tail(since int64, exact bool) *Tail {
	s.mu.Lock()
	defer s.mu.Unlock()
	if since < 0 {
		since = s.journal.End()
	}
	t := &Tail{session: s, reader: reader{offset: since, exact: exact}}
	s.addReaderLocked(&t.reader)
	return t
}

// Next waits for output, which is valid until the next call and follows gap.
// It returns io.EOF once the session has exited and all has been read.
func (t *Tail) Next(ctx context.Context) (data []byte, gap Gap, err error) {
	for {
		var past archive.Range
		if data, gap, past, err = t.poll(); !past.IsEmpty() {
			return t.recollection.advance(ctx, t.session, &t.reader, past)
		}
		if len(data) > 0 || gap != (Gap{}) || err != nil {
			return data, gap, err
		}
		if err := t.reader.wait(ctx, 0); err != nil {
			return nil, Gap{}, err
		}
	}
}

// poll returns what the journal has for the tail, or else the past that the archive must give.
func (t *Tail) poll() (data []byte, gap Gap, past archive.Range, err error) {
	s, r := t.session, &t.reader
	s.mu.Lock()
	defer s.mu.Unlock()
	r.offset = s.survivingLocked(r.offset)
	switch err = cmp.Or(s.failure, s.checkOffsetLocked(r.offset)); {
	case err != nil:
	case r.offset == s.journal.End() && s.exited():
		err = io.EOF
	case s.lappedLocked(r.offset):
		past = archive.Range{From: r.offset, To: s.journal.End()}
	default:
		t.buffer, gap = s.takeLocked(r, t.buffer[:0])
		data, r.wakeAt = t.buffer, r.offset+1
	}
	return data, gap, past, err
}

// Close stops the tail from holding the program back, and from being woken.
func (t *Tail) Close() {
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	t.session.removeReaderLocked(&t.reader)
}
