package console

import (
	"bytes"
	"context"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/panemux/panemux/internal/console/overlay"
	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// repeatTime is how soon after one resize the key for another needs no prefix.
const repeatTime = 600 * time.Millisecond

var steps = map[string]image.Point{"left": {-1, 0}, "right": {1, 0}, "up": {0, -1}, "down": {0, 1}}

// An errand is what a key calls for that may wait, on a program or the disk, and so is done without the desk's lock. It may be nil.
type errand func(context.Context) error

func (d *desk) do(ctx context.Context, decide func() errand) error {
	d.mu.Lock()
	d.settled = false
	work := decide()
	d.mu.Unlock()
	if work == nil {
		return nil
	}
	return work(ctx)
}

func complaining(text string) errand {
	return func(context.Context) error { return complaintError(text) }
}

func (d *desk) typing(p *pane, text []byte) errand {
	if p == nil || len(text) == 0 {
		return nil
	}
	return func(ctx context.Context) error { return d.typeInto(ctx, p.viewer, text) }
}

func (d *desk) goTo(session sessions.Info) error {
	return d.do(d.ctx, func() errand {
		if _, listed := d.session(session.ID); !listed {
			d.remember(session)
		}
		d.switcher, d.prompt, d.help = nil, nil, nil
		return d.focusLocked(session.ID)
	})
}

// focusLocked moves the focus, and tells the programs that have asked to know.
func (d *desk) focusLocked(id string) errand {
	from, to := d.panes[d.scene.focus], d.panes[id]
	if id == "" || id == d.scene.focus {
		return nil
	}
	d.setFocusLocked(id)
	var reports []errand
	for _, p := range []*pane{from, to} {
		if p != nil {
			reports = append(reports, d.typing(p, p.screen.AppendFocus(nil, p == to)))
		}
	}
	return inTurn(reports...)
}

func inTurn(errands ...errand) errand {
	return func(ctx context.Context) (err error) {
		for _, work := range errands {
			if work != nil && err == nil {
				err = work(ctx)
			}
		}
		return err
	}
}

func (d *desk) obey(ctx context.Context, command string) error {
	return d.do(ctx, func() errand {
		d.switcher, d.prompt, d.help = nil, nil, nil
		session, _ := d.session(d.scene.focus)
		switch command {
		case "switch":
			d.openSwitcherLocked()
		case "copy":
			return d.copyLocked(d.plan.Pane(session.ID), false)
		case "copy-page-up":
			return d.copyLocked(d.plan.Pane(session.ID), false, hotkey.Press{Name: "PageUp"})
		case "rename":
			d.askNameLocked(session)
		case "close":
			d.askToCloseLocked(session)
		case "help":
			d.help = d.options.Bindings.help(d.options.Prefix)
		default:
			return d.paneCommandLocked(command)
		}
		return nil
	})
}

func (d *desk) paneCommandLocked(command string) errand {
	if !d.tree.IsSplit() {
		return complaining(d.onlyOnePane())
	}
	here, order := d.scene.focus, d.tree.Sessions()
	plan, _ := d.tree.Arrange(paneRoom(d.size))
	side, resizing := strings.CutPrefix(command, "resize-")
	d.scene.zoomed[here] = command == "zoom" && !d.scene.zoomed[here]
	switch step := steps[side]; {
	case command == "next-pane":
		return d.focusLocked(order[(slices.Index(order, here)+1)%len(order)])
	case command == "even":
		return d.reshaping(func(tree layout.Tree, _ string) layout.Tree { return tree.Even() })
	case command == "break":
		return d.reshaping(layout.Tree.Without)
	case resizing:
		split := layout.Column
		if d.lastResize = time.Now(); step.X != 0 {
			split = layout.Row
		}
		if edge, ok := plan.Edge(here, split); ok {
			return d.reshaping(func(tree layout.Tree, _ string) layout.Tree { return tree.Move(edge, edge.Line.Min.Add(step)) })
		}
	case step != image.Point{}:
		return d.focusLocked(plan.Neighbour(here, step))
	}
	return nil
}

func (c *Console) onlyOnePane() string {
	return "There is only one pane. " + c.howTo("split-right") + " splits it."
}

func (d *desk) reshaping(change func(tree layout.Tree, id string) layout.Tree) errand {
	return func(context.Context) error {
		defer d.loadLayouts()
		if d.options.ReadOnly {
			return errStaysAsItIs
		}
		return complain(d.service.Reshape(d.caller, d.scene.focus, change))
	}
}

// takeText acts on the start of text, and leaves the rest for a desk that has settled since.
func (d *desk) takeText(ctx context.Context, stroke hotkey.Stroke) error {
	rest := stroke.Text
	defer func() {
		if len(rest) > 0 {
			d.strokes = slices.Insert(d.strokes, 0, hotkey.Stroke{Text: rest})
		}
	}()
	typed, _, _ := bytes.Cut(rest, []byte("\x1b[<")) // as far as a mouse report
	if stroke.Pasted {
		typed = rest
	}
	if v := d.reader(); v != nil && len(typed) > 0 && (stroke.Pasted || time.Since(d.lastResize) > repeatTime) {
		rest = rest[len(typed):]
		return d.typeInto(ctx, v, typed)
	}
	return d.do(ctx, func() errand {
		if stroke.Pasted {
			rest = nil
			return d.pasteLocked(stroke.Text)
		}
		for press := range hotkey.Presses(stroke.Text) {
			rest = rest[len(press.Sent):]
			if work := d.pressLocked(press); work != nil || !d.covered() || d.mayLeaveCopyLocked() {
				return work
			}
		}
		return nil
	})
}

// reader returns the viewer of the program that has the keys, if one has.
func (d *desk) reader() service.Viewer {
	d.mu.Lock()
	defer d.mu.Unlock()
	session, _ := d.session(d.scene.focus)
	if p := d.panes[session.ID]; p != nil && !d.covered() && session.State == sessions.Running {
		return p.viewer
	}
	return nil
}

// pasteLocked never takes pasted text for commands.
func (d *desk) pasteLocked(text []byte) errand {
	if !d.hasField() {
		return complaining("Nothing was pasted, since no program has the keys.")
	}
	for press := range hotkey.Presses(text) {
		if press.Text() != "" {
			d.pressLocked(press)
		}
	}
	return nil
}

func (d *desk) pressLocked(press hotkey.Press) errand {
	p := d.panes[d.scene.focus]
	session, _ := d.session(d.scene.focus)
	switch command := d.options.Bindings[press.Name]; {
	case d.help != nil:
		if press.Name != "" {
			d.help = nil
		}
	case d.prompt != nil:
		return d.answerLocked(press)
	case d.switcher != nil:
		return d.chooseLocked(press)
	case press.Mouse != nil:
		return d.pointLocked(*press.Mouse)
	case p == nil:
	case p.copying != nil:
		return d.copyLocked(d.plan.Pane(session.ID), false, press)
	case strings.HasPrefix(command, "resize-") && press.Text() == "" && time.Since(d.lastResize) <= repeatTime:
		return d.paneCommandLocked(command)
	case session.State == sessions.Running:
		d.lastResize = time.Time{}
		return d.typing(p, press.Sent)
	case press.Name == "Enter" && !d.options.ReadOnly:
		return d.opening(func() (sessions.Info, error) { return d.service.Respawn(d.caller, session.ID) })
	case press.Name != "":
		return complaining("The program has exited. Enter runs it again; " + d.howTo("close") + " closes it.")
	}
	return nil
}

// opening goes to the session that start returns.
func (d *desk) opening(start func() (sessions.Info, error)) errand {
	return func(context.Context) error {
		session, err := start()
		if err != nil {
			return complain(err)
		}
		d.loadLayouts()
		return d.goTo(session)
	}
}

func (d *desk) openSwitcherLocked() {
	selected := d.scene.focus
	var latest time.Time
	for _, s := range d.sessions {
		if d.scene.focus == "" && isLive(s) && s.LastActivity.After(latest) {
			selected, latest = s.ID, s.LastActivity
		}
	}
	if marked := d.inNeed(d.sessions); d.scene.focus == "" && len(marked) > 0 {
		selected = marked[0].ID
	}
	d.switcher = overlay.NewSwitcher(selected, !d.options.ReadOnly && d.service.MaySomewhere(d.caller, keys.Create))
	if d.onlyHost != "" {
		d.switcher.Narrow(d.onlyHost + "/")
	}
	d.onlyHost = ""
	d.switcher.SetEntries(d.entries())
}

func (d *desk) chooseLocked(press hotkey.Press) errand {
	action := d.switcher.Press(press, areaOf(d.size))
	entry, _ := d.switcher.Selected()
	session, listed := d.session(entry.ID)
	switch action {
	case overlay.Cancel:
		d.switcher = nil
	case overlay.Rename:
		d.askNameLocked(session)
	case overlay.Close:
		d.askToCloseLocked(session)
	case overlay.Open:
		size := d.size
		return d.opening(func() (sessions.Info, error) {
			if listed {
				d.greet(session)
				return session, nil
			}
			return d.begin(d.service.OrderNamed(d.caller, entry.Name), size)
		})
	}
	return nil
}

// A prompt is a question on the last row.
type prompt struct {
	overlay.Field
	yesOrNo bool
	act     func(answer string) error
}

func (d *desk) askNameLocked(session sessions.Info) {
	d.prompt = &prompt{Field: overlay.Field{Label: "Name: ", Text: session.Name}, act: func(name string) error {
		_, err := d.service.Modify(d.caller, session.ID, service.Change{Name: new(strings.TrimSpace(name))})
		return err
	}}
}

func (d *desk) askToCloseLocked(session sessions.Info) {
	d.prompt = &prompt{Field: overlay.Field{Label: "Close " + Label(session) + "? (y/n) "}, yesOrNo: true, act: func(string) error {
		if err := d.service.Close(d.caller, session.ID); err != nil {
			return err
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.forget(session.ID) // before any key that was typed ahead
		return nil
	}}
}

func (d *desk) answerLocked(press hotkey.Press) errand {
	asked := d.prompt
	switch {
	case press.Name == "":
		return nil
	case asked.yesOrNo && press.Name == "y", !asked.yesOrNo && press.Name == "Enter":
		if d.prompt = nil; d.options.ReadOnly {
			return complaining("Read-only: the session stays as it is.")
		}
		return func(context.Context) error { return complain(asked.act(asked.Text)) }
	case asked.yesOrNo, overlay.Cancels(press):
		d.prompt = nil
	default:
		asked.Press(press)
	}
	return nil
}
