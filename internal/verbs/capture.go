package verbs

import (
	"context"
	"errors"
	"fmt"

	"github.com/panemux/panemux/sessions"
)

type captureVerb struct {
	ID      string `arg:"" help:"The session."`
	History bool   `help:"Start with the lines that have scrolled off."`
	ANSI    bool   `help:"Keep colours and links, as escape sequences."`
	Join    bool   `help:"Print a line that wraps as one line."`
	JSON    bool   `help:"Print the text with the session's id, size, offset, cursor and modes, as JSON."`

	Before *sessions.Bookmark `group:"For clients" placeholder:"BOOKMARK" help:"Draw a piece of the history that attach --screen-first has left out."`
	Cols   int                `group:"For clients" placeholder:"N" help:"With --before: the width to draw it at."`
}

func (v *captureVerb) run(_ context.Context, r *request) error {
	if v.Before != nil || v.Cols != 0 {
		return v.drawEarlier(r)
	}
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

// drawEarlier prints a line with the bookmark of the next piece, and then the drawing.
func (v *captureVerb) drawEarlier(r *request) error {
	if v.Before == nil || v.Cols == 0 || v.History || v.ANSI || v.Join || v.JSON {
		return errors.New("--before and --cols go together, and with no other flag")
	}
	if err := (sessions.Size{Cols: v.Cols, Rows: 1}).Validate(); err != nil {
		return fmt.Errorf("--cols: %w", err)
	}
	drawing, start, err := r.service.Earlier(r.caller, v.ID, *v.Before, v.Cols)
	if err != nil {
		return err
	}
	next, _ := start.MarshalText() // It cannot fail.
	return r.Printf("%s\n%s", next, drawing)
}
