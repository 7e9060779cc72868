package verbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

type prefixFlag struct {
	Prefix string `placeholder:"KEY" help:"The key that comes before each of panemux's own, such as C-b; or none."`
}

// viewFlags say how to view a session.
type viewFlags struct {
	ReadOnly bool   `help:"Watch without typing or resizing."`
	Alone    bool   `help:"Show only this session, not those that it is split with."`
	Exact    bool   `help:"Get every byte, slowing the program if need be."`
	Since    *int64 `placeholder:"OFFSET" help:"Go on from this offset instead of painting the screen."`
	prefixFlag
	Colors string `placeholder:"#FG,#BG" help:"Your terminal's colours, for programs that ask."`
	Keep   bool   `help:"Leave the session listed after it exits."`

	Notifications string `placeholder:"WAY" help:"How your terminal tells you that another session needs you: auto, osc9, osc777, bell or none."`

	Position    string `group:"For clients" placeholder:"TEXT" help:"With --since: the position from the same offset event."`
	Repaint     bool   `group:"For clients" help:"With --since: the screen has been drawn over since."`
	FollowSize  bool   `group:"For clients" help:"The terminal takes the size that each size event names."`
	Passive     bool   `group:"For clients" help:"Give the session your size only by typing."`
	Sixel       string `group:"For clients" placeholder:"WxH" help:"The terminal shows sixel images, and a cell has this many pixels."`
	Visited     string `group:"For clients" placeholder:"ID,..." help:"The sessions to go back to, latest first."`
	Background  bool   `group:"For clients" help:"Nobody is looking, until a looking event says so."`
	Piped       bool   `group:"For clients" help:"Pass on the end of input, and fail after a gap."`
	ScreenFirst bool   `group:"For clients" help:"Leave most of the history out, for capture --before."`
	NoWait      bool   `group:"For clients" help:"With one pane: end when its host is away, rather than wait."`
}

type attachVerb struct {
	fleetWide
	ID     string `arg:"" optional:"" help:"The session (default: offer a choice)."`
	Create bool   `help:"Start a session of this name if there is none, or in place of one that has exited."`
	Cwd    string `placeholder:"DIR" help:"With --create: the directory to start in."`
	viewFlags

	Argv []string `arg:"" optional:"" help:"With --create: the program and its arguments, after -- (default: a login shell)."`
}

func (v *attachVerb) run(ctx context.Context, r *request) error {
	if (v.Cwd != "" || len(v.Argv) > 0) && (!v.Create || v.ID == "") {
		return errors.New("attach takes one session; --cwd and a program need --create and a name")
	}
	options, err := v.options(r, !v.Exact && v.Since == nil)
	if err != nil {
		return err
	}
	options.Summon = r.caller.Inside != "" && v.viewFlags == viewFlags{} // A flag is for a viewer of its own.
	c := console.New(r.service, r.caller, r.Peer, options)
	switch {
	case v.ID == "":
		return c.Choose(ctx, r.on, v.Create)
	case v.Create:
		return c.ShowOrStart(ctx, service.Start{Name: r.onHost(v.ID), Dir: v.Cwd, Argv: v.Argv})
	}
	return c.Show(ctx, r.onHost(v.ID))
}

// options are what the flags say. ForPerson is for a use that scripts seldom make.
func (f viewFlags) options(r *request, forPerson bool) (options console.Options, err error) {
	if f.Since == nil && f.Position != "" {
		return options, errors.New("--position needs --since")
	}
	// An offset is in one session's output. With a position, it is a client's way back to whatever it showed.
	f.Alone = f.Alone || r.Layouts && (f.Exact || f.Since != nil && f.Position == "")
	options = console.Options{Layouts: r.Layouts && !f.Alone, Bindings: r.bindings, Repaint: f.Repaint, Piped: f.Piped, NoWait: f.NoWait, Background: f.Background, Resume: f.resumeArgs, ViewerOptions: sessions.ViewerOptions{
		FollowSize: f.FollowSize, Passive: f.Passive, ScreenFirst: f.ScreenFirst, ReadOnly: f.ReadOnly, Exact: f.Exact, Keep: f.Keep, Since: f.Since, Position: f.Position,
	}}
	if f.Visited != "" {
		options.Visited = strings.Split(f.Visited, ",")
	}
	if options.Prefix, err = hotkey.Parse(cmp.Or(f.Prefix, r.prefix, hotkey.Default)); err != nil {
		return options, err
	}
	if options.Bindings == nil {
		options.Bindings = console.DefaultBindings()
	}
	if options.Display, err = f.display(); err != nil {
		return options, err
	}
	if options.Notifications, err = f.notifications(r); err != nil {
		return options, err
	}
	if forPerson && r.Terminal == nil && r.caller.Door == service.DoorSSH {
		// Only the client knows whether it is at a terminal, so this cannot be an error.
		options.Hint = "-t is missing: at a terminal, use ssh -t, or keys go a line at a time and the size is wrong"
	}
	return options, nil
}

// notifications are for a person's own terminal. The page has its own, a forced command is not given layouts,
// and a caller that counts bytes must get only the session's.
func (f viewFlags) notifications(r *request) (console.Notifications, error) {
	way, err := console.ParseNotifications(cmp.Or(f.Notifications, r.notifications), r.Term, r.caller.Env)
	if !r.Layouts || f.FollowSize || f.Exact || f.Piped || f.Since != nil && f.Position == "" {
		way = ""
	}
	return way, err
}

// display is what the flags say of the caller's terminal.
func (f viewFlags) display() (display sessions.Display, err error) {
	if f.Colors != "" {
		display.Colors = new(sessions.Colors)
		if *display.Colors, err = sessions.ParseColors(f.Colors); err != nil {
			return display, err
		}
	}
	if f.Sixel != "" {
		cell, err := sessions.ParseSize(f.Sixel)
		if err != nil {
			return display, fmt.Errorf("--sixel %.40q is not the size of a cell in pixels, such as 9x17", f.Sixel)
		}
		display.Sixel, display.CellWidth, display.CellHeight = true, cell.Cols, cell.Rows
	}
	return display, nil
}

// resumeArgs attach to session id in the same manner again, once --since and --position are added.
func (f viewFlags) resumeArgs(id string, visited []string) []string {
	return withFlags([]string{"attach", id}, []setFlag{
		{f.ReadOnly, "--read-only"},
		{f.Alone, "--alone"},
		{f.Exact, "--exact"},
		{f.Keep, "--keep"},
		{f.FollowSize, "--follow-size"},
		{f.Passive, "--passive"},
		{f.Piped, "--piped"},
		{f.NoWait, "--no-wait"},
		{len(visited) > 0, "--visited=" + strings.Join(visited, ",")},
		{f.Prefix != "", "--prefix=" + f.Prefix},
		{f.Notifications != "", "--notifications=" + f.Notifications},
		{f.Colors != "", "--colors=" + f.Colors},
		{f.Sixel != "", "--sixel=" + f.Sixel},
	}...)
}
