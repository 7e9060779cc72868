package sessions

import (
	"context"
	"math"
	"os"
	"time"

	"github.com/panemux/panemux/internal/sys/pty"
)

// redrawPatience is how long keys wait for a program to answer a change of size.
const redrawPatience = 200 * time.Millisecond

// A claim is a viewer's part in deciding the session's size.
type claim struct {
	active bool      // it has typed, or was not passive
	taken  time.Time // when it last became the typist

	// The last time that it changed the session's size, and the end of the output then.
	resized time.Time
	offset  int64
}

// PinSize fixes the session's size, whoever types. The zero Size lets it follow the typist again.
func (s *Session) PinSize(size Size) error {
	pinned := size != Size{}
	if err := size.Validate(); pinned && err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.facts.ExitedAt.IsZero() {
		return ErrExited
	}
	s.facts.Pinned = pinned
	if !pinned && s.typist != nil {
		size = s.typist.wish
	}
	if size != (Size{}) {
		s.resizeLocked(size)
	}
	s.writeNoteLocked()
	s.sceneChangedLocked()
	return nil
}

// Resize tells the session the new size of the viewer's terminal, or with FollowSize, of its wish.
func (v *Viewer) Resize(size Size) error {
	if err := size.Validate(); err != nil {
		return err
	}
	s := v.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if size == v.wish {
		return nil
	}
	v.wish = size
	if !v.options.FollowSize {
		v.setSizeLocked(size)
		v.reader.wakeLocked()
	}
	if s.typist == v || s.typist == nil && v.claim.active {
		v.takeSizeLocked()
	}
	s.lendDisplayLocked()
	return nil
}

// canSize reports whether the session's size may come from this viewer.
func (v *Viewer) canSize() bool { return !v.options.ReadOnly && v.wish != Size{} }

func (v *Viewer) setSizeLocked(size Size) {
	if size != v.size {
		v.size, v.stale = size, true
		v.painter.Resize(size.Cols, size.Rows)
	}
}

// takeSizeLocked makes the viewer the typist, whose size and colours the session has.
func (v *Viewer) takeSizeLocked() {
	s := v.session
	if !v.canSize() || v.ended != nil || !s.facts.ExitedAt.IsZero() {
		return
	}
	if s.typist != v {
		s.typist, v.claim.active, v.claim.taken = v, true, time.Now()
		s.lendDisplayLocked()
		s.sceneChangedLocked()
	}
	if !s.facts.Pinned && v.wish != s.facts.Size {
		v.claim.resized, v.claim.offset = time.Now(), s.journal.End()
		s.resizeLocked(v.wish)
	}
}

// heirLocked returns the viewer with the best claim to the size: the latest typist, or else the latest to attach.
func (s *Session) heirLocked() (heir *Viewer) {
	for _, v := range s.viewers {
		if v.claim.active && v.canSize() && (heir == nil || !v.claim.taken.Before(heir.claim.taken)) {
			heir = v
		}
	}
	return heir
}

// passSizeLocked finds a typist in place of one that has left.
func (s *Session) passSizeLocked() {
	s.typist = nil
	if heir := s.heirLocked(); heir != nil {
		heir.takeSizeLocked()
	}
}

// awaitRedraw holds back a viewer's keys until the program has answered its change of size with
// output. Programs such as less drop a key that comes together with SIGWINCH.
func (s *Session) awaitRedraw(ctx context.Context, c claim) {
	if time.Since(c.resized) >= redrawPatience {
		return
	}
	ctx, cancel := context.WithDeadline(ctx, c.resized.Add(redrawPatience))
	defer cancel()
	tail := s.Tail(c.offset, false)
	defer tail.Close()
	_, _, _ = tail.Next(ctx) // However it ends, the keys are due.
}

func (s *Session) resizeLocked(size Size) {
	if size == s.facts.Size || s.failure != nil {
		return
	}
	defer s.guardScreenLocked()
	s.facts.Size = size
	s.newEpochLocked()
	s.screen.Resize(size.Cols, size.Rows)
	s.settled.position = s.screen.Position()
	s.writeNoteLocked()
	s.recorder.resize(size)
	s.sceneChangedLocked()
	s.lendDisplayLocked()
	s.setWindowLocked(s.program.Master)
}

// setWindowLocked gives the terminal the session's size, in pixels too where that is known.
func (s *Session) setWindowLocked(master *os.File) {
	width, height := s.screen.Pixels()
	_ = pty.SetWindow(master, pty.Window{ // It fails only once the program has exited.
		Col: uint16(s.facts.Size.Cols), Row: uint16(s.facts.Size.Rows),
		Xpixel: uint16(min(width, math.MaxUint16)), Ypixel: uint16(min(height, math.MaxUint16)),
	})
}

// newEpochLocked makes every live viewer be painted before it gets more raw output.
func (s *Session) newEpochLocked() {
	s.facts.Epoch++
	s.facts.EpochStart = s.journal.End()
	s.wakeAllLocked()
}
