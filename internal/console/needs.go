package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/attention"
	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/sessions"
)

// needSign stands before whatever needs someone, for a terminal or an eye without colours.
const needSign = "!"

// byNeed puts questions first, then the other marks, each oldest first, and then the sessions with none.
func byNeed(a, b sessions.Info) int {
	rank := func(session sessions.Info) int {
		switch {
		case session.Attention == nil:
			return 2
		case session.Attention.Reason != attention.Waiting:
			return 1
		}
		return 0
	}
	if a.Attention == nil || b.Attention == nil {
		return rank(a) - rank(b)
	}
	return cmp.Or(rank(a)-rank(b), a.Attention.Time.Compare(b.Attention.Time))
}

// inNeed returns the marked sessions that the caller can go to, in the order of their need.
func (c *Console) inNeed(all []sessions.Info) (marked []sessions.Info) {
	for _, session := range all {
		if session.Attention != nil && !c.service.WouldLoop(c.caller, session.ID) {
			marked = append(marked, session)
		}
	}
	slices.SortStableFunc(marked, byNeed)
	return marked
}

// nextInNeed returns the session to go to from here, and has it greeted with its mark, which a look clears.
func (c *Console) nextInNeed(here string) (sessions.Info, error) {
	all, err := c.service.List(c.caller)
	if err != nil {
		return sessions.Info{}, err
	}
	marked := c.inNeed(all)
	// A watcher's look clears nothing, so it goes round from the session that it is in.
	if i := slices.IndexFunc(marked, func(session sessions.Info) bool { return session.ID == here }); i >= 0 {
		marked = slices.Concat(marked[i+1:], marked[:i])
	}
	if len(marked) == 0 {
		return sessions.Info{}, complaintError("No other session needs you.")
	}
	c.greeting = notice{headline(marked), noticeTime}
	return marked[0], nil
}

// headline tells of the first of some marked sessions, and counts the rest.
func headline(marked []sessions.Info) string {
	const longestName, longestMessage = 40, 200
	mark := marked[0].Attention
	text := fmt.Sprintf("%.*s", longestName, shortName(marked[0])) + map[string]string{
		attention.Waiting: " is waiting", attention.Finished: " has finished", attention.Exited: " has exited", attention.Bell: " rang",
	}[mark.Reason]
	if mark.Message != "" {
		text += fmt.Sprintf(": %.*s", longestMessage, quote.Printable(mark.Message))
	}
	if len(marked) > 1 {
		text += fmt.Sprintf(" (and %d more)", len(marked)-1)
	}
	return text
}

// needBesideStatus is a session's mark, less a reason that its status has given already. It is "" if there is none.
func needBesideStatus(session sessions.Info) string {
	if session.Attention == nil {
		return ""
	}
	return needSign + " " + quote.Printable(strings.TrimPrefix(need(session), session.Status+": "))
}
