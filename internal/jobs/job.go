// Package jobs runs commands in sessions' shells for callers who do not stay for the end,
// and keeps what each printed and how it ended.
package jobs

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/sessions"
)

// Status says whether a command has ended, and how.
type Status string

// The statuses.
const (
	Running    Status = "running"
	Completed  Status = "completed"
	OverLimit  Status = "hard_timeout"
	Terminated Status = "terminated"
)

// A State is how a command stands.
type State struct {
	Status   Status `json:"status"`
	Command  string `json:"command"`
	ExitCode *int   `json:"exit_code"`
}

// A Request says what to run.
type Request struct {
	Command string
	Dir     string        // to change to first, if any
	Long    bool          // keep megabytes of output, rather than what a summary needs
	Limit   time.Duration // after which the command is stopped; zero is never
	OneOff  bool          // the shell was started for this command, and its caller may never come back
}

// A Job is one command.
type Job struct {
	Output Transcript

	request Request
	started chan struct{} // closed once the shell has begun it
	done    chan struct{}

	// These may be read once done is closed.
	exitCode int
	err      error

	mu        sync.Mutex
	stoppedAs Status // why it is being stopped, if it is
}

func newJob(request Request) *Job {
	j := &Job{request: request, started: make(chan struct{}), done: make(chan struct{})}
	if j.Output.keep = shortTranscript; request.Long {
		j.Output.keep = longTranscript
	}
	return j
}

// Done is closed when the job has ended.
func (j *Job) Done() <-chan struct{} { return j.done }

// Ended reports whether it has.
func (j *Job) Ended() bool { return isClosed(j.done) }

// Err says, of a job that has ended, why it has no exit code.
func (j *Job) Err() error { return j.err }

// State tells how the job stands.
func (j *Job) State() State {
	state := State{Status: Running, Command: j.request.Command}
	if !j.Ended() {
		return state
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if state.Status = j.stoppedAs; state.Status == "" && j.err == nil {
		state.Status, state.ExitCode = Completed, &j.exitCode
	}
	state.Status = cmp.Or(state.Status, Terminated)
	return state
}

// A Summary is a command and its output, each cut to both its ends if it is long.
type Summary struct{ Command, Output string }

// Summary tells of the job so far.
func (j *Job) Summary() Summary {
	output, _ := j.Output.Text(true)
	return Summary{shorten(j.request.Command), output}
}

func (j *Job) run(ctx context.Context, s *sessions.Session) (exitCode int, err error) {
	if dir := j.request.Dir; dir != "" {
		var complaint strings.Builder
		if exitCode, err = s.Run(ctx, "cd "+quote.Word(dir), &complaint); err != nil {
			return 0, err
		} else if exitCode != 0 {
			return 0, fmt.Errorf("cannot enter exec_dir: %s", strings.TrimSpace(complaint.String()))
		}
	}
	output := transform.NewWriter(&j.Output, unicode.UTF8.NewDecoder())
	defer output.Close()
	if s.AtShell() {
		defer awaitShell(ctx, s)
	}
	return s.RunNotify(ctx, j.request.Command, output, func() { close(j.started) })
}

// awaitShell gives a shell a moment to take its terminal back, or the job's own remains would be taken for a new command.
func awaitShell(ctx context.Context, s *sessions.Session) {
	ctx, cancel := context.WithTimeout(ctx, interruptGrace)
	defer cancel()
	poll(ctx, func() bool { return isClosed(s.Done()) || s.AtShell() })
}

// awaitStart returns the reason if the command will never begin, or ctx ends first.
func (j *Job) awaitStart(ctx context.Context) error {
	select {
	case <-j.started:
	case <-j.done:
		if !isClosed(j.started) {
			return j.err
		}
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
