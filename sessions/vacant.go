package sessions

import "github.com/panemux/panemux/sessions/internal/procs"

// Vacant reports whether closing the session would end nothing but an idle shell: no job, in the background or not.
func (s *Session) Vacant() bool {
	if s.exited() {
		return true
	}
	shell, _, _ := s.Foreground()
	return s.AtShell() && procs.Alone(shell, s.Info().PID)
}
