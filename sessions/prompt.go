package sessions

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/panemux/panemux/internal/sys/pty"
	"github.com/panemux/panemux/sessions/internal/shell"
)

const (
	// Run waits this long for a prompt that is due, because the shell is starting or its last run has
	// ended, and this long otherwise. No event tells of a prompt, so it looks at intervals.
	duePromptPatience = 30 * time.Second
	promptPatience    = time.Second
	promptInterval    = 2 * time.Millisecond

	// paintPatience is how long a waiting shell may show no prompt before Run takes it to have none.
	paintPatience = 500 * time.Millisecond

	// keyTransit is how long keys may take to reach the shell, during which it still looks idle.
	keyTransit = 50 * time.Millisecond
	// escapeWait is how long line editors wait for more after Escape, and put off even Ctrl-C.
	escapeWait = 600 * time.Millisecond

	ctrlC = "\x03"
	// lineEnders are the keys after which the prompt is empty: Enter, Ctrl-C, Ctrl-D, Ctrl-U and Ctrl-Z.
	lineEnders = "\r\n\x03\x04\x15\x1a"
)

var errTyping = fmt.Errorf("%w: someone is typing", ErrBusy)

// promptState is what a session remembers for Run. Session.mu guards it.
type promptState struct {
	curtain   *shell.Curtain // hides a run's opening
	typedAt   time.Time      // of the last keys since the last run began
	halfTyped bool           // they did not end a line
	dueAt     time.Time      // when the shell started or finished a run, if no keys have come since

	unfinished   *run  // the last run, until it is seen to end or someone types
	unfinishedAt int64 // the offset at which it began
}

// noteKeys is told of all input but Run's own.
func (s *Session) noteKeys(p []byte) {
	if len(p) == 0 || unprompted.Match(p) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prompt.typedAt, s.prompt.dueAt, s.prompt.unfinished = time.Now(), time.Time{}, nil
	s.prompt.halfTyped = !bytes.ContainsAny(p[len(p)-1:], lineEnders)
	if p[len(p)-1] == '\x1b' {
		s.prompt.typedAt = s.prompt.typedAt.Add(escapeWait)
	}
}

func (s *Session) expectPrompt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prompt.dueAt, s.prompt.unfinished = time.Now(), nil
}

// behindCurtainLocked removes a run's opening from output that has been read but not committed, and returns the rest.
func (s *Session) behindCurtainLocked(output []byte) []byte {
	if s.prompt.curtain == nil {
		return output
	}
	visible, lifted := s.prompt.curtain.Filter(output)
	if lifted {
		s.prompt.curtain = nil
	}
	n := copy(output, visible)
	clear(output[n:]) // Recovery takes whatever follows the journal's end for output.
	return output[:n]
}

// A prompt is a shell that waits for a command.
type prompt struct {
	pid    int
	syntax shell.Syntax
}

// takePrompt waits for an empty prompt. On success the caller holds the keyboard.
func (s *Session) takePrompt(ctx context.Context) (prompt, error) {
	at, err := s.awaitPrompt(ctx)
	if err != nil || !s.mayHoldText(at.syntax) {
		return at, err
	}
	// Only Ctrl-C clears every editor in every mode, and it leaves the text on screen for whoever typed it.
	err = s.interrupt()
	s.releaseKeyboard()
	if err != nil {
		return prompt{}, err
	}
	s.expectPrompt()
	return s.awaitPrompt(ctx)
}

// interrupt presses Ctrl-C. It is for the holder of the keyboard.
func (s *Session) interrupt() error {
	ctx, cancel := context.WithTimeout(s.store.ctx, promptPatience)
	defer cancel()
	s.noteKeys([]byte(ctrlC))
	return s.write(ctx, []byte(ctrlC))
}

func (s *Session) mayHoldText(syntax shell.Syntax) bool {
	s.mu.Lock()
	state := s.prompt
	s.mu.Unlock()
	if state.typedAt.IsZero() {
		return false
	}
	return state.halfTyped || shell.MayBeContinuing(syntax, s.lastLine())
}

