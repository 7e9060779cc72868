package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/sessions"
)

// A stage is what the caller's terminal shows: a lone session, or a desk. Only the keyboard calls it.
// An error from any of its methods ends it.
type stage interface {
	// focus returns the viewer that keys go to, if there is one.
	focus() service.Viewer
	// goTo gives a session the focus.
	goTo(sessions.Info) error
	// hold keeps a stroke that has to wait for earlier ones, and reports whether it did.
	hold(hotkey.Stroke) (bool, error)
	takeText(context.Context, hotkey.Stroke) error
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
	notice    notice // the one that is shown
	noticeEnd time.Time
	quiet     time.Time // since when it has waited for input; zero while it acts on some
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
func (c *Console) passKeys(ctx context.Context, s stage, unsettled <-chan struct{}) error {
	k := &keyboard{Console: c, stage: s}
	defer func() {
		c.greeting = cmp.Or(c.greeting, k.notice) // The next stage gives it the time to be read.
		k.clearNotice()
	}()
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
			c.receipts.taken += int64(len(chunk))
			keys := k.takeAnswers(chunk)
			k.quiet = time.Time{}
			if c.strokes = c.scanner.Scan(keys); !open {
				// The end of input is no reason to stop watching.
				chunks, c.strokes = nil, k.flush()
			}
		case <-k.nextExpiry():
			if c.strokes, k.quiet = k.flush(), (time.Time{}); !time.Now().Before(k.noticeEnd) {
				k.clearNotice()
			}
		case <-c.receipts.due():
			c.receipts.issue(c.outboxes.busy() || max(c.probe.Patience(), c.scanner.Patience()) > 0)
		case colors := <-c.Colors:
			c.probe.SetColors(colors)
			k.shareDisplay()
		case looking := <-c.Looking:
			c.gaze.set(looking)
		case <-c.layoutsChanged:
			c.loadLayouts()
		case id := <-c.summons:
			if err := k.bear(k.switchTo(c.service.Describe(c.caller, id))); err != nil {
				return err
			}
		case <-unsettled:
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
		if k.strokes = k.strokes[1:]; !endsClick(stroke) {
			k.greeting = notice{}
			k.clearNotice()
		}
		if err := k.bear(k.press(ctx, stroke)); err != nil {
			return err
		}
	}
	return nil
}

func (k *keyboard) press(ctx context.Context, stroke hotkey.Stroke) error {
	if held, err := k.stage.hold(stroke); held {
		return err
	}
	if stroke.Key != "" {
		k.pour = pour{}
		return k.obey(ctx, k.options.Bindings[stroke.Key])
	}
	focus := k.stage.focus()
	if focus == nil {
		return k.stage.takeText(ctx, stroke)
	}
	if k.pour.spills(focus.ID(), stroke, time.Now()) {
		return complaintError("The rest of the paste was dropped, since its session has gone.")
	}
	err := k.stage.takeText(ctx, stroke)
	if k.pour.taken(focus.ID(), stroke, time.Now()); k.stage.focus() != focus { // by a click, say
		k.pour = pour{}
	}
	return err
}

// bear shows a complaint, and returns any other error.
func (k *keyboard) bear(err error) error {
	if _, mild := errors.AsType[complaintError](err); !mild {
		return err
	}
	k.notify(notice{err.Error(), noticeTime})
	return nil
}

// typeInto passes keys to a program.
func (c *Console) typeInto(ctx context.Context, v service.Viewer, text []byte) error {
	if hotkey.IsOneKey(text) && hotkey.Key('c').In(text) {
		c.outboxes.discard(v.ID()) // As a terminal does with input that has not been read.
	}
	if c.receipts.noteTyping(v); c.outboxes.isClear(v.ID()) { // Most keys need no outbox, whose goroutine would delay them.
		if text = text[v.Offer(text):]; len(text) == 0 {
			return nil
		}
	}
	err := c.post(ctx, v, parcel{len(text), func(ctx context.Context, late bool) error {
		if late {
			return v.Send(ctx, text)
		}
		return v.Type(ctx, text)
	}})
	switch {
	case errors.Is(err, sessions.ErrReadOnly):
		if text[0] != '\x1b' && c.options.Prefix != hotkey.None { // Focus and mouse reports are not keys.
			return complaintError("Read-only: keys are not sent. " + c.howTo("detach") + " detaches.")
		}
	case errors.Is(err, roster.ErrOffline):
		return complaintError("Nothing was sent: " + err.Error() + ".")
	case err != nil && !errors.Is(err, sessions.ErrExited): // The viewer has the last output still to come.
		return err
	}
	return nil
}

// post gives a program input. A caller with no other session to turn to waits for it to be read, as at any terminal.
func (c *Console) post(ctx context.Context, v service.Viewer, p parcel) error {
	if c.receipts.noteTyping(v); !c.options.Layouts {
		return p.deliver(ctx, false)
	}
	return c.outboxes.post(ctx, v.ID(), p)
}

// howTo names the keys that give a command.
func (c *Console) howTo(command string) string {
	return fmt.Sprintf("%s then %s", c.options.Prefix, c.options.Bindings.keysOf(command))
}

// endInput passes the end of input on, unless it came of a failing link: that must never end a program.
func (k *keyboard) endInput(ctx context.Context) error {
	v := k.stage.focus()
	if k.pacer.Confirm(ctx, confirmTimeout); ctx.Err() != nil || v.Info().ReadOnly {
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
	if k.quiet.IsZero() {
		k.quiet = time.Now()
	}
	switch patience := max(k.probe.Patience(), k.scanner.Patience()); {
	case patience > 0:
		return time.After(time.Until(k.quiet.Add(patience)))
	case k.notice != notice{}:
		return time.After(time.Until(k.noticeEnd))
	case k.mustAsk, k.greeting != notice{}:
		return time.After(askRetry)
	}
	return nil
}

func (k *keyboard) greetIfDue() {
	if k.greeting != (notice{}) && k.shown.Load() {
		k.notify(k.greeting)
	}
}

func (k *keyboard) notify(n notice) {
	k.greeting, k.notice, k.noticeEnd = notice{}, n, time.Now().Add(n.lasting)
	k.stage.notify(quote.Printable(n.text))
}

func (k *keyboard) clearNotice() {
	if k.notice != (notice{}) {
		k.notice = notice{}
		k.stage.notify("")
	}
}
