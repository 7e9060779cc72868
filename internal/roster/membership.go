package roster

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/panemux/panemux/sessions"
)

const (
	// MaxHosts bounds the machines that share a token, and so what a stolen one can cost.
	MaxHosts = 5000
	// Grace is how long a machine that shares its token stays listed after its link has failed.
	Grace = 5 * time.Minute
)

// ErrNameTaken is the error for a name that belongs to another token.
var ErrNameTaken = errors.New("another host has that name")

// A Token is one that hosts join with.
type Token struct {
	Name string `json:"name"`
	// Created tells it from an earlier token of its name.
	Created time.Time `json:"created"`
	Many    bool      `json:"many,omitempty"`
}

func (t Token) is(other Token) bool { return t.Name == other.Name && t.Created.Equal(other.Created) }

// Expect makes the hosts those of tokens. It adds each that has yet to join, and forgets any whose token has ended, or whose Grace has.
func (r *Roster) Expect(tokens []Token) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tokens = make(map[string]Token, len(tokens))
	for _, token := range tokens {
		r.tokens[token.Name] = token
	}
	for name := range r.entries {
		r.expectLocked(name)
	}
	for name := range r.tokens {
		r.expectLocked(name)
	}
}

// expectLocked is Expect for one name. It does nothing until the tokens are known.
func (r *Roster) expectLocked(name string) {
	e := r.entries[name]
	if r.tokens == nil || e != nil && e.Online && e.seat == nil { // Its own hub decides, which may know of a token that this one does not yet.
		return
	}
	own, claimed := r.tokens[name]
	claimed = claimed && !own.Many
	if e != nil {
		lapsed := e.token.Many && e.seat == nil && (e.LastSeen == nil || time.Since(*e.LastSeen) > Grace && time.Since(r.saver.opened) > Grace)
		if lapsed || !e.token.is(r.tokens[e.token.Name]) || claimed && e.token.Many {
			r.forgetLocked(e)
		}
	}
	if claimed && r.entries[name] == nil {
		r.addLocked(name, own)
	}
}

func (r *Roster) addLocked(name string, token Token) *entry {
	if r.loads[token.Name] == nil {
		r.loads[token.Name] = new(load)
	}
	e := &entry{
		Host: Host{Name: name}, token: token, sessions: map[string]*sessions.Info{}, shared: r.loads[token.Name],
		alerts: rate.NewLimiter(rate.Every(alertInterval), alertBurst), changed: make(chan struct{}),
	}
	r.entries[name] = e
	e.shared.hosts++
	r.hostChangedLocked(e)
	return e
}

func (r *Roster) forgetLocked(e *entry) {
	r.withdrawLocked(e, true)
	e.tenancy.finish(ErrOffline)
	for id, session := range e.sessions {
		r.publishLocked(sessions.Event{Type: sessions.EventRemoved, Session: e.tell(session)})
		e.remove(id)
	}
	if e.shared.hosts--; e.shared.hosts == 0 {
		delete(r.loads, e.token.Name)
	}
	e.seat = nil
	delete(r.entries, e.Name)
	r.hostChangedLocked(e)
}

func (r *Roster) hostChangedLocked(e *entry) {
	close(e.changed)
	e.changed = make(chan struct{})
	r.countChangedLocked()
}

func (r *Roster) countChangedLocked() {
	close(r.hostsChanged)
	r.hostsChanged = make(chan struct{})
	r.saver.changed()
}

// Enter gives a new link the seat of the host that it says it is, and unseats any other. The host is online once it has told its list.
// Other hubs know its process by instance.
func (r *Roster) Enter(host Host, token Token, instance string) (*Seat, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[host.Name]
	switch shared := r.loads[token.Name]; {
	case e != nil && !e.token.is(token):
		return nil, ErrNameTaken
	case e == nil && shared != nil && shared.hosts >= MaxHosts:
		return nil, fmt.Errorf("%w: %d machines have joined with this token", sessions.ErrLimit, MaxHosts)
	case e == nil:
		e = r.addLocked(host.Name, token)
	}
	moved := e.tenancy.Hub != r.config.Hub
	e.contested = e.contested || e.Online && moved
	r.withdrawLocked(e, false)
	r.setOnlineLocked(e, false)
	e.let(Tenancy{Hub: r.config.Hub, Instance: instance, Number: max(time.Now().UnixMicro(), e.tenancy.Number+1)}, ErrOffline)
	e.Version, e.HostKey, e.ReadOnly = Text(host.Version, maxWord), Text(host.HostKey, maxWord), host.ReadOnly
	e.seat = &Seat{roster: r, entry: e, moved: moved, Tenure: e.tenancy.Tenure}
	return e.seat, nil
}

func (r *Roster) setOnlineLocked(e *entry, online bool) {
	if e.Online == online {
		return
	}
	e.Online, e.LastSeen = online, new(time.Now().UTC().Truncate(time.Second))
	for _, session := range e.sessions {
		r.publishLocked(sessions.Event{Type: sessions.EventUpdated, Session: e.tell(session)})
	}
	r.hostChangedLocked(e)
}
