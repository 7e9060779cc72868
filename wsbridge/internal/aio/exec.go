package aio

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

const defaultWait seconds = 30

type execRequest struct {
	placement
	Command    string   `json:"command"`
	Async      bool     `json:"async_mode"`
	Strict     bool     `json:"strict"`
	Truncate   bool     `json:"truncate"`
	Timeout    *seconds `json:"timeout"`
	QuietLimit *seconds `json:"no_change_timeout"`
	HardLimit  *seconds `json:"hard_timeout"`
}

type commandResult struct {
	shellState
	SessionID string          `json:"session_id"`
	Output    *string         `json:"output"`
	Console   []consoleRecord `json:"console"`
}

// Exec runs a command in a session's live shell.
func (a *API) Exec(c *Call) error {
	req := execRequest{Truncate: true}
	if err := c.decode(maxShellBody, &req, "command"); err != nil {
		return err
	}
	if req.Dir != "" {
		// Resolving it tells which of the host's directories exist.
		if err := a.service.Authorize(c.Caller, keys.Files, ""); err != nil {
			return err
		}
	}
	if err := a.resolveDir(&req.placement, req.Strict); err != nil {
		return err
	}
	s, created, err := a.findOrCreate(c, c.Action, req.placement)
	if err != nil {
		return err
	}
	j := &job{command: req.Command, started: make(chan struct{}), done: make(chan struct{})}
	if j.output.keep = shortTranscript; !req.Truncate || c.wantsEvents() {
		j.output.keep = longTranscript
	}
	if created {
		req.Dir = "" // it is there already
	}
	if err := a.start(s, j, req.Dir, req.HardLimit); err != nil {
		return err
	}
	a.service.Record(c.Caller, "run", s.ID(), "")
	return a.report(c, req, s, j)
}

// report answers Exec once the job has ended, or the request will wait no longer.
func (a *API) report(c *Call, req execRequest, s *sessions.Session, j *job) (err error) {
	select {
	case <-j.started:
	case <-j.done:
		if j.err != nil && !isClosed(j.started) {
			return j.err
		}
	case <-c.context().Done():
		return context.Cause(c.context())
	}
	result := commandResult{SessionID: cmp.Or(req.ID, idOf(s)), shellState: shellState{Status: running, Command: j.command}}
	if req.Async {
		return c.reply(result)
	}
	quietLimit := cmp.Or(req.QuietLimit, new(a.recall(s).quietLimit))
	if result.Status, err = c.follow(j, req.Timeout, *quietLimit); err != nil {
		return err
	}
	if !isClosed(j.done) {
		return c.reply(result)
	}
	output, hint := j.output.text(req.Truncate)
	result.shellState, result.Output, result.Console = j.state(), &output, []consoleRecord{j.record()}
	if result.Status == terminated && j.err != nil {
		hint = j.err.Error()
	}
	return c.replyWithHint(result, hint)
}

// follow waits for the job, and streams its output to a client that asks for
// events. If it stops waiting before the job ends, the status says why.
func (c *Call) follow(j *job, timeout *seconds, quietLimit seconds) (status, error) {
	if c.wantsEvents() {
		c.beginEvents()
	}
	heartbeat := time.NewTicker(heartbeatInterval)
	defer heartbeat.Stop()
	patience := timeout.expiry()
	var quiet <-chan time.Time
	for sent := 0; ; {
		finished, changed := isClosed(j.done), j.output.watch()
		end := j.output.length()
		if c.streaming && end > sent {
			var text string
			text, end = j.output.since(sent)
			c.sendEvent("output", map[string]string{"output": text})
		}
		if quietLimit > 0 && (quiet == nil || end > sent) {
			quiet = quietLimit.expiry()
		}
		if sent = end; finished {
			return completed, nil
		}
		select {
		case <-changed:
		case <-j.done:
		case <-heartbeat.C:
			c.keepAlive()
		case <-patience:
			return running, nil
		case <-quiet:
			return quietTooLong, nil
		case <-c.context().Done():
			return running, context.Cause(c.context())
		}
	}
}

// named decodes a request that names a session, and finds it.
func (a *API) named(c *Call, req any, id *string, required ...string) (*sessions.Session, error) {
	if err := c.decode(maxShellBody, req, append([]string{"id"}, required...)...); err != nil {
		return nil, err
	}
	return a.find(c, c.Action, *id)
}

// View answers with what a session shows.
func (a *API) View(c *Call) error {
	var req struct{ ID string }
	s, err := a.named(c, &req, &req.ID)
	if err != nil {
		return err
	}
	if j := a.recall(s).job; c.wantsEvents() && j != nil {
		if _, err := c.follow(j, nil, 0); err != nil {
			return err
		}
	} else if c.wantsEvents() {
		c.beginEvents()
	}
	// The state is read first, so that a command that it calls complete is all on the screen.
	state, sh := a.stateOf(s), a.recall(s)
	if sh.job != nil && !isClosed(sh.job.done) {
		sh.console = append(sh.console, sh.job.record())
	}
	screen := strings.TrimRight(string(s.Capture(true, false)), "\n")
	return c.reply(commandResult{shellState: state, SessionID: req.ID, Output: &screen, Console: sh.console})
}

// Wait waits for a session's command to end.
func (a *API) Wait(c *Call) error {
	var req struct {
		ID         string
		Seconds    *seconds `json:"seconds"`
		MaxSeconds *seconds `json:"max_wait_seconds"`
	}
	s, err := a.named(c, &req, &req.ID)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(cmp.Or(req.MaxSeconds, req.Seconds, new(defaultWait)).duration())
	for {
		ctx, cancel := context.WithTimeout(c.context(), min(time.Until(deadline), heartbeatInterval))
		a.awaitIdle(ctx, s)
		cancel()
		if err := context.Cause(c.context()); err != nil {
			return err
		}
		if state := a.stateOf(s); state.Status != running || time.Now().After(deadline) {
			return c.reply(map[string]status{"status": state.Status})
		}
		c.keepAlive()
	}
}

// Type sends input to a session.
func (a *API) Type(c *Call) error {
	var req struct {
		ID, Input  string
		PressEnter bool `json:"press_enter"`
	}
	s, err := a.named(c, &req, &req.ID, "input", "press_enter")
	if err != nil {
		return err
	}
	// Text to be submitted goes as a paste, which TUIs need; keys such as Ctrl-C must not.
	if req.PressEnter && !strings.ContainsFunc(req.Input, isKey) {
		err = s.Paste(c.context(), []byte(req.Input), true)
	} else if err = s.Send(c.context(), []byte(req.Input)); err == nil {
		err = s.Paste(c.context(), nil, req.PressEnter)
	}
	if err != nil {
		return err
	}
	return c.reply(map[string]status{"status": a.stateOf(s).Status})
}

func isKey(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

// Kill stops a session's command, and leaves its shell.
func (a *API) Kill(c *Call) error {
	var req struct{ ID string }
	s, err := a.named(c, &req, &req.ID)
	if err != nil {
		return err
	}
	before := a.stateOf(s)
	if before.Status == running {
		a.service.Record(c.Caller, "kill", s.ID(), "")
		if j := a.recall(s).job; j != nil && !isClosed(j.done) {
			err = stopJob(c.context(), s, j, terminated)
		} else {
			err = stop(c.context(), s, func() bool { return exited(s) || s.AtShell() })
		}
	}
	if err != nil {
		return err
	}
	return c.reply(map[string]any{"status": terminated, "exit_code": before.ExitCode, "returncode": before.ExitCode})
}
