package hold

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/sessions"
)

const (
	shellName = "shell"

	// returnTime is how long a hub that has been reached before, or has yet to answer, is waited for. It may be restarting.
	returnTime = 15 * time.Second
)

var errShellExited = errors.New("the shell has exited")

// holdShell returns an error only if it has opened none.
func (r *run) holdShell(ctx context.Context, status int) error {
	if r.ReadOnly {
		return errors.New("with --join-role watcher, nobody could type in it")
	}
	now := r.Link.await(ctx, returnTime, func(now linkState) bool {
		return now.online() || now.refused() || now.tried && !now.joined()
	})
	if !now.online() {
		return now.err
	}
	// It is no login shell, whose profile would replace the job's PATH.
	shell, err := r.start(sessions.Spec{Name: shellName, Argv: []string{r.service.Launcher.Shell()}, Env: shellEnvironment(r.Env)})
	if err != nil {
		return err
	}
	outcome := "has succeeded"
	if status != 0 {
		outcome = fmt.Sprintf("has failed with status %d", status)
	}
	message := fmt.Sprintf("%.200s %s", mask(quote.Line(r.Argv...), r.Token), outcome)
	if err := r.service.Notify(r.caller, shell.ID(), "", message); err != nil {
		return err
	}
	r.say("the step %s. A shell is open until it exits, or nobody has been attached for %s:", outcome, brief(r.Wait))
	r.sayWays(shellName)
	r.say("the hold is over: %v", r.outlast(ctx, shell))
	return nil
}

// brief writes 30m for 30m0s.
func brief(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// outlast returns the reason to hold shell no longer.
func (r *run) outlast(ctx context.Context, shell *sessions.Session) error {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	watching.Go(func() { end(r.Link.await(ctx, 0, linkState.refused).err) })
	watching.Go(func() { end(r.awaitDesertion(ctx)) })
	select {
	case <-shell.Done():
		return errShellExited
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// awaitDesertion returns once no running session has had a viewer for r.Wait. Whoever came for the shell may have gone on to another.
func (r *run) awaitDesertion(ctx context.Context) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	deserted := time.AfterFunc(math.MaxInt64, func() { end(fmt.Errorf("nobody has been attached for %s", brief(r.Wait))) })
	defer deserted.Stop()
	events := r.service.Sessions.Subscribe()
	defer func() { events.Close() }()
	for was := true; ctx.Err() == nil; {
		running := slices.DeleteFunc(r.service.Sessions.List(), func(s *sessions.Session) bool { return s.Info().State != sessions.Running })
		attached := anyViewed(running)
		if attached {
			deserted.Stop()
		} else if was {
			deserted.Reset(r.Wait)
		}
		was = attached
		if _, err := events.Next(ctx); errors.Is(err, sessions.ErrLimit) {
			events = r.service.Sessions.Subscribe()
		} else if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
