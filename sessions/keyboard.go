package sessions

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panemux/panemux/internal/sys/brisk"
	"github.com/panemux/panemux/internal/sys/pty"
)

// maxReplies bounds the answers waiting for a program that asks and does not read. More are dropped.
const maxReplies = 1 << 20

// A keyboard is the way into a session's program, for one typist at a time and for the emulator's replies.
type keyboard struct {
	session *Session
	token   chan struct{} // full while someone holds the keyboard
	inputs  atomic.Int64  // counts writes, after which output is sent without delay
	sends   atomic.Int64  // counts those of them that someone typed
	stint   atomic.Pointer[stint]
	ctx     context.Context // its cause is why the program takes no more input
	stop    context.CancelCauseFunc

	mu      sync.Mutex
	backlog backlog
	replies []byte // answers to queries, on their way to the program
}

func (k *keyboard) err() error { return context.Cause(k.ctx) }

func (k *keyboard) take(ctx context.Context) error {
	select {
	case k.token <- struct{}{}:
		return nil
	case <-k.ctx.Done():
		return k.err()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// tryTake fails if someone holds the keyboard, or the program takes no more input.
func (k *keyboard) tryTake() bool {
	if k.err() != nil {
		return false
	}
	select {
	case k.token <- struct{}{}:
		return true
	default:
		return false
	}
}

func (k *keyboard) release() { <-k.token }

// writeNow is for the holder of the keyboard. It returns how much of p the terminal had room for.
func (k *keyboard) writeNow(p []byte) int {
	k.inputs.Add(1)
	return brisk.Offer(k.session.program.Master, p)
}

// write is for the holder of the keyboard.
func (k *keyboard) write(ctx context.Context, p []byte) error {
	if err := cmp.Or(k.err(), context.Cause(ctx)); err != nil {
		return err
	}
	k.inputs.Add(1)
	program := k.session.program
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = program.Master.SetWriteDeadline(time.Now())
		close(interrupted)
	})
	_, err := program.Master.Write(p)
	if !stop() {
		<-interrupted
		_ = program.Master.SetWriteDeadline(time.Time{})
	}
	if err == nil {
		return nil
	}
	return k.explain(ctx, err)
}

// explain turns a failure of the terminal into its reason.
func (k *keyboard) explain(ctx context.Context, err error) error {
	if _, exited := k.session.program.Status(); exited {
		return cmp.Or(context.Cause(ctx), ErrExited)
	}
	return cmp.Or(context.Cause(ctx), k.err(), fmt.Errorf("%w: %w", ErrWritePTY, err))
}

func (k *keyboard) lineLimit() int {
	if k.err() != nil { // There may be no program, and write says why.
		return 0
	}
	return pty.LineLimit(k.session.program.Master)
}

// queueReplies is called by the pump, which must never wait for the program to read.
func (k *keyboard) queueReplies(replies []byte) {
	if len(replies) == 0 {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.replies) == 0 {
		k.session.store.workers.Go(k.sendReplies)
	}
	if len(k.replies)+len(replies) <= maxReplies {
		k.replies = append(k.replies, replies...)
	}
}

func (k *keyboard) sendReplies() {
	backlog := k.currentBacklog()
	if k.take(k.ctx) == nil {
		_ = k.write(backlog.ctx, k.takeReplies()) // It fails at an interrupt, the program's exit, or a shutdown.
		k.release()
	}
}

// takeReplies is for the holder of the keyboard.
func (k *keyboard) takeReplies() (replies []byte) {
	k.mu.Lock()
	defer k.mu.Unlock()
	replies, k.replies = k.replies, nil
	return replies
}
