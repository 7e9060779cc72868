package aio

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/sessions"
)

const (
	defaultQuietLimit = seconds(120)
	maxConsoleRecords = 20
)

type status string

const (
	running      status = "running"
	completed    status = "completed"
	quietTooLong status = "no_change_timeout"
	hardTimeout  status = "hard_timeout"
	terminated   status = "terminated"
)

// shell is what this API remembers about a session. API.mu guards it.
type shell struct {
	quietLimit seconds
	job        *job            // the latest; nil if there has been none
	console    []consoleRecord // of finished jobs, oldest first
}

type consoleRecord struct {
	Prompt  string `json:"ps1"`
	Command string `json:"command"`
	Output  string `json:"output"`
}

// A job is a command that Exec has started.
type job struct {
	command string
	output  transcript
	started chan struct{} // closed once the shell has begun it
	done    chan struct{}

	// These may be read once done is closed.
	exitCode int
	err      error

	mu        sync.Mutex
	stoppedAs status // why it is being stopped, if it is
}

func (j *job) record() consoleRecord {
	output, _ := j.output.text(true)
	return consoleRecord{Prompt: "$ ", Command: shorten(j.command), Output: output}
}

// shellState is the part of a reply that tells how a session's command stands.
type shellState struct {
	Status   status `json:"status"`
	Command  string `json:"command"`
	ExitCode *int   `json:"exit_code"`
}

func (j *job) state() shellState {
	state := shellState{Status: running, Command: j.command}
	if !isClosed(j.done) {
		return state
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if state.Status = j.stoppedAs; state.Status == "" && j.err == nil {
		state.Status, state.ExitCode = completed, &j.exitCode
	}
	state.Status = cmp.Or(state.Status, terminated)
	return state
}

func (a *API) shellLocked(s *sessions.Session) *shell {
	if a.shells[s] == nil {
		listed := map[*sessions.Session]bool{}
		for _, other := range a.service.Sessions.List() {
			listed[other] = true
		}
		maps.DeleteFunc(a.shells, func(other *sessions.Session, _ *shell) bool { return !listed[other] })
		a.shells[s] = &shell{quietLimit: defaultQuietLimit}
	}
	return a.shells[s]
}

// setQuietLimit changes the limit unless it is nil, and returns the one in force.
func (a *API) setQuietLimit(s *sessions.Session, limit *seconds) seconds {
	a.mu.Lock()
	defer a.mu.Unlock()
	sh := a.shellLocked(s)
	if limit != nil {
		sh.quietLimit = *limit
	}
	return sh.quietLimit
}

// recall returns a copy of what is remembered about s.
func (a *API) recall(s *sessions.Session) shell {
	a.mu.Lock()
	defer a.mu.Unlock()
	sh := *cmp.Or(a.shells[s], &shell{quietLimit: defaultQuietLimit})
	sh.console = slices.Clone(sh.console)
	return sh
}

// stateOf tells of Exec's latest command, unless something else has the terminal now.
func (a *API) stateOf(s *sessions.Session) shellState {
	state := shellState{Status: completed}
	if j := a.recall(s).job; j != nil {
		state = j.state()
	}
	switch {
	case state.Status == running:
	case exited(s):
		state.Status, state.ExitCode = terminated, s.Info().ExitCode
	case !s.AtShell():
		_, name, _ := s.Foreground()
		state = shellState{Status: running, Command: name}
	}
	return state
}

// start runs j in the background, after changing to dir if that is given.
// When hardLimit fires, j is stopped.
func (a *API) start(s *sessions.Session, j *job, dir string, hardLimit *seconds) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	sh := a.shellLocked(s)
	previous := sh.job
	if previous != nil && !isClosed(previous.done) {
		return fmt.Errorf("the session is still running %.100q; wait for it, or kill it", previous.command)
	}
	sh.job = j
	a.watchers.Go(func() {
		defer a.finish(sh, j, previous)
		defer a.survive()
		j.err = errors.New("the server failed while it followed the command") // unless run returns
		j.exitCode, j.err = a.run(s, j, dir)
	})
	if hardLimit != nil && *hardLimit > 0 {
		a.watchers.Go(func() {
			defer a.survive()
			select {
			case <-hardLimit.expiry():
				_ = stopJob(a.ctx, s, j, hardTimeout) // it fails only if the session or the server has ended
			case <-j.done:
			}
		})
	}
	return nil
}

func (a *API) finish(sh *shell, j, previous *job) {
	record := j.record()
	a.mu.Lock()
	defer a.mu.Unlock()
	if isClosed(j.started) {
		sh.console = append(sh.console[max(len(sh.console)+1-maxConsoleRecords, 0):], record)
	} else {
		sh.job = previous // it was refused, and changed nothing
	}
	close(j.done)
}

func (a *API) run(s *sessions.Session, j *job, dir string) (exitCode int, err error) {
	if dir != "" {
		var complaint strings.Builder
		if exitCode, err = s.Run(a.ctx, "cd "+quote.Word(dir), &complaint); err != nil {
			return 0, err
		} else if exitCode != 0 {
			return 0, fmt.Errorf("cannot enter exec_dir: %s", strings.TrimSpace(complaint.String()))
		}
	}
	output := wholeCharacters(&j.output)
	defer output.Close()
	return s.RunNotify(a.ctx, j.command, output, func() { close(j.started) })
}
