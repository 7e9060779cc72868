package sessions

// Checkpoint returns the screens and history in the emulator's own form, for panemux's other packages.
func (s *Session) Checkpoint() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.guardScreenLocked()
	return s.screen.Checkpoint(nil, true)
}
