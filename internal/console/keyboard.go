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
	covered bool // a notice is on the screen, and output waits for outputMu
	mustAsk bool // the terminal is due to be asked about itself
}

// passKeys returns the reason to end the view, or nil when ctx ends. Keys that follow a switch wait for the next view.
func (c *Console) passKeys(ctx context.Context, v *view) error {
	k := &keyboard{Console: c, view: v}
	defer k.uncover()
	c.strokes, c.input.rest = append(c.strokes, c.scanner.Scan(c.input.rest)...), nil
	chunks := c.input.chunks()
	for {
		k.askIfDue()
		for len(c.strokes) > 0 {
			stroke := c.strokes[0]
			c.strokes = c.strokes[1:]
			if err := k.press(ctx, stroke); err != nil {
				return err
			}
		}
		if chunks == nil && c.options.Piped {
			return k.endInput(ctx)
		}
		select {
		case chunk, open := <-chunks:
			keys := k.takeAnswers(chunk)
			if open && len(keys) == 0 {
				continue
			}
			if c.strokes = c.scanner.Scan(keys); !open {
				// The end of input is no reason to stop watching.
				chunks, c.strokes = nil, k.flush()
			}
		case <-k.nextExpiry():
			c.strokes = k.flush()
		case colors := <-c.Colors:
			c.probe.SetColors(colors)
			k.shareDisplay()
			continue
		case <-ctx.Done():
			return nil
		}
		k.uncover()
	}
}

// endInput passes the end of input on, unless it came of a failing link: that must never end a program.
func (k *keyboard) endInput(ctx context.Context) error {
	if k.pacer.confirm(ctx, confirmTimeout); ctx.Err() != nil || k.view.Info().ReadOnly {
		return nil
	}
	if err := k.view.EndInput(ctx); ctx.Err() == nil && !errors.Is(err, sessions.ErrExited) {
		return err
	}
	return nil
}

// flush gives up waiting for the rest of a sequence.
func (k *keyboard) flush() []hotkey.Stroke {
	return append(k.scanner.Scan(k.probe.Flush()), k.scanner.Flush()...)
}

func (k *keyboard) nextExpiry() <-chan time.Time {
	switch patience := max(k.probe.Patience(), k.scanner.Patience()); {
	case patience > 0:
		return time.After(patience)
	case k.covered:
		return time.After(noticeTime)
	case k.mustAsk:
		return time.After(askRetry)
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
		k.notify(k.help() + " | " + Label(k.view.Session()))
		return nil
	case hotkey.Unbound:
		k.notify("Nothing was sent. " + k.help())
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

func (k *keyboard) help() string {
	return fmt.Sprintf("%s then: d detach, c new, n next, p previous, %[1]s itself", k.options.Prefix)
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
	ring := slices.DeleteFunc(all, func(s sessions.Info) bool {
		return s.ID != current && (s.State != sessions.Running || k.service.WouldLoop(k.caller, s.ID))
	})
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
