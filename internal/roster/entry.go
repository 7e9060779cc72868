package roster

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/panemux/panemux/sessions"
)

// The most that is listed, for one host and for all that share a token. A session past it can still be named as HOST/ID in a verb.
const (
	MaxSessions      = 4096
	maxText          = 2 << 20
	maxTokenSessions = 100_000
	maxTokenText     = 64 << 20
)

// A host's marks are delivered at this rate, so that one host cannot drown the others. Any more are only listed.
const (
	alertInterval = 5 * time.Second
	alertBurst    = 50
)

// An entry is one host. The roster's lock guards it.
type entry struct {
	Host
	token     Token
	seat      *Seat   // nil unless it has a link to this hub
	tenancy   Tenancy // the latest that is known of
	reported  bool    // the other hubs have been told that it is online here
	contested bool    // a link that another hub had to it has been passed over, and may still be there
	sessions  map[string]*sessions.Info
	load      load
	shared    *load // of its token
	full      bool  // that has been logged
	alerts    *rate.Limiter
	changed   chan struct{}
}

// A load is what some hosts' lists take.
type load struct{ hosts, sessions, text int }

func (e *entry) describe() Host {
	host := e.Host
	if host.Sessions = len(e.sessions); host.Online {
		host.LastSeen, host.Hub = new(time.Now().UTC().Truncate(time.Second)), e.tenancy.Hub
	}
	return host
}

func (e *entry) tell(session *sessions.Info) sessions.Info {
	told := *session
	told.Offline = !e.Online
	return told
}

func (e *entry) appendSessions(all []sessions.Info) []sessions.Info {
	listed := make([]*sessions.Info, 0, len(e.sessions))
	for _, session := range e.sessions {
		listed = append(listed, session)
	}
	slices.SortFunc(listed, func(a, b *sessions.Info) int { return cmp.Or(a.ListedAt.Compare(b.ListedAt), cmp.Compare(a.ID, b.ID)) })
	for _, session := range listed {
		all = append(all, e.tell(session))
	}
	return all
}

// put lists a session in place of any with its id, unless there is no room.
func (e *entry) put(session *sessions.Info) (fits bool) {
	more := load{sessions: 1, text: textOf(session)}
	if old := e.sessions[session.ID]; old != nil {
		more = load{text: more.text - textOf(old)}
	}
	if e.load.sessions+more.sessions > MaxSessions || e.load.text+more.text > maxText ||
		e.shared.sessions+more.sessions > maxTokenSessions || e.shared.text+more.text > maxTokenText {
		return false
	}
	e.carry(more)
	e.sessions[session.ID] = session
	return true
}

func (e *entry) remove(id string) {
	e.carry(load{sessions: -1, text: -textOf(e.sessions[id])})
	delete(e.sessions, id)
}

func (e *entry) carry(more load) {
	for _, l := range []*load{&e.load, e.shared} {
		l.sessions, l.text = l.sessions+more.sessions, l.text+more.text
	}
}
