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
	"time"

	"github.com/panemux/panemux/sessions/internal/shell"
)

const (
	maxCommandLine = 256 << 10
	// maxCarriedInput bounds the input for a shell beyond a relay, which is typed with the command.
	maxCarriedInput = 256 << 10

	// A shell that seemed to be at its prompt has this long to take a command. It reads a byte at a time.
	handOverTimeout = 15 * time.Second
	handOverPerByte = 250 * time.Microsecond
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
	result, err := s.RunWith(ctx, commandLine, RunOptions{Output: output, started: started})
	return result.Status, cmp.Or(err, result.Err())
}

// RunOptions are the streams of a run.
type RunOptions struct {
	Output io.Writer
	// Input, if set, gives the command's standard input, in place of the terminal. Its reads must end with the context.
	Input func(context.Context) io.Reader
	// Peeked is how much of Input costs the caller nothing. No more is taken until the command has begun to read.
	Peeked int
	// Reached, if set, is told before anything is typed, and after each write to Output, the place from which ResumeRun would go on.
	Reached func(place string) error

	started func()
}

// A RunResult is how a command ended.
type RunResult struct {
	Status int
	Lost   int64 // bytes of its output that were gone before they could be read
}

// Err is an ErrGap if output was lost.
func (r RunResult) Err() error {
	if r.Lost == 0 {
		return nil
	}
	return fmt.Errorf("%w: %d bytes of output were lost before they were read; the command's status was %d", ErrGap, r.Lost, r.Status)
}

// RunWith is Run with more streams.
func (s *Session) RunWith(ctx context.Context, commandLine string, options RunOptions) (RunResult, error) {
	if len(commandLine) > maxCommandLine {
		return RunResult{}, fmt.Errorf("%w: a command line may have %d KiB; run a script from a file instead", ErrLimit, maxCommandLine>>10)
	}
	if strings.ContainsRune(commandLine, 0) {
		return RunResult{}, errors.New("a command line cannot hold a NUL byte")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c := &runCall{name: shell.NewName(), settled: make(chan struct{}), cancel: cancel}
	if !s.runner.call.CompareAndSwap(nil, c) {
		return RunResult{}, fmt.Errorf("%w: another run has not finished", ErrBusy)
	}
	defer s.runner.call.CompareAndSwap(c, nil)

	r := &run{session: s}
	defer r.close()
	err := r.begin(ctx, c.name, commandLine, options)
	close(c.settled)
	if err != nil {
		return RunResult{}, err
	}
	if r.input != nil {
		var feeding sync.WaitGroup
		defer feeding.Wait()
		defer cancel(nil)
		options.started = func() { feeding.Go(func() { r.feed(ctx, options.Input(ctx), options.Peeked) }) }
	}
	result, err := r.follower(options).follow(ctx)
	if err == nil && r.input != nil { // It has ended, so it had all the input that it wanted.
		s.amendRun(c.name, completeInput)
	}
	return result, err
}

// A runCall is the call that has a session's runner.
type runCall struct {
	name    shell.Name
	settled chan struct{} // closed once the command has been handed over, or never will be
	cancel  context.CancelCauseFunc
}

// A run is one command, for the call that starts it.
type run struct {
	session  *Session
	shellPID int
	job      shell.Job
	input    *shell.Pipe // nil if it reads the terminal
	tail     *Tail
	offset   int64 // at which it began
}

// begin waits for a prompt, and hands a command over there.
func (r *run) begin(ctx context.Context, name shell.Name, commandLine string, options RunOptions) error {
	s := r.session
	if err := options.reached(runPlace{name: name}); err != nil {
		return err
	}
	at, err := s.runner.takePrompt(ctx)
	if err != nil {
		return err
	}
	var whole []byte
	carry := at.relayed && options.Input != nil
	if carry {
		s.keyboard.release() // The input may be long in coming.
		if whole, err = readCarriedInput(options.Input(ctx)); err != nil {
			return err
		}
		if at, err = s.runner.takePrompt(ctx); err != nil {
			return err
		}
	}
	defer s.keyboard.release()
	r.shellPID, r.job = at.pid, shell.NewJob(name, at.syntax, commandLine)
	switch {
	case carry && !at.relayed:
		return fmt.Errorf("%w: its shell changed while the input was read", ErrBusy)
	case carry:
		r.job.Carry(whole)
	case options.Input != nil:
		if r.input, err = shell.NewPipe(at.pid, s.Spec().Sandbox); err != nil {
			return fmt.Errorf("cannot make a pipe for the command's input: %w", err)
		}
		r.job.Input = r.input.Path
	}
	return r.start(handOverTimeout + time.Duration(r.job.Size())*handOverPerByte)
}

func readCarriedInput(input io.Reader) ([]byte, error) {
	whole, err := io.ReadAll(io.LimitReader(input, maxCarriedInput+1))
	if len(whole) > maxCarriedInput {
		return nil, fmt.Errorf("%w: in a container, or beyond ssh or sudo, run passes on at most %d KiB of input, and ran nothing", ErrLimit, maxCarriedInput>>10)
	}
	return whole, err
}

func (r *run) close() {
	if r.tail != nil {
		r.tail.Close()
	}
	if r.input != nil {
		r.input.Close()
	}
}

func (r *run) follower(options RunOptions) *follower {
	return &follower{session: r.session, shellPID: r.shellPID, tail: r.tail, options: options, results: r.job.Output(), place: runPlace{name: r.job.Name}, offset: r.offset}
}

// feed copies input to the command, which has opened its pipe, until that or ctx ends.
func (r *run) feed(ctx context.Context, input io.Reader, peeked int) {
	r.input.Unlink()
	defer r.input.Close()
	defer context.AfterFunc(ctx, r.input.Close)()
	if _, err := io.CopyN(r.input, input, int64(peeked)); err != nil || peeked > 0 && !r.input.AwaitRead(peeked) {
		return
	}
	if _, err := io.Copy(r.input, input); err == nil {
		r.session.amendRun(r.job.Name, completeInput)
	}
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
	s.recordRunLocked(runRecord{Name: r.job.Name, Offset: r.offset, ShellPID: r.shellPID, InputCut: r.input != nil})
	s.noteHandOverLocked(&handOver{Offset: r.offset, Marker: r.job.StartMarker()})
	// Answers to what the prompt asked would otherwise wait for the keyboard, and reach the command.
	opening := slices.Concat(s.keyboard.takeReplies(), r.job.Opening())
	s.mu.Unlock()
	r.tail = s.Tail(r.offset, true) // The curtain keeps back all output until the shell has been answered.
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
	s.amendRun(r.job.Name, callOffRun)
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
