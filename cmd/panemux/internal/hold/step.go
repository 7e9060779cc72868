package hold

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/panemux/panemux/sessions"
)

const (
	stepName = "step"

	// signalTime is how long the step has to act on a signal. GitHub's runner sends its next after 7.5 s.
	signalTime = 5 * time.Second

	// As a shell has them.
	statusCannotRun = 126
	statusNotFound  = 127
	statusSignalled = 128
)

func (r *run) runStep(ctx context.Context) (status int, err error) {
	step, err := r.start(sessions.Spec{Name: stepName, Argv: r.Argv, Env: stepEnvironment(r.Env), Stdin: r.Stdin})
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		r.say("%v", err)
		return statusNotFound, nil
	case errors.Is(err, sessions.ErrSpawn):
		r.say("%v", err)
		return statusCannotRun, nil
	case err != nil:
		return 0, err
	}
	tail := step.Tail(0, true)
	stopAnnouncing := r.announceStep(ctx)
	defer stopAnnouncing()

	// This is not waited for after a signal, since a write to a log that nobody reads cannot be interrupted.
	copied := make(chan error, 1)
	go func() { copied <- r.copyOutput(tail) }()
	select {
	case err = <-copied:
	case <-ctx.Done():
		if info := step.Info(); info.State == sessions.Running {
			_ = syscall.Kill(-info.PID, r.Signal()) // It may have just exited.
		}
		select {
		case err = <-copied:
		case <-time.After(signalTime):
			return statusSignalled + int(r.Signal()), nil
		}
	}
	if err != nil {
		return 0, err
	}
	if code := step.Info().ExitCode; code != nil {
		return *code, nil
	}
	return 0, errors.New("the step has ended, and its status was lost")
}

// announceStep says where the step can be watched: now, or else once the hub is reached, until stop is called.
func (r *run) announceStep(ctx context.Context) (stop func()) {
	announce := func() {
		r.say("watch this step:")
		r.sayWays(stepName)
	}
	now := r.Link.state()
	if now.online() {
		announce()
		return func() {}
	}
	r.say("the step runs without the hub: %v", now.err)
	ctx, cancel := context.WithCancel(ctx)
	var waiting sync.WaitGroup
	waiting.Go(func() {
		if r.Link.await(ctx, 0, linkState.online).online() {
			announce()
		}
	})
	return func() {
		cancel()
		waiting.Wait()
	}
}

// copyOutput returns once the step has exited, and closes tail.
func (r *run) copyOutput(tail *sessions.Tail) error {
	defer tail.Close()
	log := newJobLog(r.Stdout, r.Token)
	for {
		output, gap, err := tail.Next(context.Background())
		if gap != (sessions.Gap{}) {
			r.say("%d bytes of output are missing here", gap.To-gap.From)
		}
		if log.write(output, err != nil); err == nil {
			continue
		}
		if log.err != nil {
			r.say("the log lacks some of the step's output: %v", log.err)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	}
}
