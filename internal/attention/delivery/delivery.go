// Package delivery gets marks to a service over HTTP: in order, merged when they come in a burst, and again after a failure.
package delivery

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/panemux/panemux/sessions"
)

const (
	// gatherTime lets a bell and its question become one alert, and lets someone who is about to look do so.
	gatherTime = 500 * time.Millisecond

	// A service gets up to burst messages at once, and then one in each interval, with all the alerts since.
	burst    = 5
	interval = 5 * time.Second

	// A failure is retried after firstRetry, and then twice as long each time. An alert is given up after maxAge.
	firstRetry = time.Second
	lastRetry  = 5 * time.Minute
	maxAge     = time.Hour

	// maxPending is above the sessions of one server, each of which has one alert at most. The oldest goes first.
	maxPending = 10_000

	// maxLines is how many alerts a merged message spells out.
	maxLines = 10
)

// An Alert is a new mark.
type Alert struct {
	Session sessions.Info // with the mark
	URL     func() string // of the session in the page; empty without the HTTP door
	Stands  func() bool   // reports whether nobody has seen it since

	// KeptFrom, if set, reports whether the holder of a credential may not know of the session.
	KeptFrom func(credential string) bool
}

var headlines = map[string]string{
	"waiting": "is waiting", "finished": "has finished", "exited": "has exited", "bell": "rang its bell", "notification": "says",
}

// Title says in a few words which session it is, and why.
func (a Alert) Title() string {
	mark := a.Session.Attention
	headline := headlines[mark.Reason]
	if headline == "" || mark.Reason == "notification" && mark.Message == "" {
		headline = "needs you"
	}
	return a.Session.Label() + " " + headline
}

// Summary is the title and the text of one message for all of alerts.
func Summary(alerts []Alert) (title, text string) {
	if len(alerts) == 1 {
		return alerts[0].Title(), alerts[0].Session.Attention.Message
	}
	var lines []string
	for _, a := range alerts[:min(len(alerts), maxLines)] {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s: %.80s", a.Title(), a.Session.Attention.Message), ": "))
	}
	if more := len(alerts) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("%d sessions need you", len(alerts)), strings.Join(lines, "\n")
}

// A Queue holds the alerts for one service. It has a goroutine only while there are any.
type Queue struct {
	send    func(context.Context, []Alert) error
	log     *slog.Logger
	limiter *rate.Limiter
	ctx     context.Context
	stop    context.CancelFunc
	worker  sync.WaitGroup

	mu      sync.Mutex
	pending []Alert // oldest first
	working bool
}

// NewQueue returns a queue whose send makes one message of the alerts that it is given. The caller must close it.
func NewQueue(log *slog.Logger, send func(context.Context, []Alert) error) *Queue {
	q := &Queue{send: send, log: log, limiter: rate.NewLimiter(rate.Every(interval), burst)}
	q.ctx, q.stop = context.WithCancel(context.Background())
	return q
}

// Post adds an alert, in place of any for the same session. It never waits.
func (q *Queue) Post(a Alert) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending = slices.DeleteFunc(q.pending, func(old Alert) bool { return old.Session.ID == a.Session.ID })
	q.pending = append(q.pending[max(len(q.pending)+1-maxPending, 0):], a)
	if !q.working && q.ctx.Err() == nil {
		q.working = true
		q.worker.Go(q.work)
	}
}

// Stop drops what has not been sent.
func (q *Queue) Stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stop()
}

// Close is Stop, and waits for any request to end. It is not for send to call.
func (q *Queue) Close() {
	q.Stop()
	q.worker.Wait()
}

func (q *Queue) work() {
	for pause, retry := gatherTime, firstRetry; q.sleep(pause) && q.limiter.Wait(q.ctx) == nil; {
		alerts, more := q.due()
		if !more {
			return
		}
		if len(alerts) <= int(q.limiter.Tokens())+1 {
			alerts = alerts[:min(len(alerts), 1)]
		}
		var err error
		if len(alerts) > 0 {
			err = q.send(q.ctx, alerts)
		}
		refusal, _ := errors.AsType[*RefusalError](err)
		if err != nil && q.ctx.Err() == nil {
			q.log.Warn("cannot deliver a mark", "cause", err)
		}
		if err == nil || refusal != nil && !refusal.temporary() {
			if pause, retry = 0, firstRetry; !q.remove(alerts) {
				return
			}
			continue
		}
		if pause, retry = retry+rand.N(retry/4), min(2*retry, lastRetry); refusal != nil {
			pause = max(pause, min(refusal.retryAfter, maxAge))
		}
	}
}

func (q *Queue) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-q.ctx.Done():
		return false
	}
}

// due returns the alerts that are still worth sending, and drops the rest. If it reports that none is left, the worker must end.
func (q *Queue) due() (alerts []Alert, more bool) {
	q.mu.Lock()
	pending := slices.Clone(q.pending)
	q.mu.Unlock()
	var stale []Alert
	for _, a := range pending {
		if a.Stands() && time.Since(a.Session.Attention.Time) < maxAge {
			alerts = append(alerts, a)
		} else {
			stale = append(stale, a)
		}
	}
	return alerts, q.remove(stale)
}

// remove reports whether any alert is left. If not, the worker must end.
func (q *Queue) remove(alerts []Alert) (more bool) {
	done := make(map[*sessions.Attention]bool, len(alerts))
	for _, a := range alerts {
		done[a.Session.Attention] = true
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending = slices.DeleteFunc(q.pending, func(a Alert) bool { return done[a.Session.Attention] })
	q.working = len(q.pending) > 0
	return q.working
}
