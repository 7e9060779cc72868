package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/sessions"
)

const (
	commandKeys = "dcnp?"

	// noticeTime is how long a line of ours covers the screen, unless a key is pressed.
	noticeTime = 4 * time.Second
)

// A keyboard passes the caller's keys to one view, and acts on those meant for us.
type keyboard struct {
	*Console
	view    *view
	scanner *hotkey.Scanner
	covered bool // a notice is on the screen, and output waits for outputMu
}

// passKeys returns the reason to end the view, or nil when ctx ends.
func (c *Console) passKeys(ctx context.Context, v *view) error {
	k := &keyboard{Console: c, view: v, scanner: hotkey.NewScanner(c.options.Prefix, commandKeys)}
	defer k.uncover()
	chunks := c.input.chunks()
	var expired <-chan time.Time
	for {
		var strokes []hotkey.Stroke
		select {
		case chunk, open := <-chunks:
			if strokes = k.scanner.Scan(c.probeColors(v, chunk)); !open {
				// The end of input is no reason to stop watching.
				chunks, strokes = nil, k.scanner.Flush()
			}
		case <-expired:
			strokes = k.scanner.Flush()
		case colors := <-c.Colors:
			c.colors.learn(v, colors)
			continue
		case <-ctx.Done():
			return nil
		}
		k.uncover()
		for _, stroke := range strokes {
			if err := k.press(ctx, stroke); err != nil {
				return err
			}
		}
		expired = k.nextExpiry()
	}
}

func (k *keyboard) nextExpiry() <-chan time.Time {
	if patience := k.scanner.Patience(); patience > 0 {
		return time.After(patience)
	}
	if k.covered {
		return time.After(noticeTime)
	}
	return nil
}

func (k *keyboard) press(ctx context.Context, stroke hotkey.Stroke) error {
	switch stroke.Command {
	case 'd':
		return errDetached
	case 'c':
		return k.switchTo(k.service.CreateBeside(k.caller, k.view.Session().ID, k.Terminal.Size()))
	case 'n':
		return k.switchTo(k.neighbour(+1))
	case 'p':
		return k.switchTo(k.neighbour(-1))
	case '?':
		k.notify(fmt.Sprintf("%s then: d detach, c new, n next, p previous, %[1]s itself | %s", k.options.Prefix, Label(k.view.Session())))
		return nil
	}

	switch err := k.view.Type(ctx, stroke.Text); {
	case errors.Is(err, sessions.ErrReadOnly):
		k.refuse(stroke.Text)
	case err != nil && !errors.Is(err, sessions.ErrExited): // The viewer has the last output still to come.
		return err
	}
	return nil
}

// refuse tells a read-only viewer that its keys go nowhere. Focus and mouse reports are not keys.
func (k *keyboard) refuse(text []byte) {
	if text[0] != '\x1b' && k.options.Prefix != hotkey.None {
		k.notify(fmt.Sprintf("Read-only: keys are not sent. %s then d detaches.", k.options.Prefix))
	}
}

func (k *keyboard) switchTo(session sessions.Info, err error) error {
	if err != nil {
		k.notify(err.Error())
		return nil
	}
	return &switchError{to: session.ID}
}

// neighbour returns the running session that is step places along the list, which wraps.
func (k *keyboard) neighbour(step int) (sessions.Info, error) {
	all, err := k.service.List(k.caller)
	current := k.view.Session().ID
	ring := slices.DeleteFunc(all, func(s sessions.Info) bool { return s.ID != current && s.State != sessions.Running })
	if len(ring) < 2 {
		return sessions.Info{}, cmp.Or(err, errors.New("there is no other running session"))
	}
	here := slices.IndexFunc(ring, func(s sessions.Info) bool { return s.ID == current })
	return ring[(here+step+len(ring))%len(ring)], nil
}

// notify covers the top row with text, and holds back output until uncover.
func (k *keyboard) notify(text string) {
	if !k.covered {
		k.outputMu.Lock()
		k.covered = true
	}
	_ = k.Send(hotkey.Banner(Printable(text)), k.resume) // A broken link fails the next output too.
}

func (k *keyboard) uncover() {
	if k.covered {
		k.covered = false
		k.view.Repaint()
		k.outputMu.Unlock()
	}
}
