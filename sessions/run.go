package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/panemux/panemux/internal/vt"
	"github.com/panemux/panemux/sessions/internal/shell"
)

const (
	maxCommandLine = 256 << 10

	// A shell that seemed to be at its prompt has this long to take a command. It reads a byte at a time.
	handOverTimeout = 15 * time.Second
	handOverPerByte = 250 * time.Microsecond

	// shellCheckInterval is how often a silent command's shell is checked for being alive.
	shellCheckInterval = time.Second
)

// Why Run refuses. Nothing has been typed.
var (
	ErrBusy       = errors.New("the session is busy")
	ErrNotAtShell = errors.New("the session is not at a shell")
)

// Run runs commandLine in the session's live shell, where viewers see it as if it had been typed.
// It copies what the command writes to output, as plain text with LF line ends, and returns its status.
// If the command ends the shell, that is the session's status. When ctx ends, the command is left running.
func (s *Session) Run(ctx context.Context, commandLine string, output io.Writer) (status int, err error) {
	return s.RunNotify(ctx, commandLine, output, func() {})
}

// RunNotify is Run, and calls started once the shell has begun the command. From then on, input is the command's.
func (s *Session) RunNotify(ctx context.Context, commandLine string, output io.Writer, started func()) (status int, err error) {
	if len(commandLine) > maxCommandLine {
		return 0, fmt.Errorf("%w: a command line may have %d KiB; run a script from a file instead", ErrLimit, maxCommandLine>>10)
	}
	if strings.ContainsRune(commandLine, 0) {
		return 0, errors.New("a command line cannot hold a NUL byte")
	}
	if !s.runner.running.CompareAndSwap(false, true) {
		return 0, fmt.Errorf("%w: another run has not finished", ErrBusy)
	}
	defer s.runner.running.Store(false)

	at, err := s.runner.takePrompt(ctx)
	if err != nil {
		return 0, err
	}
	r := &run{session: s, shellPID: at.pid, job: shell.NewJob(at.syntax, commandLine), tail: s.Tail(-1, true)}
	defer r.tail.Close()
	err = r.start(handOverTimeout + time.Duration(len(commandLine))*handOverPerByte)
	s.keyboard.release()
	if err != nil {
		return 0, err
	}
	return r.collect(ctx, output, sync.OnceFunc(started))
}

// A run is one call of Session.Run.
type run struct {
	session  *Session
	shellPID int
	job      shell.Job
	tail     *Tail
	offset   int64 // at which it began
}

// start hands the job to the shell. It ignores the caller's context, so as not to leave the shell halfway.
func (r *run) start(limit time.Duration) error {
	s := r.session
	ctx, cancel := context.WithTimeoutCause(s.store.ctx, limit, fmt.Errorf("%w: its shell does not answer", ErrBusy))
	defer cancel()
	curtain := r.job.Curtain()
	s.mu.Lock() // No output comes between the curtain and the taking of the replies.
	s.runner.curtain.Store(curtain)
	r.offset = s.journal.End()
	s.noteHandOverLocked(&handOver{Offset: r.offset, Marker: r.job.StartMarker()})
	// Answers to what the prompt asked would otherwise wait for the keyboard, and reach the command.
	opening := slices.Concat(s.keyboard.takeReplies(), r.job.Opening())
	s.mu.Unlock()
	s.runner.began(r)

	err := r.handOver(ctx, opening, curtain)
	if err == nil {
		s.endHandOver()
		return nil
	}
	s.runner.curtain.Store(nil)
	if err := s.keyboard.err(); err != nil {
		return err
	}
	if s.runner.interrupt() == nil { // It discards what was typed, which must not run later.
		s.endHandOver()
	}
	return cmp.Or(context.Cause(ctx), err)
}

// handOver types the job's opening, answers with its script, and waits for the curtain to lift.
func (r *run) handOver(ctx context.Context, opening []byte, curtain *shell.Curtain) error {
	s := r.session
	err := s.keyboard.write(ctx, opening)
	for err == nil {
		select {
		case ready := <-curtain.Ready():
			err = s.keyboard.write(ctx, r.job.Script(ready))
		case <-curtain.Lifted():
			return nil
		case <-s.done:
			err = ErrExited
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if isClosed(curtain.Lifted()) { // The command ran, and has already ended the shell.
		return nil
	}
	return err
}

// collect copies the command's output until it ends.
func (r *run) collect(ctx context.Context, output io.Writer, started func()) (int, error) {
	var plain vt.Plain
	var text []byte
	results := r.job.Output()
	for {
		data, err := r.next(ctx)
		if errors.Is(err, io.EOF) {
			return r.session.exitStatus()
		}
		if err != nil {
			return 0, err
		}
		written, status, done := results.Next(data)
		if results.Started() {
			started()
		}
		if done {
			r.session.runner.expectPrompt()
		}
		if text = plain.Append(text[:0], written); len(text) > 0 {
			_, err = output.Write(text)
		}
		if done || err != nil {
			return status, err
		}
	}
}

// next waits for more output. It gives up on a nested shell that has exited, as no end marker will come.
func (r *run) next(ctx context.Context) ([]byte, error) {
	for {
		gone := errors.Is(syscall.Kill(r.shellPID, 0), syscall.ESRCH)
		soon, cancel := context.WithTimeout(ctx, shellCheckInterval)
		data, gap, err := r.tail.Next(soon)
		cancel()
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case gap != Gap{}:
			return nil, fmt.Errorf("%d bytes of output were lost, as they went unread for %v; the command goes on", gap.To-gap.From, exactPatience)
		case !errors.Is(err, context.DeadlineExceeded):
			return data, err
		}
		if _, exiting := r.session.program.Status(); gone && !exiting {
			return nil, errors.New("the nested shell exited before it gave the command's status")
		}
	}
}

func (s *Session) exitStatus() (int, error) {
	if status := s.Info().ExitCode; status != nil {
		return *status, nil
	}
	return 0, fmt.Errorf("%w, and its status was lost", ErrExited)
}
