package sshd

import (
	"cmp"
	"errors"
	"math"
	"strings"

	gossh "golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/sys/pty"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// A client whose input is not a terminal asks for a size of zero.
const defaultCols, defaultRows = 80, 24

// A terminal is the client's, as its pty request described it.
type terminal struct {
	*console.Terminal // holds the latest size
	name              string
	modes             []byte
	// windows holds the latest size, with its pixels, until a plain command's pty takes it.
	windows chan pty.Window
}

// setWindow never waits, since only the request loop calls it.
func (t *terminal) setWindow(width, height uint32) {
	select {
	case <-t.windows:
	default:
	}
	size := t.Size()
	t.windows <- pty.Window{
		Col: uint16(size.Cols), Row: uint16(size.Rows),
		Xpixel: uint16(min(width, math.MaxUint16)), Ypixel: uint16(min(height, math.MaxUint16)),
	}
}

func (ch *channel) requestTerminal(payload []byte) error {
	var args struct {
		Name                      string
		Cols, Rows, Width, Height uint32
		Modes                     []byte
	}
	if err := gossh.Unmarshal(payload, &args); err != nil {
		return err
	}
	if ch.terminal != nil || len(args.Name) > maxEnvSize || strings.Contains(args.Name, "\x00") {
		return errUnsupported
	}
	if err := ch.service.Authorize(ch.caller, keys.Terminal, ""); err != nil {
		return err
	}
	ch.terminal = &terminal{
		name:     cmp.Or(args.Name, "dumb"),
		Terminal: console.NewTerminal(clampSize(cmp.Or(args.Cols, defaultCols), cmp.Or(args.Rows, defaultRows))),
		windows:  make(chan pty.Window, 1),
		modes:    args.Modes,
	}
	ch.terminal.Mute = args.Cols == 0
	ch.terminal.setWindow(args.Width, args.Height)
	return nil
}

func (ch *channel) changeWindow(payload []byte) error {
	var args struct{ Cols, Rows, Width, Height uint32 }
	if err := gossh.Unmarshal(payload, &args); err != nil {
		return err
	}
	if ch.terminal == nil || min(args.Cols, args.Rows) == 0 || max(args.Cols, args.Rows) > math.MaxUint16 {
		return errors.New("no terminal has such a size")
	}
	ch.terminal.Resize(clampSize(args.Cols, args.Rows))
	ch.terminal.setWindow(args.Width, args.Height)
	return nil
}

func clampSize(cols, rows uint32) sessions.Size {
	return sessions.Size{Cols: int(min(cols, sessions.MaxCols)), Rows: int(min(rows, sessions.MaxRows))}
}
