package overlay

import (
	"context"
	"slices"

	"github.com/panemux/panemux/internal/hotkey"
)

// maxQueued is how many presses may wait for a job. Any more are dropped, which the corner says.
const maxQueued = 4096

// What a job is doing, as the corner says it.
const (
	reading   = "reading"
	searching = "searching"
)

// A Job is reading that copy mode waits for. Jobs run one at a time, on any goroutine, and touch nothing of the Copy's.
type Job struct {
	doing string
	read  func(context.Context) (apply func(), err error)
}

// An Outcome is what came of a job.
type Outcome struct {
	job   *Job
	apply func()
	err   error
}

// Run does the reading.
func (j *Job) Run(ctx context.Context) Outcome {
	apply, err := j.read(ctx)
	return Outcome{j, apply, err}
}

// A backlog is what copy mode has been told to do and has not done, the most pressing first.
type backlog struct {
	job   *Job
	goal  *goal
	queue []hotkey.Press
	slow  bool // the wait is being shown

	gaveUp bool
}

// Job returns the one that it waits for, or nil. Any that it returned before is no longer wanted.
func (c *Copy) Job() *Job { return c.job }

// MayLeave reports whether the last key that waits for the job could end copy mode, so that the next may not be meant for it.
func (c *Copy) MayLeave() bool { return len(c.queue) > 0 && c.mayEnd(c.queue[len(c.queue)-1]) }

// Stops reports whether a press would stop the job. Until the wait is shown, a person cannot mean that.
func (c *Copy) Stops(p hotkey.Press) bool { return c.slow && Cancels(p) }

// ShowWait is for a job that has lasted long enough to be noticed.
func (c *Copy) ShowWait() {
	// A search may take long. Reading is soon over, and an early Escape then does what it was typed for.
	if c.slow = true; c.job.doing == searching && slices.ContainsFunc(c.queue, Cancels) {
		c.giveUp("stopped")
	}
}

// Finish takes the outcome of a job, and goes on with the keys that waited for it.
func (c *Copy) Finish(o Outcome) {
	switch {
	case o.job != c.job:
	case o.err != nil:
		c.giveUp(o.err.Error())
	default:
		c.job = nil
		o.apply()
		c.advance()
	}
}

func (c *Copy) enqueue(p hotkey.Press) {
	switch {
	case c.Stops(p):
		c.giveUp("stopped")
	case p.Name == "q" && c.job != nil && c.search == nil && !slices.ContainsFunc(c.queue, opensSearch): // Nothing that waits would be seen.
		c.backlog, c.Done = backlog{}, true
	case len(c.queue) >= maxQueued:
		c.remark = "too many keys; some were dropped"
	default:
		c.queue, c.remark, c.gaveUp = append(c.queue, p), "", false
		c.advance()
	}
}

// advance goes on until nothing is left to do, or it has to wait.
func (c *Copy) advance() {
	for c.job == nil && !c.Done {
		switch {
		case c.goal != nil:
			c.pursue()
		case len(c.queue) == 0:
			c.slow = false
			return
		default:
			if c.trim(); c.take(c.queue[0]) && len(c.queue) > 0 {
				c.queue = c.queue[1:]
			}
		}
	}
}

// giveUp also drops the keys that wait, since they were meant for a place that has not been reached.
func (c *Copy) giveUp(why string) {
	c.backlog, c.count, c.remark = backlog{gaveUp: true}, 0, why
	c.showCursor()
}

// GaveUp reports whether the last keys were dropped, since their job was stopped or failed.
func (c *Copy) GaveUp() bool { return c.gaveUp }