func (s *Session) lastLine() []byte {
	screen := bytes.TrimRight(s.Capture(false, false), "\n")
	return screen[bytes.LastIndexByte(screen, '\n')+1:]
}

// awaitPrompt wants to find the shell at its prompt twice in a row, and the prompt on the screen.
// On success the caller holds the keyboard, so that nobody starts a program in between.
func (s *Session) awaitPrompt(ctx context.Context) (prompt, error) {
	began := time.Now()
	var previous prompt
	var foundAt time.Time
	for {
		if err := s.beginInput(); err != nil {
			return prompt{}, err
		}
		waited := time.Since(began)
		at, err := prompt{}, errTyping
		select {
		case s.keyboard <- struct{}{}:
			if at, err = s.findPrompt(); err == nil && at == previous && (time.Since(foundAt) > paintPatience || s.promptIsPainted()) {
				return at, nil
			}
			s.releaseKeyboard()
		default:
		}
		if err != nil && waited > promptPatience && (errors.Is(err, ErrNotAtShell) || !s.promptIsDue()) {
			return prompt{}, err
		}
		if at != previous {
			previous, foundAt = at, time.Now()
		}
		select {
		case <-time.After(promptInterval + waited/20):
		case <-ctx.Done():
			return prompt{}, context.Cause(ctx)
		}
	}
}

// promptIsPainted reports whether the cursor has left the start of its line. A prompt that came later would be hidden.
func (s *Session) promptIsPainted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.screen.Column() > 0
}

func (s *Session) promptIsDue() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.prompt.dueAt) < duePromptPatience
}

// AtShell reports whether an interactive shell has the terminal, at its prompt or in a builtin.
func (s *Session) AtShell() bool {
	pid, _, _ := s.Foreground() // On failure, no process answers to its pid.
	_, interactive := shell.Interactive(shell.Inspect(pid).Argv)
	return interactive
}

// findPrompt says why the session is not at a prompt now, if it is not.
func (s *Session) findPrompt() (prompt, error) {
	spec := s.Spec()
	if spec.Container != "" {
		return prompt{}, fmt.Errorf("%w: run cannot see what is running in a container; use send", ErrNotAtShell)
	}
	pid, name, err := s.Foreground()
	if err != nil {
		name = "a pipeline" // whose first program has gone
	}
	process := shell.Inspect(pid)
	syntax, interactive := shell.Interactive(process.Argv)
	if !interactive {
		return prompt{}, s.otherProgram(spec, name)
	}
	if !s.keysHaveArrived() {
		return prompt{}, errTyping
	}
	var modes *unix.Termios
	err = pty.Control(s.program.Master, func(fd int) (err error) {
		modes, err = unix.IoctlGetTermios(fd, pty.GetTermios)
		return err
	})
	if err != nil || !process.AtPrompt(modes) || shell.AsksQuestion(syntax, s.lastLine()) || s.stillRunsIn(pid) {
		return prompt{}, fmt.Errorf("%w: %s is not at its prompt", ErrBusy, name)
	}
	return prompt{pid, syntax}, nil
}

// otherProgram tells a shell that is running name from a session that has no shell to come back to.
func (s *Session) otherProgram(spec Spec, name string) error {
	argv := spec.Argv
	if len(argv) == 0 {
		argv = []string{s.store.config.Launcher.Shell()}
	}
	if _, interactive := shell.Interactive(argv); interactive {
		return fmt.Errorf("%w: it is running %s", ErrBusy, name)
	}
	return fmt.Errorf("%w: it is running %s, and run needs an interactive bash, zsh, fish or sh; use send", ErrNotAtShell, name)
}

func (s *Session) keysHaveArrived() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.prompt.typedAt) > keyTransit
}

// stillRunsIn reports whether the shell pid is in a run that its caller gave up on.
// A builtin that reads from the terminal can look just like the prompt.
func (s *Session) stillRunsIn(pid int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, j := &s.prompt, s.journal
	if p.unfinished == nil || p.unfinished.shellPID != pid || p.unfinishedAt < j.Start() {
		return false
	}
	_, _, done := p.unfinished.job.Output().Next(j.AppendRange(nil, p.unfinishedAt, j.End()))
	return !done
}
