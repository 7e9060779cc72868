package service

import (
	"strings"
	"unicode"

	"github.com/panemux/panemux/internal/status"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// Notify marks a session with a message, or with stated, gives its status.
func (sv *Service) Notify(c Caller, ref string, stated status.Status, message string) error {
	s, err := sv.find(c, keys.Manage, ref)
	if err != nil {
		return err
	}
	sv.Record(c, "notify", s.ID(), string(stated))
	words := strings.FieldsFunc(message, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	sv.Attention.Notify(s, stated, strings.Join(words, " "))
	return nil
}

// typed tells the board that c is sending s some text, which counts as a whole answer.
func (sv *Service) typed(c Caller, s *sessions.Session) {
	sv.Attention.Typed(s, []byte{'\r'}, c.Role == keys.Owner)
}

func (v *localViewer) SetLooking(looking bool) {
	if v.gaze != nil {
		v.gaze.Set(looking)
	}
}

func (v *localViewer) typed(input []byte) {
	if !sessions.IsTyping(input) {
		return
	}
	if v.gaze != nil {
		v.gaze.Renew()
	}
	if !v.Info().ReadOnly {
		v.board.Typed(v.session, input, v.gaze != nil)
	}
}
