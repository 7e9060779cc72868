package sessions

import "bytes"

// A handOver is a run whose shell may be waiting for the script. It is stored with the session,
// since only this server has that script, and the next one must tell the shell to give up.
type handOver struct {
	Offset int64  `json:"offset"` // at which the run began
	Marker string `json:"marker"` // what the shell prints as it begins the command
}

// noteHandOverLocked stores h, or with nil, that the shell waits for nothing.
func (s *Session) noteHandOverLocked(h *handOver) {
	s.facts.HandOver = h
	s.writeNoteLocked()
}

func (s *Session) endHandOver() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noteHandOverLocked(nil)
}

// callOff brings a shell that the last server left in a hand-over back to its prompt.
// The session is not ready yet, so nobody else has its keyboard or its journal.
func (s *Session) callOff(h *handOver) {
	j := s.journal
	begun := h.Offset < j.Start() || bytes.Contains(j.AppendRange(nil, h.Offset, j.End()), []byte(h.Marker))
	if !begun {
		if s.runner.interrupt() != nil {
			return // The program has exited, or this server is stopping too.
		}
		s.runner.expectPrompt()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !begun && len(s.facts.Runs) > 0 {
		s.amendRunLocked(s.facts.Runs[len(s.facts.Runs)-1].Name, callOffRun)
	}
	s.facts.HandOver = nil // No note can be written before the screen is built.
}
