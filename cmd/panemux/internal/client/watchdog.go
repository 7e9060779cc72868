package client

import (
	"context"
	"errors"
	"io"
	"time"
)

// answerTime is how long a server has to say that a verb's time is up.
const answerTime = 2 * time.Second

var errNoAnswer = errors.New("timed out, and the server is not answering")

// A watchdog keeps a verb's time limit when the server cannot, being stopped or away.
type watchdog struct {
	deadline time.Time   // zero without a limit
	timer    *time.Timer // nil likewise
	cancel   context.CancelCauseFunc
}

// newWatchdog returns a context that ends once limit has passed and the server is silent. Zero is no limit.
func newWatchdog(ctx context.Context, limit time.Duration) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watchdog{cancel: cancel}
	if limit > 0 {
		w.deadline = time.Now().Add(limit)
		w.timer = time.AfterFunc(limit+answerTime, func() { cancel(errNoAnswer) })
	}
	return ctx, w
}

// left is the time that remains, which is never quite none, or zero without a limit.
func (w *watchdog) left() time.Duration {
	if w.timer == nil {
		return 0
	}
	return max(time.Until(w.deadline).Round(time.Millisecond), time.Millisecond)
}

// write does not hold the wait for a slow reader against the server.
func (w *watchdog) write(to io.Writer, data []byte) error {
	if w.timer != nil && w.timer.Stop() {
		defer func() { w.timer.Reset(w.left() + answerTime) }()
	}
	_, err := to.Write(data)
	return err
}

func (w *watchdog) close() {
	if w.timer != nil {
		w.timer.Stop()
	}
	w.cancel(nil)
}
