// Package roster is what a hub knows of its hosts: which there are, and their sessions as each last told of them.
//
// It reaches no host. Whoever holds a host's link feeds it through a Seat, and it takes all that comes that way as a stranger's.
package roster

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/panemux/panemux/sessions"
)

// ErrOffline is wrapped by the error for a host that has no link.
var ErrOffline = errors.New("offline")

// A Host is a machine that has joined, or has a token to join with.
type Host struct {
	Name     string `json:"name"`
	Online   bool   `json:"online"`
	Version  string `json:"version"`
	Sessions int    `json:"sessions"`
	// LastSeen is the present for one that is online, and nil for one that has never joined.
	LastSeen *time.Time `json:"last_seen"`
	// HostKey is the fingerprint that ssh -J shows.
	HostKey string `json:"host_key"`
	// ReadOnly says that it lets the hub's users only watch.
	ReadOnly bool `json:"read_only"`
	// Hub names the one that has its link, where there are several.
	Hub string `json:"hub,omitempty"`
}

// Unreachable returns the error for a call to the host, which is taken to be offline.
func (h Host) Unreachable() error {
	if h.LastSeen == nil {
		return fmt.Errorf("host %s is %w: it has never joined", h.Name, ErrOffline)
	}
	return fmt.Errorf("host %s is %w, since %s", h.Name, ErrOffline, h.LastSeen.Local().Format("2 Jan 15:04:05 MST"))
}

// Config configures a Roster.
type Config struct {
	Dir string // the state directory
	Log *slog.Logger
	Hub string // this one's name, if it is one of several
	// Noticed, if set, is told of the session of each new mark. It must not block.
	Noticed func(id string)
	// Marked, if set, is told of each mark that is this hub's to deliver, and of the function that says whether it still stands.
	// Those of a host that has come from another hub may have been delivered there. It must not block.
	Marked func(session sessions.Info, stands func() bool)
	// Replaced, if set, is told of a session of a host linked to this hub that another is about to take the place of.
	Replaced func(old sessions.Info, successor string)
}

// A Roster is safe for concurrent use.
type Roster struct {
	config Config
	saver  *saver

	mu            sync.Mutex
	entries       map[string]*entry
	hostsChanged  chan struct{}
	subscriptions map[*Subscription]bool
	tokens        map[string]Token // as Expect last had them
	loads         map[string]*load // by token
}

// Open takes up what the last hub knew, with every host offline. The caller must close it.
func Open(config Config) *Roster {
	r := &Roster{
		config: config, entries: map[string]*entry{}, hostsChanged: make(chan struct{}),
		subscriptions: map[*Subscription]bool{}, loads: map[string]*load{},
	}
	r.saver = openSaver(config.Dir, config.Log, r.stored)
	for _, host := range r.saver.read() {
		r.restore(host)
	}
	return r
}

// Close saves the roster.
func (r *Roster) Close() { r.saver.close() }

// Hosts returns them by name, and a channel that is closed when one next comes, goes, or has another number of sessions.
func (r *Roster) Hosts() (hosts []Host, changed <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	hosts = make([]Host, 0, len(r.entries))
	for _, e := range r.sortedLocked() {
		hosts = append(hosts, e.describe())
	}
	return hosts, r.hostsChanged
}

// Census counts the hosts by state.
func (r *Roster) Census() map[string]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := map[string]int{"online": 0, "offline": len(r.entries)}
	for _, e := range r.entries {
		if e.Online {
			counts["online"]++
			counts["offline"]--
		}
	}
	return counts
}

// Host finds one by name.
func (r *Roster) Host(name string) (host Host, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.entries[name]; e != nil {
		return e.describe(), true
	}
	return host, false
}

// Changed returns a channel that is closed when the host of this name next goes online or offline, or is forgotten.
func (r *Roster) Changed(name string) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.entries[name]; e != nil {
		return e.changed
	}
	gone := make(chan struct{})
	close(gone)
	return gone
}

func (r *Roster) sortedLocked() []*entry {
	return slices.SortedFunc(maps.Values(r.entries), func(a, b *entry) int { return cmp.Compare(a.Name, b.Name) })
}

// Sessions returns those of one host, or with "" of all: host by host, oldest first.
func (r *Roster) Sessions(host string) []sessions.Info {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.entries[host]; e != nil {
		return e.appendSessions(nil)
	}
	if host != "" {
		return nil
	}
	count := 0
	for _, e := range r.entries {
		count += len(e.sessions)
	}
	all := make([]sessions.Info, 0, count)
	for _, e := range r.sortedLocked() {
		all = e.appendSessions(all)
	}
	return all
}

// Session finds one by its whole id, which starts with its host.
func (r *Roster) Session(id string) (session sessions.Info, listed bool) {
	host, _, _ := strings.Cut(id, "/")
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.entries[host]; e != nil && e.sessions[id] != nil {
		return e.tell(e.sessions[id]), true
	}
	return session, false
}

// MayHave reports whether a session is listed, or might be if its host had ever said what it has.
func (r *Roster) MayHave(id string) bool {
	host, _, _ := strings.Cut(id, "/")
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[host]
	return e != nil && (e.LastSeen == nil || e.sessions[id] != nil)
}

// HasLost reports whether a session is gone for certain. What another hub has reported may be a moment old, or not have come yet.
func (r *Roster) HasLost(id string) bool {
	if r.MayHave(id) {
		return false
	}
	host, _, _ := strings.Cut(id, "/")
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[host]
	return r.config.Hub == "" || e != nil && e.reported || e == nil && time.Since(r.saver.opened) > Grace
}

// Match returns the sessions of one host, or with "" of all, whose name or own id is ref. Failing that it returns
// those whose own id starts with ref, and says that they are not exact.
func (r *Roster) Match(host, ref string) (found []sessions.Info, exact bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var begun []sessions.Info
	for name, e := range r.entries {
		if ref == "" || host != "" && host != name {
			continue
		}
		for id, session := range e.sessions {
			if own := id[len(name)+1:]; own == ref || session.Name == ref {
				found = append(found, e.tell(session))
			} else if strings.HasPrefix(own, ref) {
				begun = append(begun, e.tell(session))
			}
		}
	}
	if exact = len(found) > 0; !exact {
		found = begun
	}
	slices.SortFunc(found, func(a, b sessions.Info) int { return cmp.Compare(a.ID, b.ID) })
	return found, exact
}
