package sessions

import (
	"github.com/panemux/panemux/internal/sys/pty"
	"github.com/panemux/panemux/internal/vt"
)

// CaptureOptions say what a capture holds.
type CaptureOptions struct {
	History bool // the lines that have scrolled off, above the screen
	ANSI    bool // colours and links, as escape sequences
	Join    bool // a row that wraps is one line with the next
}

// A ScreenState is what else was so at the moment of a capture.
type ScreenState struct {
	Size
	Offset int64 `json:"offset"` // of the first output that the screen does not show
	Cursor struct {
		Col     int  `json:"col"` // from 0
		Row     int  `json:"row"` // from 0 at the top of the screen
		Visible bool `json:"visible"`
	} `json:"cursor"`
	AlternateScreen bool `json:"alternate_screen"`
	PasswordPrompt  bool `json:"password_prompt"` // the terminal is collecting a line without echo
}

// Capture returns the screen as lines of text, with the history above it and with colours if asked.
func (s *Session) Capture(history, ansi bool) (text []byte) {
	text, _ = s.CaptureAt(CaptureOptions{History: history, ANSI: ansi})
	return text
}

// CaptureAt is Capture, with the state that goes with the text.
func (s *Session) CaptureAt(options CaptureOptions) (text []byte, state ScreenState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.guardScreenLocked()
	state.Size, state.Offset = s.facts.Size, s.journal.End()
	if pending, replayable := s.screen.Pending(); replayable {
		state.Offset -= int64(pending)
	}
	state.Cursor.Col, state.Cursor.Row, state.Cursor.Visible = s.screen.Caret()
	state.AlternateScreen = s.screen.Modes().AltScreen
	state.PasswordPrompt = s.facts.ExitedAt.IsZero() && pty.ReadsSecret(s.program.Master)
	return s.screen.Capture(nil, vt.CaptureOptions(options)), state
}
