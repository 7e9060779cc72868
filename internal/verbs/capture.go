package verbs

import (
	"context"

	"github.com/panemux/panemux/sessions"
)

type captureVerb struct {
	ID      string `arg:"" help:"The session."`
	History bool   `help:"Start with the lines that have scrolled off."`
	ANSI    bool   `help:"Keep colours and links, as escape sequences."`
	Join    bool   `help:"Print a line that wraps as one line."`
	JSON    bool   `help:"Print the text with the session's id, size, offset, cursor and modes, as JSON."`
}

func (v *captureVerb) run(_ context.Context, r *request) error {
	capture, err := r.service.Capture(r.caller, v.ID, sessions.CaptureOptions{History: v.History, ANSI: v.ANSI, Join: v.Join})
	if r.caller.Host != "" {
		capture.ID = r.caller.Host + "/" + capture.ID
	}
	switch {
	case err != nil:
		return err
	case v.JSON:
		return r.printJSON(capture)
	}
	return r.Printf("%s", capture.Text)
}
