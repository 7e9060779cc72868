package console

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// ShowOrStart is Show for the session of this name, which is started if need be. One that has
// exited is replaced, but its result is given first.
func (c *Console) ShowOrStart(ctx context.Context, start service.Start) error {
	c.Inquire(ctx)
	start.Size = c.Terminal.Size()
	session, created, err := c.service.FindOrCreate(c.caller, start)
	if err != nil {
		return err
	}
	if created || session.State == sessions.Running || session.Name != start.Name && session.Label() != start.Name || !c.service.May(c.caller, keys.Manage, session.ID) {
		return c.Show(ctx, session.ID)
	}
	return c.show(ctx, func(ctx context.Context) error {
		if err := c.giveResult(ctx, session, start.Argv); err != nil {
			return err
		}
		start.Size = c.Terminal.Size() // It may have changed during the wait.
		successor, err := c.service.Restart(c.caller, start)
		if err != nil {
			return err
		}
		return &switchError{to: successor.ID}
	})
}

// giveResult shows a person how a session ended, and waits for a key. It returns the outcome if they
// would rather leave it be. Nobody is asked after a reboot, which leaves no status to read.
func (c *Console) giveResult(ctx context.Context, session sessions.Info, next []string) error {
	if session.ExitCode == nil {
		return nil
	}
	successor := "a shell"
	if len(next) > 0 {
		successor = quote.Printable(next[0])
	}
	status := fmt.Sprintf("%s exited with status %d", Label(session), *session.ExitCode)
	if c.Terminal == nil {
		c.Warnf("%s; its output is in the history of the session that replaces it", status)
		return nil
	}
	l, err := c.join(ctx, session.ID)
	if err != nil {
		return err
	}
	err = l.exchange(ctx)
	goodbye := l.viewer.Leave()
	if !errors.Is(err, sessions.ErrExited) {
		return err
	}
	question := fmt.Appendf(goodbye, "[%s. Press Enter for %s in its place, or Ctrl-C to leave it]\r\n", status, successor)
	if err := c.Send(question, c.resume); err != nil {
		return err
	}
	if stay, err := c.awaitKey(ctx); stay || err != nil {
		return err
	}
	return service.Outcome(session)
}

// awaitKey reports whether the next key is one to go on with. Text is kept for the program; a lone Enter is not.
func (c *Console) awaitKey(ctx context.Context) (goOn bool, err error) {
	typed := make([]byte, inputChunkSize)
	for len(c.strokes) == 0 {
		n, err := c.Input(ctx).Read(typed)
		if errors.Is(err, io.EOF) || hotkey.Key('c').In(typed[:n]) || hotkey.Key('d').In(typed[:n]) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		if typed[0] != '\x1b' { // A terminal's report, such as of focus, is no answer.
			c.strokes = c.scanner.Scan(typed[:n])
		}
	}
	first := &c.strokes[0]
	if first.Text = bytes.TrimPrefix(first.Text, []byte("\r")); len(first.Text) == 0 {
		c.strokes = c.strokes[1:]
	}
	return c.options.Bindings[first.Key] != "detach", nil
}
