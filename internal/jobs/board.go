package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/panemux/panemux/sessions"
)

const (
	defaultQuietLimit = 120 * time.Second
	maxSummaries      = 20
)

// A Board follows the jobs of a store's sessions.
type Board struct {
	store *sessions.Store
	log   *slog.Logger

	ctx       context.Context
	cancel    context.CancelFunc
	followers sync.WaitGroup

	mu     sync.Mutex
	shells map[*sessions.Session]*Shell
	spares []chan struct{} // oldest first; see Expire
}

// A Shell is what is known of one session's jobs.
type Shell struct {
	// Now tells of the latest job, unless something else has the terminal.
	Now        State
	Latest     *Job      // nil if there has been none
	History    []Summary // of those that have ended, oldest first
	QuietLimit time.Duration

	spare bool
}

// NewBoard returns a board, which the caller must close.
func NewBoard(store *sessions.Store, log *slog.Logger) *Board {
	ctx, cancel := context.WithCancel(context.Background())
	return &Board{store: store, log: log, ctx: ctx, cancel: cancel, shells: map[*sessions.Session]*Shell{}}
}

// Close stops following jobs, and leaves them running. No call may be in progress.
func (b *Board) Close() {
	b.cancel()
	b.followers.Wait()
}

// shellLocked makes the entry for s if need be, and then forgets the sessions that are gone.
func (b *Board) shellLocked(s *sessions.Session) *Shell {
	if b.shells[s] == nil {
		listed := map[*sessions.Session]bool{}
		for _, other := range b.store.List() {
			listed[other] = true
		}
		maps.DeleteFunc(b.shells, func(other *sessions.Session, _ *Shell) bool { return !listed[other] })
		b.shells[s] = &Shell{QuietLimit: defaultQuietLimit}
	}
	return b.shells[s]
}

// SetQuietLimit changes the QuietLimit of s.
func (b *Board) SetQuietLimit(s *sessions.Session, limit time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.shellLocked(s).QuietLimit = limit
}

// Shell tells of s as it is now.
func (b *Board) Shell(s *sessions.Session) Shell {
	b.mu.Lock()
	shell := *cmp.Or(b.shells[s], &Shell{QuietLimit: defaultQuietLimit})
	shell.History, shell.Now.Status = slices.Clone(shell.History), Completed
	if shell.Latest != nil {
		shell.Now = shell.Latest.State()
	}
	b.mu.Unlock()

	switch {
	case shell.Now.Status == Running:
	case isClosed(s.Done()):
		shell.Now.Status, shell.Now.ExitCode = Terminated, s.Info().ExitCode
	case !s.AtShell():
		_, name, _ := s.Foreground()
		shell.Now = State{Status: Running, Command: name}
	}
	return shell
}

// Start returns once the shell has begun the command. If the shell itself will not stop
// at the request's limit, closeSession is called.
func (b *Board) Start(ctx context.Context, s *sessions.Session, request Request, closeSession func() error) (*Job, error) {
	j := newJob(request)
	if err := b.launch(s, j); err != nil {
		return nil, err
	}
	if request.Limit > 0 {
		b.follow(func() {
			select {
			case <-time.After(request.Limit):
				_ = j.stop(b.ctx, s, OverLimit, closeSession) // The job's state shows a failure: it goes on running.
			case <-j.done:
			}
		})
	}
	return j, j.awaitStart(ctx)
}

func (b *Board) launch(s *sessions.Session, j *Job) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	shell := b.shellLocked(s)
	previous := shell.Latest
	if previous != nil && !previous.Ended() {
		return fmt.Errorf("the session is still running %.100q; wait for it, or kill it", previous.request.Command)
	}
	shell.Latest = j
	b.follow(func() {
		defer b.finish(shell, j, previous)
		j.err = errors.New("the server failed while it followed the command") // unless run returns
		j.exitCode, j.err = j.run(b.ctx, s)
	})
	return nil
}

func (b *Board) finish(shell *Shell, j, previous *Job) {
	summary := j.Summary()
	b.mu.Lock()
	defer b.mu.Unlock()
	if isClosed(j.started) {
		shell.History = append(shell.History[max(len(shell.History)+1-maxSummaries, 0):], summary)
	} else {
		shell.Latest = previous // it was refused, and changed nothing
	}
	close(j.done)
}

// follow runs f in the background, where a panic must not end the server.
func (b *Board) follow(f func()) {
	b.followers.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				b.log.Error("panic in a job", "cause", cause, "stack", string(debug.Stack()))
			}
		}()
		f()
	})
}

// Await waits until s runs no command, or ctx ends. It returns how things then stand.
func (b *Board) Await(ctx context.Context, s *sessions.Session) State {
	if j := b.Shell(s).Latest; j != nil {
		select {
		case <-j.done:
		case <-ctx.Done():
		}
	}
	poll(ctx, func() bool { return b.Shell(s).Now.Status != Running })
	return b.Shell(s).Now
}
