package sessions

import "github.com/panemux/panemux/internal/sys/pty"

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
	if s.typist == v || s.typist == nil && v.active {
		v.takeSizeLocked()
	}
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
		s.typist, v.active = v, true
		v.lendColorsLocked()
		s.sceneChangedLocked()
	}
	if !s.facts.Pinned {
		s.resizeLocked(v.wish)
	}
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
	_ = pty.Resize(s.program.Master, size.Cols, size.Rows) // It fails only once the program has exited.
}

// newEpochLocked makes every live viewer be painted before it gets more raw output.
func (s *Session) newEpochLocked() {
	s.facts.Epoch++
	s.facts.EpochStart = s.journal.End()
	s.wakeAllLocked()
}
