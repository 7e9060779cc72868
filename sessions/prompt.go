package sessions

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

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
	// relayTransit is the same through ssh, and relayQuiet how long output must pause there to count as a prompt.
	relayTransit = 5 * time.Second
	relayQuiet   = 50 * time.Millisecond
	// escapeWait is how long line editors wait for more after Escape, and put off even Ctrl-C.
	escapeWait = 600 * time.Millisecond

	ctrlC = "\x03"
	// lineEnders are the keys after which the prompt is empty: Enter, Ctrl-C, Ctrl-D, Ctrl-U and Ctrl-Z.
	lineEnders = "\r\n\x03\x04\x15\x1a"
)

var errTyping = fmt.Errorf("%w: someone is typing", ErrBusy)

// A runner runs command lines at a session's prompt, one at a time.
type runner struct {
	session *Session
	call    atomic.Pointer[runCall]
	curtain atomic.Pointer[shell.Curtain] // hides a run's opening; set under Session.mu

	mu         sync.Mutex
	typedAt    time.Time // of the last keys since the last run began
	sentAt     time.Time // when their writing began
	halfTyped  bool      // they did not end a line
	dueAt      time.Time // when the shell started or finished a run, if no keys have come since
	unfinished *run      // the last run, until it is seen to end or someone types
}

// noteKeys is told of all input but Run's own, once it is written.
func (r *runner) noteKeys(p []byte, sentAt time.Time) {
	if !IsTyping(p) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.typedAt, r.dueAt, r.unfinished = time.Now(), time.Time{}, nil
	r.sentAt = sentAt
	r.halfTyped = !bytes.ContainsAny(p[len(p)-1:], lineEnders)
	if p[len(p)-1] == '\x1b' {
		r.typedAt = r.typedAt.Add(escapeWait)
	}
}

func (r *runner) began(run *run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.typedAt, r.dueAt, r.halfTyped, r.unfinished = time.Time{}, time.Time{}, false, run
}

func (r *runner) expectPrompt() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dueAt, r.unfinished = time.Now(), nil
}

// sawEnd is told by each reader of a run, which may come long after it.
func (r *runner) sawEnd(name shell.Name) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.call.Load(); c != nil && c.name == name || r.unfinished != nil && r.unfinished.job.Name == name {
		r.dueAt, r.unfinished = time.Now(), nil
	}
}

func (r *runner) isAtPrompt() bool {
	if r.session.keyboard.err() != nil {
		return false
	}
	_, err := r.findPrompt()
	return err == nil
}

// behindCurtain removes a run's opening from output that has been read but not committed, and returns the rest.
func (r *runner) behindCurtain(output []byte) []byte {
	curtain := r.curtain.Load()
	if curtain == nil {
		return output
	}
	visible, lifted := curtain.Filter(output)
	if lifted {
		r.curtain.CompareAndSwap(curtain, nil)
	}
	n := copy(output, visible)
	clear(output[n:]) // Recovery takes whatever follows the journal's end for output.
	return output[:n]
}

// A prompt is a shell that waits for a command.
type prompt struct {
	pid     int
	syntax  shell.Syntax
	relayed bool // pid is that of a relay, and the shell is beyond it
}

// takePrompt waits for an empty prompt. On success the caller holds the keyboard.
func (r *runner) takePrompt(ctx context.Context) (prompt, error) {
	at, err := r.awaitPrompt(ctx)
	if err != nil || !r.mayHoldText(at.syntax) {
		return at, err
	}
	// Only Ctrl-C clears every editor in every mode, and it leaves the text on screen for whoever typed it.
	err = r.interrupt()
	r.session.keyboard.release()
	if err != nil {
		return prompt{}, err
	}
	r.expectPrompt()
	return r.awaitPrompt(ctx)
}

// interrupt presses Ctrl-C. It is for the holder of the keyboard.
func (r *runner) interrupt() error {
	ctx, cancel := context.WithTimeout(r.session.store.ctx, promptPatience)
	defer cancel()
	r.noteKeys([]byte(ctrlC), time.Now())
	return r.session.keyboard.write(ctx, []byte(ctrlC))
}

func (r *runner) mayHoldText(syntax shell.Syntax) bool {
	r.mu.Lock()
	typed, halfTyped := !r.typedAt.IsZero(), r.halfTyped
	r.mu.Unlock()
	return typed && (halfTyped || shell.MayBeContinuing(syntax, r.lastLine()))
}

func (r *runner) lastLine() []byte {
	screen := bytes.TrimRight(r.session.Capture(false, false), "\n")
	return screen[bytes.LastIndexByte(screen, '\n')+1:]
}

