package console

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/panemux/panemux/internal/attention"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

const (
	// gatherTime is how long a mark must stand to be told of. Those that come meanwhile are told with it.
	gatherTime = 500 * time.Millisecond
	// notificationInterval is the least time between two notifications.
	notificationInterval = 5 * time.Second
)

// A crier is a stage, as the herald uses it from a goroutine of its own.
type crier interface {
	// hasTold reports whether the caller has had a session's mark from the session itself.
	hasTold(sessions.Info) bool
	// signal sends bytes that leave the screen as it is, once they can go between whole sequences.
	signal([]byte)
}

// A herald has the caller's terminal tell of the marks of other sessions. It outlasts the stages, so that a switch loses none.
type herald struct {
	way   Notifications
	marks *service.NewMarks
	due   time.Time // when the marks that are waiting will be told of; zero if there are none
	last  time.Time
}

// startHerald gives the console a herald until stop, if its caller is one to be told.
func (c *Console) startHerald() (stop func()) {
	if c.options.Notifications == noNotifications || c.Terminal == nil || c.caller.Role == keys.Guest || c.isInside() {
		return func() {}
	}
	c.herald = &herald{way: c.options.Notifications, marks: c.service.ListenForMarks(c.caller)}
	return c.herald.marks.Close
}

// isInside reports whether the caller runs in a session of this server. Whoever views that is told already, and a notification would only mark it.
func (c *Console) isInside() bool {
	if c.caller.Inside == "" {
		return false
	}
	_, err := c.service.Describe(c.caller, c.caller.Inside)
	return err == nil
}

// run tells of marks through one stage, until ctx ends. A nil herald tells of none.
func (h *herald) run(ctx context.Context, stage crier) {
	for h != nil && h.awaitDue(ctx) {
		marked := slices.DeleteFunc(h.marks.Take(), func(session sessions.Info) bool { return isEcho(session.Attention) || stage.hasTold(session) })
		if len(marked) > 0 {
			slices.SortStableFunc(marked, byNeed)
			stage.signal(h.way.sequence(headline(marked)))
			h.last = time.Now()
		}
	}
}

func (h *herald) awaitDue(ctx context.Context) bool {
	if h.due.IsZero() {
		select {
		case <-h.marks.News():
			h.due = time.Now().Add(max(gatherTime, notificationInterval-time.Since(h.last)))
		case <-ctx.Done():
			return false
		}
	}
	select {
	case <-time.After(time.Until(h.due)):
		h.due = time.Time{}
		return true
	case <-ctx.Done():
		return false
	}
}

// isEcho reports whether a herald's notification made the mark, as when a session runs ssh back to its own server.
// To tell of that would mark the session again, for ever.
func isEcho(mark *sessions.Attention) bool {
	return mark.Reason == attention.Notification && strings.HasPrefix(mark.Message, signature)
}
