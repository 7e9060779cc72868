package verbs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

const (
	commandKeys = "dcnp?"

	// noticeTime is how long a line of ours covers the screen, unless a key is pressed.
	noticeTime = 4 * time.Second
)

// A keyboard passes the caller's keys to one view, and acts on those meant for us.
type keyboard struct {
	*attachment
	view    *view
	scanner *hotkey.Scanner
	covered bool // a notice is on the screen, and output waits for outputMu
}

// passKeys returns the reason to end the view, or nil when ctx ends.
func (a *attachment) passKeys(ctx context.Context, v *view) error {
	k := &keyboard{attachment: a, view: v, scanner: hotkey.NewScanner(a.prefix, commandKeys)}
	defer k.uncover()
	chunks := a.input.chunks()
	var expired <-chan time.Time
	for {
		var strokes []hotkey.Stroke
		select {
		case chunk, open := <-chunks:
			if strokes = k.scanner.Scan(a.probeColors(v, chunk)); !open {
				// The end of input is no reason to stop watching.
				chunks, strokes = nil, k.scanner.Flush()
			}
		case <-expired:
			strokes = k.scanner.Flush()
		case colors := <-a.Colors:
			a.colors.learn(v, colors)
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
		return k.switchTo(k.sibling())
	case 'n':
		return k.switchTo(k.neighbour(+1))
	case 'p':
		return k.switchTo(k.neighbour(-1))
	case '?':
		k.notify(fmt.Sprintf("%s then: d detach, c new, n next, p previous, %[1]s itself | %s", k.prefix, label(k.view.session.Info())))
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
	if text[0] != '\x1b' && k.prefix != hotkey.None {
		k.notify(fmt.Sprintf("Read-only: keys are not sent. %s then d detaches.", k.prefix))
	}
}

func (k *keyboard) switchTo(s *sessions.Session, err error) error {
	if err != nil {
		k.notify(err.Error())
		return nil
	}
	return &switchError{to: s}
}

// sibling starts a shell where the viewed session is, under the same confinement.
func (k *keyboard) sibling() (*sessions.Session, error) {
	spec := k.shellBeside(k.view.session)
	spec.Size = k.Terminal.Size()
	return k.service.Create(k.Caller, spec)
}

// neighbour returns the running session that is step places along the list, which wraps.
func (k *keyboard) neighbour(step int) (*sessions.Session, error) {
	current := k.view.session
	ring := slices.DeleteFunc(k.service.Visible(k.Caller), func(s *sessions.Session) bool {
		return s != current && s.Info().State != sessions.Running
	})
	if len(ring) < 2 {
		return nil, errors.New("there is no other running session")
	}
	return k.session(keys.View, ring[(slices.Index(ring, current)+step+len(ring))%len(ring)].ID())
}

// notify covers the top row with text, and holds back output until uncover.
func (k *keyboard) notify(text string) {
	if !k.covered {
		k.outputMu.Lock()
		k.covered = true
	}
	_ = k.deliver(hotkey.Banner(printable(text)), k.resume) // A broken link fails the next output too.
}

func (k *keyboard) uncover() {
	if k.covered {
		k.covered = false
		k.view.Repaint()
		k.outputMu.Unlock()
	}
}
