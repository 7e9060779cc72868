package jobs

import (
	"cmp"
	"context"
	"syscall"
	"time"

	"github.com/panemux/panemux/sessions"
)

const (
	// A command that is being stopped gets interruptGrace after Ctrl-C, and then
	// up to maxKills SIGKILLs, one for each program that its line goes on to start.
	interruptGrace = time.Second
	killInterval   = 250 * time.Millisecond
	maxKills       = 20

	pollInterval = 50 * time.Millisecond
)

// Stop ends the command that s is running, whether it is a job or was typed.
// If the shell itself will not stop, closeSession is called.
func (b *Board) Stop(ctx context.Context, s *sessions.Session, closeSession func() error) error {
	if j := b.Shell(s).Latest; j != nil && !j.Ended() {
		return j.stop(ctx, s, Terminated, closeSession)
	}
	return stop(ctx, s, func() bool { return isClosed(s.Done()) || s.AtShell() }, closeSession)
}

// stop ends the job, which will then have the given status. It touches no later command.
func (j *Job) stop(ctx context.Context, s *sessions.Session, as Status, closeSession func() error) error {
	j.mu.Lock()
	if !j.Ended() {
		j.stoppedAs = cmp.Or(j.stoppedAs, as)
	}
	j.mu.Unlock()
	_ = j.awaitStart(ctx) // An interrupt before the command has begun would miss it.
	return stop(ctx, s, j.Ended, closeSession)
}

// stop ends what the session is running, until over: with Ctrl-C, then with
// SIGKILL, and if the shell itself is what will not stop, by closing the session.
func stop(ctx context.Context, s *sessions.Session, over func() bool, closeSession func() error) error {
	if over() || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	grace, cancel := context.WithTimeout(ctx, interruptGrace)
	defer cancel()
	_ = s.Send(grace, []byte{'\x03'}) // a program that takes no input is killed below
	poll(grace, over)
	for kills := 0; !over() && ctx.Err() == nil; kills++ {
		if kills == maxKills {
			return closeSession()
		}
		if group, _, _ := s.Foreground(); group > 1 && !s.AtShell() {
			_ = syscall.Kill(-group, syscall.SIGKILL) // it may have just ended
		}
		pause, cancel := context.WithTimeout(ctx, killInterval)
		poll(pause, over)
		cancel()
	}
	return context.Cause(ctx)
}

// poll returns when over does, or ctx ends. Nothing announces the end of a command that someone typed.
func poll(ctx context.Context, over func() bool) {
	for ctx.Err() == nil && !over() {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
		}
	}
}