// awaitPrompt wants to find the shell at its prompt twice in a row, and the prompt on the screen.
// On success the caller holds the keyboard, so that nobody starts a program in between.
func (r *runner) awaitPrompt(ctx context.Context) (prompt, error) {
	began := time.Now()
	var previous prompt
	var foundAt time.Time
	for {
		if err := r.session.keyboard.err(); err != nil {
			return prompt{}, err
		}
		waited := time.Since(began)
		at, err := prompt{}, errTyping
		select {
		case r.session.keyboard.token <- struct{}{}:
			if at, err = r.findPrompt(); err == nil && at == previous && (time.Since(foundAt) > paintPatience || r.promptIsPainted()) {
				return at, nil
			}
			r.session.keyboard.release()
		default:
		}
		if err != nil && waited > promptPatience && (errors.Is(err, ErrNotAtShell) || !r.promptIsDue()) {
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
func (r *runner) promptIsPainted() bool {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	return r.session.screen.Column() > 0
}

func (r *runner) promptIsDue() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Since(r.dueAt) < duePromptPatience
}

// AtShell reports whether an interactive shell has the terminal, at its prompt or in a builtin.
func (s *Session) AtShell() bool {
	pid, _, _ := s.Foreground() // On failure, no process answers to its pid.
	_, interactive := shell.Interactive(shell.Inspect(pid).Argv)
	return interactive
}

// findPrompt says why the session is not at a prompt now, if it is not.
func (r *runner) findPrompt() (prompt, error) {
	spec := r.session.Spec()
	if _, interactive := shell.Interactive(spec.Argv); spec.Container != "" && len(spec.Argv) > 0 && !interactive {
		return prompt{}, r.otherProgram(spec, spec.Argv[0])
	}
	pid, name, err := r.session.Foreground()
	if err != nil {
		name = "a pipeline" // whose first program has gone
	}
	process := shell.Inspect(pid)
	if process.Relays() || spec.Container != "" { // docker may be a script, or a link to another engine
		return r.findRelayedPrompt(pid, name)
	}
	syntax, interactive := shell.Interactive(process.Argv)
	if !interactive {
		return prompt{}, r.otherProgram(spec, name)
	}
	if !r.keysHaveArrived() {
		return prompt{}, errTyping
	}
	modes, err := pty.Modes(r.session.program.Master)
	if err != nil || !process.AtPrompt(modes) || shell.AsksQuestion(syntax, r.lastLine()) || r.stillRunsIn(pid) {
		return prompt{}, fmt.Errorf("%w: %s is not at its prompt", ErrBusy, name)
	}
	return prompt{pid: pid, syntax: syntax}, nil
}

// findRelayedPrompt is findPrompt for a shell beyond the relay pid, of which only the screen tells.
func (r *runner) findRelayedPrompt(pid int, name string) (prompt, error) {
	s := r.session
	s.mu.Lock()
	heardAt, column, fullScreen := s.facts.LastActivity, s.screen.Column(), s.screen.Modes().AltScreen
	s.mu.Unlock()
	if !r.keysWereAnswered(heardAt) {
		return prompt{}, errTyping
	}
	modes, err := pty.Modes(s.program.Master)
	if err != nil || fullScreen || time.Since(heardAt) < relayQuiet || !shell.AtRelayedPrompt(modes, r.lastLine(), column) || r.stillRunsIn(pid) {
		return prompt{}, fmt.Errorf("%w: it is running %s, and shows no empty prompt that ends in $, # or %%", ErrBusy, name)
	}
	return prompt{pid: pid, syntax: shell.POSIX, relayed: true}, nil
}

// keysWereAnswered reports whether the output at heardAt can be taken to show the last keys.
func (r *runner) keysWereAnswered(heardAt time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return heardAt.After(r.sentAt) || time.Since(r.typedAt) > relayTransit
}

// otherProgram tells a shell that is running name from a session that has no shell to come back to.
func (r *runner) otherProgram(spec Spec, name string) error {
	argv := spec.Argv
	if len(argv) == 0 {
		argv = []string{r.session.store.config.Launcher.Shell()}
	}
	if _, interactive := shell.Interactive(argv); interactive {
		return fmt.Errorf("%w: it is running %s", ErrBusy, name)
	}
	return fmt.Errorf("%w: it is running %s, and run needs an interactive bash, zsh, fish or sh; use send", ErrNotAtShell, name)
}

func (r *runner) keysHaveArrived() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Since(r.typedAt) > keyTransit
}

// unfinishedAt returns the offset of a run that its caller gave up on, or -1.
func (r *runner) unfinishedAt() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unfinished == nil {
		return -1
	}
	return r.unfinished.offset
}

// stillRunsIn reports whether the shell pid is in a run that its caller gave up on.
// A builtin that reads from the terminal can look just like the prompt.
func (r *runner) stillRunsIn(pid int) bool {
	r.mu.Lock()
	last, s := r.unfinished, r.session
	r.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if last == nil || last.shellPID != pid || last.offset < s.journal.Start() {
		return false
	}
	_, _, done := last.job.Output().Next(s.journal.AppendRange(nil, last.offset, s.journal.End()))
	return !done
}
