package console

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/console/probe"
	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/sessions"
)

const (
	// A terminal that is going to answer does so within answerGrace of a round trip to its client.
	answerGrace = 500 * time.Millisecond

	// askRetry is the wait before a question is tried again, when output was in its way.
	askRetry = 20 * time.Millisecond
)

// mayAsk reports whether the caller has a terminal that is to be asked about itself.
func (c *Console) mayAsk() bool {
	return c.Terminal != nil && !c.Terminal.Mute && !c.options.Exact && c.options.Display == sessions.Display{}
}

// Inquire finds out about the caller's terminal before a session is started for it: a program
// such as vim asks only once, as it starts.
func (c *Console) Inquire(ctx context.Context) sessions.Display {
	if c.mayAsk() && errors.Join(c.Send(nil, typeOnlyEvent{"prompt"}), c.Send([]byte(c.probe.Ask()))) == nil {
		c.awaitAnswers(ctx)
		c.caller.Display = c.probe.Display()
	}
	return c.caller.Display
}

// awaitAnswers keeps any keys that come meanwhile. It is not for use while the pacer runs.
func (c *Console) awaitAnswers(ctx context.Context) {
	if !c.probe.Expecting() {
		return
	}
	var timing sync.WaitGroup
	defer timing.Wait()
	ctx, cancel := context.WithTimeout(ctx, probe.AnswerTime)
	defer cancel()
	timing.Go(func() {
		if c.Acknowledge != nil {
			_ = c.Acknowledge(ctx) // A broken link ends the input too.
		}
		defer time.AfterFunc(answerGrace, cancel).Stop()
		<-ctx.Done()
	})
	for c.probe.Expecting() && len(c.input.rest) < inputChunkSize {
		select {
		case chunk, open := <-c.input.chunks():
			if !open {
				return
			}
			c.receipts.taken += int64(len(chunk))
			c.input.rest = append(c.input.rest, c.probe.Read(chunk)...)
		case <-ctx.Done():
			return
		}
	}
}

// watchTheme has a terminal that has been asked report the changes of its theme, until stop.
// Stop also takes the answers that are on their way, or they would be typed into the user's own shell.
func (c *Console) watchTheme(ctx context.Context) (stop func()) {
	if c.probe.Asked() {
		_ = c.Send([]byte(probe.Watch)) // A broken link fails the next output too.
	}
	resumed := c.options.Since != nil // An earlier connection may have left it watching.
	return func() {
		if c.probe.Asked() || resumed && c.mayAsk() {
			_ = c.Send([]byte(probe.Unwatch))
			c.awaitAnswers(ctx)
		}
	}
}

// takeAnswers returns chunk less what the terminal says of itself, which the session is told.
// A viewer is first asked when a person presses a key, so that attaching sends no query.
func (k *keyboard) takeAnswers(chunk []byte) (keys []byte) {
	if !k.mayAsk() {
		return chunk
	}
	keys = k.probe.Read(chunk)
	k.shareDisplay()
	v := k.stage.focus()
	k.mustAsk = k.mustAsk || k.probe.Stale() || !k.probe.Asked() && v != nil && !v.Info().ReadOnly && hotkey.IsOneKey(chunk)
	return keys
}

func (k *keyboard) shareDisplay() {
	if display := k.probe.Display(); display != k.caller.Display {
		k.stage.setDisplay(display)
	}
}

// askIfDue never waits for output to make way: the keys behind it may be what stops that output.
func (k *keyboard) askIfDue() {
	if !k.mustAsk || !k.outputMu.TryLock() {
		return
	}
	defer k.outputMu.Unlock()
	if k.shown.Load() {
		k.mustAsk = false
		_ = k.Send([]byte(probe.Watch+k.probe.Ask()), k.resume) // A broken link fails the next output too.
	}
}
