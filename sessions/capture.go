package sessions

import "github.com/panemux/panemux/sessions/internal/vt"

// CaptureOptions say what a capture holds.
type CaptureOptions struct {
	History bool // the lines that have scrolled off, above the screen
	ANSI    bool // colours and links, as escape sequences
	Join    bool // a row that wraps is one line with the next
}

// Capture returns the screen as lines of text, with the history above it and with colours if asked.
func (s *Session) Capture(history, ansi bool) (text []byte) {
	text, _, _ = s.CaptureAt(CaptureOptions{History: history, ANSI: ansi})
	return text
}

// CaptureAt is Capture, with the screen's size and the offset of the first output that it does not show.
func (s *Session) CaptureAt(options CaptureOptions) (text []byte, size Size, offset int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.guardScreenLocked()
	size, offset = s.facts.Size, s.journal.End()
	if pending, replayable := s.screen.Pending(); replayable {
		offset -= int64(pending)
	}
	return s.screen.Capture(nil, vt.CaptureOptions(options)), size, offset
}
