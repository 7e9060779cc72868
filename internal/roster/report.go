package roster

import (
	"maps"
	"slices"
	"strings"

	"github.com/panemux/panemux/sessions"
)

// A Report is what one hub tells another of the hosts that are linked to it. One field is set.
// Hubs trust each other, so what it holds has been cleaned already.
type Report struct {
	Claim *Claim          `json:"claim,omitempty"`
	Event *sessions.Event `json:"event,omitempty"`
	// Missing is a host that has gone offline here. A hub that has its link claims it again.
	Missing string `json:"missing,omitempty"`
	// Echo is a number that the other hub has asked to hear after all that has happened so far.
	Echo int64 `json:"echo,omitempty"`
}

// A Claim is all that a hub knows of a host: one that is online there, or that it last knew to be offline.
type Claim struct {
	Host      Host             `json:"host"`
	Token     Token            `json:"token"`
	Tenancy   Tenancy          `json:"tenancy"`
	List      []*sessions.Info `json:"list,omitempty"`
	Forgotten bool             `json:"forgotten,omitempty"`
}

// Reports are a subscription for another hub.
type Reports struct{ *Subscription }

// Report starts collecting reports, which begin with a claim of each host that is linked to this hub or is offline. The caller must close them.
func (r *Roster) Report() Reports {
	r.mu.Lock()
	defer r.mu.Unlock()
	sub := r.subscribeLocked(true)
	for _, e := range r.entries {
		if e.reported || !e.Online && e.LastSeen != nil {
			sub.addLocked(&Report{Claim: e.claim()})
		}
		if e.contested && !e.Online {
			sub.addLocked(&Report{Missing: e.Name})
		}
	}
	return Reports{sub}
}

// Take returns the next report, as a subscription does the next event.
func (rs Reports) Take() (*Report, error) { return rs.take() }

// Echo adds a report of number.
func (rs Reports) Echo(number int64) {
	rs.roster.mu.Lock()
	defer rs.roster.mu.Unlock()
	rs.addLocked(&Report{Echo: number})
}

func (e *entry) claim() *Claim {
	return &Claim{Host: e.describe(), Token: e.token, Tenancy: e.tenancy, List: slices.Collect(maps.Values(e.sessions))}
}

// claimLocked tells the other hubs that a host is online here.
func (r *Roster) claimLocked(e *entry) {
	e.reported = true
	r.reportLocked(func() *Report { return &Report{Claim: e.claim()} })
}

// withdrawLocked tells them that it no longer is.
func (r *Roster) withdrawLocked(e *entry, forgotten bool) {
	if !e.reported {
		return
	}
	e.reported = false
	r.reportLocked(func() *Report {
		claim := e.claim()
		claim.Host.Online, claim.Forgotten = false, forgotten
		return &Report{Claim: claim}
	})
}

// missLocked asks them for a host that has gone offline, if one of them may have a link that was passed over.
func (r *Roster) missLocked(e *entry) {
	if e.contested {
		r.reportLocked(func() *Report { return &Report{Missing: e.Name} })
	}
}

func (r *Roster) reportLocked(report func() *Report) {
	for sub := range r.subscriptions {
		if sub.forHub {
			clear(sub.updates) // None may overtake the list.
			sub.addLocked(report())
		}
	}
}

// Hear takes another hub's report.
func (r *Roster) Hear(hub string, report Report) {
	var marked []sessions.Info
	r.mu.Lock()
	switch missing := r.entries[report.Missing]; {
	case report.Claim != nil:
		marked = r.hearClaimLocked(hub, *report.Claim)
		r.expectLocked(report.Claim.Host.Name)
	case report.Event != nil:
		marked = r.hearEventLocked(hub, *report.Event)
	case missing != nil && missing.reported:
		r.claimLocked(missing)
	}
	r.mu.Unlock()
	r.notice(marked)
}

func (e *entry) isThrough(hub string) bool { return e.Online && e.seat == nil && e.tenancy.Hub == hub }

func (r *Roster) hearEventLocked(hub string, event sessions.Event) (marked []sessions.Info) {
	switch e := r.entries[event.Session.Host]; {
	case e == nil || !e.isThrough(hub):
	case event.Type == sessions.EventRemoved:
		r.removeLocked(e, event.ID, strings.TrimPrefix(event.Successor, e.Name+"/"))
	default:
		return r.happenLocked(e, event).marked
	}
	return nil
}

// yieldsTo reports whether claim is later news than what is known.
func (e *entry) yieldsTo(hub string, claim Claim) bool {
	switch {
	case e.isThrough(hub):
		return true
	case e.Online || e.seat != nil:
		return claim.Host.Online && claim.Tenancy.compare(e.tenancy) > 0
	}
	return claim.Host.Online || e.token.is(claim.Token) && (e.LastSeen == nil || claim.Host.LastSeen.After(*e.LastSeen))
}

func (r *Roster) hearClaimLocked(hub string, claim Claim) (marked []sessions.Info) {
	host := claim.Host
	e := r.entries[host.Name]
	if e != nil && host.Online && !e.isThrough(hub) && (e.Online || e.seat != nil) {
		e.contested = true
	}
	// An offline host is taken up only for a token that is known, since the other hub may not have heard of its removal.
	if e == nil && !host.Online && !r.tokens[claim.Token.Name].is(claim.Token) || e != nil && !e.yieldsTo(hub, claim) {
		return nil
	}
	if e != nil {
		if !host.Online && e.Online {
			r.missLocked(e)
		}
		again := host.Online && e.isThrough(hub) && claim.Tenancy.compare(e.tenancy) == 0
		if r.withdrawLocked(e, false); !again {
			e.seat = nil
			r.setOnlineLocked(e, false)
			e.let(claim.Tenancy, ErrMoved)
		}
		if claim.Forgotten || !e.token.is(claim.Token) {
			r.forgetLocked(e)
			e = nil
		}
	}
	if claim.Forgotten {
		return nil
	}
	if e == nil {
		e = r.addLocked(host.Name, claim.Token)
		e.let(claim.Tenancy, nil)
	}
	e.Version, e.HostKey, e.ReadOnly, e.LastSeen = host.Version, host.HostKey, host.ReadOnly, host.LastSeen
	marked = r.relistLocked(e, claim.List)
	r.setOnlineLocked(e, host.Online)
	r.countChangedLocked()
	return marked
}

func (r *Roster) relistLocked(e *entry, list []*sessions.Info) (marked []sessions.Info) {
	listed := make(map[string]bool, len(list))
	for _, session := range list {
		listed[session.ID] = true
	}
	for id := range e.sessions {
		if !listed[id] {
			r.removeLocked(e, id, "")
		}
	}
	for _, session := range list {
		marked = append(marked, r.updateLocked(e, session).marked...)
	}
	return marked
}

// Lose takes offline every host that was reached through a hub.
func (r *Roster) Lose(hub string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.entries {
		if e.isThrough(hub) {
			r.setOnlineLocked(e, false)
			e.tenancy.finish(ErrOffline)
			r.missLocked(e)
			r.expectLocked(e.Name)
		}
	}
}
