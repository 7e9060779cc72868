package aio

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode"

	"github.com/panemux/panemux/internal/jobs"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

const (
	defaultWait = 30 * time.Second

	// quietTooLong is the status of a command that goes on, but that its caller has stopped waiting for.
	quietTooLong jobs.Status = "no_change_timeout"
)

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
	jobs.State
	SessionID string          `json:"session_id"`
	Output    *string         `json:"output"`
	Console   []consoleRecord `json:"console"`
}

type consoleRecord struct {
	Prompt  string `json:"ps1"`
	Command string `json:"command"`
	Output  string `json:"output"`
}

func consoleOf(history ...jobs.Summary) (console []consoleRecord) {
	for _, job := range history {
		console = append(console, consoleRecord{"$ ", job.Command, job.Output})
	}
	return console
}

// Exec runs a command in a session's live shell.
func (a *API) Exec(c *Call) error {
	req := execRequest{Truncate: true}
	if err := c.decode(maxShellBody, &req, "command"); err != nil {
		return err
	}
	if err := a.resolveDir(c, &req.placement, req.Strict); err != nil {
		return err
	}
	shell, created, err := a.service.OpenShell(c.Caller, req.ID, req.Dir)
	if err != nil {
		return err
	}
	if created {
		req.Dir = "" // it is there already
	}
	job, err := a.service.StartJob(c.context(), c.Caller, shell.ID, jobs.Request{
		Command: req.Command, Dir: req.Dir, Long: !req.Truncate || c.wantsEvents(), Limit: req.HardLimit.or(0), OneOff: req.ID == "",
	})
	if err != nil {
		return err
	}
	return c.report(req, shell, job)
}

// report answers Exec once the job has ended, or the request will wait no longer.
func (c *Call) report(req execRequest, shell service.Shell, job *jobs.Job) (err error) {
	result := commandResult{SessionID: cmp.Or(req.ID, shell.Handle), State: jobs.State{Status: jobs.Running, Command: req.Command}}
	if req.Async {
		return c.reply(result)
	}
	if result.Status, err = c.follow(job, req.Timeout, req.QuietLimit.or(shell.QuietLimit)); err != nil {
		return err
	}
	if !job.Ended() {
		return c.reply(result)
	}
	output, hint := job.Output.Text(req.Truncate)
	result.State, result.Output, result.Console = job.State(), &output, consoleOf(job.Summary())
	if result.Status == jobs.Terminated && job.Err() != nil {
		hint = job.Err().Error()
	}
	return c.replyWithHint(result, hint)
}

// follow waits for the job, and streams its output to a client that asks for
// events. If it stops waiting before the job ends, the status says why.
func (c *Call) follow(job *jobs.Job, timeout *seconds, quietLimit time.Duration) (jobs.Status, error) {
	if c.wantsEvents() {
		c.beginEvents()
	}
	heartbeat := time.NewTicker(heartbeatInterval)
	defer heartbeat.Stop()
	patience := timeout.expiry()
	var quiet <-chan time.Time
	for sent := 0; ; {
		finished, changed := job.Ended(), job.Output.Watch()
		end := job.Output.Length()
		if c.streaming && end > sent {
			var text string
			text, end = job.Output.Since(sent)
			c.sendEvent("output", map[string]string{"output": text})
		}
		if quietLimit > 0 && (quiet == nil || end > sent) {
			quiet = time.After(quietLimit)
		}
		if sent = end; finished {
			return jobs.Completed, nil
		}
		select {
		case <-changed:
		case <-job.Done():
		case <-heartbeat.C:
			c.keepAlive()
		case <-patience:
			return jobs.Running, nil
		case <-quiet:
			return quietTooLong, nil
		case <-c.context().Done():
			return jobs.Running, context.Cause(c.context())
		}
	}
}

// View answers with what a session shows.
func (a *API) View(c *Call) error {
	var req struct{ ID string }
	if err := c.decode(maxShellBody, &req, "id"); err != nil {
		return err
	}
	if err := a.followLatest(c, req.ID); err != nil {
		return err
	}
	// The state is read first, so that a command that it calls complete is all on the screen.
	shell, err := a.service.Shell(c.Caller, req.ID)
	if err != nil {
		return err
	}
	if shell.Latest != nil && !shell.Latest.Ended() {
		shell.History = append(shell.History, shell.Latest.Summary())
	}
	screen, err := a.service.Capture(c.Caller, shell.ID, sessions.CaptureOptions{History: true})
	if err != nil {
		return err
	}
	return c.reply(commandResult{shell.Now, req.ID, new(strings.TrimRight(screen.Text, "\n")), consoleOf(shell.History...)})
}

// followLatest streams the output of a session's latest job, to a client that asks for events.
func (a *API) followLatest(c *Call, id string) error {
	if !c.wantsEvents() {
		return nil
	}
	shell, err := a.service.Shell(c.Caller, id)
	switch {
	case err != nil:
	case shell.Latest == nil:
		c.beginEvents()
	default:
		_, err = c.follow(shell.Latest, nil, 0)
	}
	return err
}

// Wait waits for a session's command to end.
func (a *API) Wait(c *Call) error {
	var req struct {
		ID         string
		Seconds    *seconds `json:"seconds"`
		MaxSeconds *seconds `json:"max_wait_seconds"`
	}
	if err := c.decode(maxShellBody, &req, "id"); err != nil {
		return err
	}
	deadline := time.Now().Add(req.MaxSeconds.or(req.Seconds.or(defaultWait)))
	for {
		ctx, cancel := context.WithTimeout(c.context(), min(time.Until(deadline), heartbeatInterval))
		state, err := a.service.AwaitJob(ctx, c.Caller, req.ID)
		cancel()
		if err := cmp.Or(err, context.Cause(c.context())); err != nil {
			return err
		}
		if state.Status != jobs.Running || time.Now().After(deadline) {
			return c.reply(map[string]any{"status": state.Status})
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
	if err := c.decode(maxShellBody, &req, "id", "input", "press_enter"); err != nil {
		return err
	}
	// Text to be submitted goes as a paste, which TUIs need; keys such as Ctrl-C must not.
	submit := req.PressEnter && !strings.ContainsFunc(req.Input, isKey)
	if req.PressEnter && !submit {
		req.Input += "\r"
	}
	following, err := a.service.Send(c.context(), c.Caller, req.ID, service.Input{Text: strings.NewReader(req.Input), Submit: submit})
	if err != nil {
		return err
	}
	following.Close()
	shell, _ := a.service.Shell(c.Caller, req.ID) // The input may have ended the session.
	return c.reply(map[string]any{"status": cmp.Or(shell.Now.Status, jobs.Terminated)})
}

func isKey(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

// Kill stops a session's command, and leaves its shell.
func (a *API) Kill(c *Call) error {
	var req struct{ ID string }
	if err := c.decode(maxShellBody, &req, "id"); err != nil {
		return err
	}
	before, err := a.service.StopJob(c.context(), c.Caller, req.ID)
	if err != nil {
		return err
	}
	return c.reply(map[string]any{"status": jobs.Terminated, "exit_code": before.ExitCode, "returncode": before.ExitCode})
}
