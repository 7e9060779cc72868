package console

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

// How long a line of ours covers the screen, unless a key is pressed.
const (
	noticeTime   = 4 * time.Second
	greetingTime = time.Second
)

// A stage is what the caller's terminal shows: a lone session, or a desk. Only the keyboard calls it.
// An error from any of its methods ends it.
type stage interface {
	// focus returns the viewer that keys go to, if there is one.
	focus() *service.Viewer
	// goTo gives a session the focus.
	goTo(sessions.Info) error
	takeText(ctx context.Context, text []byte) error
	// obey carries out a command that depends on the stage.
	obey(ctx context.Context, command string) error
	// settle follows whatever has changed.
	settle() error
	// notify shows a line, or with "" takes it away.
	notify(text string)
	// setDisplay tells the caller's sessions, and those to come, what is known of its terminal.
	setDisplay(sessions.Display)
}

// A keyboard passes the caller's keys to one stage, and acts on those meant for us.
type keyboard struct {
	*Console
	stage     stage
	noticeEnd time.Time // zero unless a notice is shown
	mustAsk   bool      // the terminal is due to be asked about itself
}

// A complaintError is shown to the caller, and ends nothing.
type complaintError string

func (e complaintError) Error() string { return string(e) }

// complain makes a complaint of err, unless it is nil.
func complain(err error) error {
	if err == nil {
		return nil
	}
	return complaintError(err.Error())
}

// passKeys returns the reason to end the stage, or nil when ctx ends. Keys that follow a switch wait for the next stage.
func (c *Console) passKeys(ctx context.Context, s stage, wake <-chan struct{}) error {
	k := &keyboard{Console: c, stage: s}
	defer k.clearNotice()
	c.strokes, c.input.rest = append(c.strokes, c.scanner.Scan(c.input.rest)...), nil
	chunks := c.input.chunks()
	for {
		k.askIfDue()
		if err := k.pressAll(ctx); err != nil {
			return err
		}
		switch {
		case chunks == nil && s.focus() == nil:
			return errDetached // Nobody is left to choose a session.
		case chunks == nil && c.options.Piped:
			return k.endInput(ctx)
		}
		k.greetIfDue()
		select {
		case chunk, open := <-chunks:
			keys := k.takeAnswers(chunk)
			if c.strokes = c.scanner.Scan(keys); !open {
				// The end of input is no reason to stop watching.
				chunks, c.strokes = nil, k.flush()
			}
		case <-k.nextExpiry():
			if c.strokes = k.flush(); !time.Now().Before(k.noticeEnd) {
				k.clearNotice()
			}
		case colors := <-c.Colors:
			c.probe.SetColors(colors)
			k.shareDisplay()
		case <-c.layoutsChanged:
			c.loadLayouts()
		case id := <-c.summons:
			if err := k.bear(k.switchTo(c.service.Describe(c.caller, id))); err != nil {
				return err
			}
		case <-wake:
		case <-ctx.Done():
			return nil
		}
	}
}

func (k *keyboard) pressAll(ctx context.Context) error {
	for ctx.Err() == nil {
		if err := k.bear(k.stage.settle()); err != nil || len(k.strokes) == 0 {
			return err
		}
		stroke := k.strokes[0]
		k.strokes, k.greeting = k.strokes[1:], ""
		k.clearNotice()
		var err error
		if stroke.Key == "" {
			err = k.stage.takeText(ctx, stroke.Text)
		} else {
			err = k.obey(ctx, k.options.Bindings[stroke.Key])
		}
		if err := k.bear(err); err != nil {
			return err
		}
	}
	return nil
}

// bear shows a complaint, and returns any other error.
func (k *keyboard) bear(err error) error {
	if _, mild := errors.AsType[complaintError](err); !mild {
		return err
	}
	k.notify(err.Error(), noticeTime)
	return nil
}

// typeInto passes keys to a program.
func (c *Console) typeInto(ctx context.Context, v *service.Viewer, text []byte) error {
	switch err := v.Type(ctx, text); {
	case errors.Is(err, sessions.ErrReadOnly):
		if text[0] != '\x1b' && c.options.Prefix != hotkey.None { // Focus and mouse reports are not keys.
			return complaintError("Read-only: keys are not sent. " + c.howTo("detach") + " detaches.")
		}
	case err != nil && !errors.Is(err, sessions.ErrExited): // The viewer has the last output still to come.
		return err
	}
	return nil
}

// howTo names the keys that give a command.
func (c *Console) howTo(command string) string {
	return fmt.Sprintf("%s then %s", c.options.Prefix, c.options.Bindings.keysOf(command))
}

// endInput passes the end of input on, unless it came of a failing link: that must never end a program.
func (k *keyboard) endInput(ctx context.Context) error {
	v := k.stage.focus()
	if k.pacer.confirm(ctx, confirmTimeout); ctx.Err() != nil || v.Info().ReadOnly {
		return nil
	}
	if err := v.EndInput(ctx); ctx.Err() == nil && !errors.Is(err, sessions.ErrExited) {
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
	case !k.noticeEnd.IsZero():
		return time.After(time.Until(k.noticeEnd))
	case k.mustAsk, k.greeting != "":
		return time.After(askRetry)
	}
	return nil
}

func (k *keyboard) greetIfDue() {
	if k.greeting != "" && k.shown.Load() {
		k.notify(k.greeting, greetingTime)
	}
}

func (k *keyboard) notify(text string, lasting time.Duration) {
	k.greeting, k.noticeEnd = "", time.Now().Add(lasting)
	k.stage.notify(Printable(text))
}

func (k *keyboard) clearNotice() {
	if !k.noticeEnd.IsZero() {
		k.noticeEnd = time.Time{}
		k.stage.notify("")
	}
}
