package verbs

import (
	"context"

	"github.com/panemux/panemux/keys"
)

type captureVerb struct {
	ID      string `arg:"" help:"The session."`
	History bool   `help:"Start with the lines that have scrolled off."`
	ANSI    bool   `help:"Keep colours and links, as escape sequences."`
	JSON    bool   `help:"Print the text with the session's id, size and offset, as JSON."`
}

func (v *captureVerb) run(_ context.Context, r *request) error {
	s, err := r.session(keys.View, v.ID)
	if err != nil {
		return err
	}
	r.record("capture", s.ID(), "")
	info := s.Info()
	text := s.Capture(v.History, v.ANSI)
	if v.JSON {
		return r.printJSON(map[string]any{"id": info.ID, "cols": info.Cols, "rows": info.Rows, "offset": info.Offset, "text": string(text)})
	}
	_, err = r.out.Write(text)
	return err
}
