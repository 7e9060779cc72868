package sessions

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/panemux/panemux/internal/sys/pty"
)

// endOfInputInterval is the longest that a program waits for an end of file. No event tells that it has read its input.
const endOfInputInterval = 200 * time.Millisecond

var errInterrupted = errors.New("an interrupt discarded the input that the program had not read")

// A backlog is all the input between two interrupts that had to overtake it. It ends with errInterrupted.
type backlog struct {
	ctx     context.Context
	discard context.CancelCauseFunc
}

func (k *keyboard) currentBacklog() backlog {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.backlog.ctx == nil || k.backlog.ctx.Err() != nil {
		k.backlog.ctx, k.backlog.discard = context.WithCancelCause(k.ctx)
	}
	return k.backlog
}

// A sender types one text, in any number of pieces. An interrupt discards what is left of
// it, which would otherwise reach whatever has the terminal next: usually a shell.
type sender struct {
	keyboard *keyboard
	backlog  backlog
}

func (k *keyboard) newSender() *sender { return &sender{keyboard: k, backlog: k.currentBacklog()} }

func (sn *sender) send(ctx context.Context, p []byte) error {
	k := sn.keyboard
	overtakes := k.isHeldUpInterrupt(p)
	if overtakes {
		k.currentBacklog().discard(errInterrupted)
		sn.backlog = k.currentBacklog()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	pending := sn.backlog.ctx
	defer context.AfterFunc(pending, func() { cancel(context.Cause(pending)) })()
	if err := k.take(ctx); err != nil {
		return err
	}
	defer k.release()
	if err := context.Cause(pending); err != nil {
		return err
	}
	if overtakes {
		_ = pty.DiscardInput(k.session.program.Master) // At worst the key waits its turn.
	}
	k.sends.Add(1)
	defer k.session.runner.noteKeys(p, time.Now())
	return k.write(ctx, p)
}

// isHeldUpInterrupt reports whether p is keys such as Ctrl-C, with unread input ahead of them.
// The terminal discards that input when it gets to such a key, but a full one never gets there.
func (k *keyboard) isHeldUpInterrupt(p []byte) bool {
	if len(p) == 0 || p[0] >= ' ' || k.err() != nil {
		return false
	}
	master := k.session.program.Master
	modes, err := pty.Modes(master)
	if err != nil || modes.Lflag&(unix.ISIG|unix.NOFLSH) != unix.ISIG {
		return false
	}
	signals := []byte{modes.Cc[unix.VINTR], modes.Cc[unix.VQUIT], modes.Cc[unix.VSUSP]}
	// A key that is switched off is set to NUL.
	if slices.ContainsFunc(p, func(key byte) bool { return key == 0 || !slices.Contains(signals, key) }) {
		return false
	}
	unread, _ := pty.HasUnreadInput(master)
	return unread
}

// EndInput tells the program that the viewer's input has ended, once it has read the rest. A terminal's
// end of file lasts for one read, so it is given again and again, as a pipe would give it.
// EndInput returns when someone types, the program exits or ctx ends.
func (v *Viewer) EndInput(ctx context.Context) error {
	if v.options.ReadOnly {
		return ErrReadOnly
	}
	k := &v.session.keyboard
	end := endOfInput{keyboard: k, sends: k.sends.Load()}
	for pause := time.Millisecond; !end.overtaken(); pause = min(2*pause, endOfInputInterval) {
		if err := end.offer(ctx); err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-k.ctx.Done():
			return k.err()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// An endOfInput is one call of Viewer.EndInput.
type endOfInput struct {
	keyboard *keyboard
	sends    int64 // keyboard.sends when it began
	asKey    bool  // it was last given outside line mode, where it is a key like any other, to be pressed once
}

func (e *endOfInput) overtaken() bool { return e.keyboard.sends.Load() != e.sends }

func (e *endOfInput) offer(ctx context.Context) error {
	k := e.keyboard
	if err := k.take(ctx); err != nil {
		return err
	}
	defer k.release()
	if err := k.err(); err != nil {
		return err
	}
	master := k.session.program.Master
	modes, modesErr := pty.Modes(master)
	unread, err := pty.HasUnreadInput(master)
	if err := errors.Join(modesErr, err); err != nil {
		return k.explain(ctx, err)
	}
	lineMode := modes.Lflag&unix.ICANON != 0
	if unread || e.asKey && !lineMode || e.overtaken() {
		return nil
	}
	e.asKey = !lineMode
	return k.write(ctx, []byte{modes.Cc[unix.VEOF]})
}
