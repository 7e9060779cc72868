package sessions

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"

	"github.com/panemux/panemux/internal/vt"
	"github.com/panemux/panemux/sessions/internal/shell"
)

// shellCheckInterval is how often a silent command's shell is checked for being alive.
const shellCheckInterval = time.Second

// A follower copies a run's output, as text, until the command ends.
type follower struct {
	session  *Session
	shellPID int
	tail     *Tail
	options  RunOptions

	offset  int64 // of the tail
	results *shell.Output
	plain   vt.Plain
	text    []byte
	place   runPlace
	repeats int // bytes of text to come that an earlier call has written
}

func (f *follower) follow(ctx context.Context) (RunResult, error) {
	for {
		data, err := f.next(ctx)
		if errors.Is(err, io.EOF) {
			status, err := f.session.exitStatus()
			return RunResult{Status: status, Lost: f.place.lost}, err
		}
		if err != nil {
			return RunResult{}, err
		}
		written, status, done := f.results.Next(data)
		if f.results.Started() && f.options.started != nil {
			f.options.started()
			f.options.started = nil
		}
		if done {
			f.session.runner.sawEnd(f.place.name)
		}
		if err := f.write(written, done); done || err != nil {
			return RunResult{Status: status, Lost: f.place.lost}, err
		}
	}
}

// write passes on the text in what the command wrote, and says how far that has got.
func (f *follower) write(written []byte, last bool) error {
	f.text = f.plain.Append(f.text[:0], written)
	repeated := min(f.repeats, len(f.text))
	text := f.text[repeated:]
	f.repeats -= repeated
	if len(text) == 0 {
		return nil
	}
	if f.place.text += len(text); !last && f.results.Settled() && holdsNothing(f.plain) {
		f.place.offset, f.place.text = f.offset, 0
	}
	if _, err := f.options.Output.Write(text); err != nil {
		return err
	}
	return f.options.reached(f.place)
}

// holdsNothing reports whether a new Plain would go on as this copy does.
func holdsNothing(plain vt.Plain) bool { return string(plain.Append(nil, []byte("x"))) == "x" }

// next waits for more output. It gives up when no end marker will come.
func (f *follower) next(ctx context.Context) ([]byte, error) {
	for {
		gone := errors.Is(syscall.Kill(f.shellPID, 0), syscall.ESRCH)
		overlooked := f.place.lost > 0 && f.session.runner.isAtPrompt()
		soon, cancel := context.WithTimeout(ctx, shellCheckInterval)
		data, gap, err := f.tail.Next(soon)
		cancel()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if gap != (Gap{}) {
			f.skip(gap)
		}
		if !errors.Is(err, context.DeadlineExceeded) {
			f.offset += int64(len(data))
			return data, err
		}
		switch _, exiting := f.session.program.Status(); {
		case gone && !exiting:
			return nil, errors.New("the nested shell exited before it gave the command's status")
		case overlooked:
			return nil, fmt.Errorf("%w: %d bytes of output were lost before they were read, and the command's status with them; what followed is not its output", ErrGap, f.place.lost)
		}
	}
}

func (f *follower) skip(gap Gap) {
	f.place = runPlace{name: f.place.name, offset: gap.To, lost: f.place.lost + gap.To - gap.From}
	f.offset, f.results, f.plain, f.repeats = gap.To, f.place.name.Rest(), vt.Plain{}, 0
}

func (s *Session) exitStatus() (int, error) {
	if status := s.Info().ExitCode; status != nil {
		return *status, nil
	}
	return 0, fmt.Errorf("%w, and its status was lost", ErrExited)
}
