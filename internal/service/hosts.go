package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// Links are a hub's ways to its hosts. The host checks each use against what the hub vouches for, and audits it.
type Links interface {
	// Ask has a host's service answer a question, and returns once the roster shows what that has changed.
	Ask(ctx context.Context, c Caller, host string, question Question, answer any) error
	// View returns a viewer of a host's session, which attaches in the background from its first use.
	View(c Caller, session sessions.Info, options sessions.ViewerOptions) Viewer
	// Tunnel returns a connection to one of a host's doors.
	Tunnel(ctx context.Context, c Caller, host string, door Tunnel) (net.Conn, error)
	// Review is for when hosts' tokens have changed.
	Review()
}

// A Tunnel names a door of a host.
type Tunnel struct {
	Door string `json:"door"`          // DoorSSH or DoorHTTP
	Key  []byte `json:"key,omitempty"` // for SSH: the one that the hub admitted, in wire format
	// Cookie says that the caller came by HTTP with the login cookie, which a browser sends unasked.
	Cookie bool `json:"cookie,omitempty"`
}

// seesHosts is false for a caller who has come through a hub: a host's own hosts are not its hub's.
func (c Caller) seesHosts() bool { return c.Host == "" }

// SeesHub is false for a caller who is limited to some hosts. To them, this machine has no sessions.
func (c Caller) SeesHub() bool { return c.Scope().Has("") }

// sees reports whether c may know of the session with this id.
func (sv *Service) sees(c Caller, id string) bool {
	if strings.Contains(id, "/") {
		return c.seesHosts() && sv.May(c, keys.View, id)
	}
	return !sv.fronts(c) && sv.May(c, keys.View, id)
}

// fronts reports whether c reaches this machine's sessions as those of a host, so that every hub gives it the same answers.
func (sv *Service) fronts(c Caller) bool { return sv.Home != "" && c.seesHosts() }

// homeOf returns the host for what c has named none for, which is "" for this machine.
func (sv *Service) homeOf(c Caller) string {
	if sv.fronts(c) && sv.maySee(c, sv.Home) {
		return sv.Home
	}
	return ""
}

// OffersOwnSessions reports whether c can have sessions that are no host's.
func (sv *Service) OffersOwnSessions(c Caller) bool { return c.SeesHub() && sv.sees(c, "") }

// maySee reports whether c may know of a host.
func (sv *Service) maySee(c Caller, host string) bool {
	return c.seesHosts() && sv.Keys.AllowOn(c.Identity, host, keys.View, "") == nil && (c.Role != keys.Guest || strings.HasPrefix(c.Session, host+"/"))
}

// Hosts returns those that c may know of, and a channel that is closed when they next change.
func (sv *Service) Hosts(c Caller) (hosts []roster.Host, changed <-chan struct{}, err error) {
	if err := sv.Authorize(c, keys.View, ""); err != nil {
		return nil, nil, err
	}
	hosts, changed = sv.Roster.Hosts()
	hosts = slices.DeleteFunc(hosts, func(host roster.Host) bool { return !sv.maySee(c, host.Name) })
	if c.Role == keys.Guest && len(hosts) > 0 {
		hosts[0].Sessions = min(hosts[0].Sessions, 1)
	}
	return hosts, changed, nil
}

// Host returns the one of this name, online or not, if c may know of it.
func (sv *Service) Host(c Caller, name string) (roster.Host, error) {
	if host, known := sv.Roster.Host(name); known && sv.maySee(c, name) {
		return host, nil
	}
	return roster.Host{}, sv.missing(c, keys.View, name+"/", fmt.Errorf("%w %.60q; hosts lists them", ErrNoHost, name))
}

// ErrNoHost is wrapped by the error for a name that is no host's.
var ErrNoHost = errors.New("no host is named")

// HasHost reports whether name is that of a host that c may know of.
func (sv *Service) HasHost(c Caller, name string) bool {
	_, known := sv.Roster.Host(name)
	return known && sv.maySee(c, name)
}

// Locate returns the host of the session that ref names, or "" for this machine, which is also where a session that is nowhere is looked for.
// An exact name here comes first, then HOST/ID, then a name or id on just one host, and last the start of an id.
func (sv *Service) Locate(c Caller, ref string) (host string, err error) {
	if !c.seesHosts() || c.resolve(ref) != ref {
		return "", nil
	}
	if session, whole := sv.Roster.Session(ref); whole && sv.maySee(c, session.Host) {
		return session.Host, nil
	}
	var local *sessions.Session
	if !sv.fronts(c) {
		local, err = sv.findHere(c, ref)
		if errors.Is(err, sessions.ErrNotReady) || err == nil && (local.ID() == ref || local.Spec().Name == ref) && sv.May(c, keys.View, local.ID()) {
			return "", nil
		}
	}
	if host, _, qualified := strings.Cut(ref, "/"); qualified && sv.HasHost(c, host) {
		return host, nil
	}
	found, exact := sv.Roster.Match("", ref)
	found = sv.onlyVisible(c, found)
	switch {
	case len(found) == 0, !exact && (local != nil || len(ref) < surePrefix || c.WholeIDs):
		return sv.homeOf(c), nil
	case found[0].Host != found[len(found)-1].Host:
		return "", ambiguity(ref, found)
	}
	return found[0].Host, nil
}

func ambiguity(ref string, found []sessions.Info) error {
	const most = 20
	var labels []string
	for _, session := range found[:min(len(found), most)] {
		labels = append(labels, session.Label())
	}
	if len(found) > most {
		labels = append(labels, fmt.Sprintf("and %d more", len(found)-most))
	}
	return fmt.Errorf("%.100q is on several hosts; name one of %s", ref, strings.Join(labels, ", "))
}

func (sv *Service) onlyVisible(c Caller, remote []sessions.Info) []sessions.Info {
	return slices.DeleteFunc(remote, func(session sessions.Info) bool { return !c.seesHosts() || !sv.May(c, keys.View, session.ID) })
}

// findAnywhere is find for whatever needs only a session's description, which a hub has for those of its hosts too.
func (sv *Service) findAnywhere(c Caller, action keys.Action, ref string) (sessions.Info, error) {
	host, err := sv.Locate(c, ref)
	switch {
	case err != nil:
		return sessions.Info{}, err
	case host == "" && sv.homeOf(c) != "":
		return sv.findOn(c, action, sv.Home, c.resolve(ref))
	case host == "":
		return described(sv.find(c, action, ref))
	}
	return sv.findOn(c, action, host, ref)
}

// findOn is findAnywhere for one host. It answers for one that is offline too, from what that last said.
func (sv *Service) findOn(c Caller, action keys.Action, name, ref string) (sessions.Info, error) {
	host, err := sv.Host(c, name)
	if err != nil {
		return sessions.Info{}, err
	}
	if session, whole := sv.Roster.Session(ref); whole && session.Host == name {
		return session, sv.Authorize(c, action, ref)
	}
	own := within(name, ref)
	found, exact := sv.Roster.Match(name, own)
	switch sure := !c.WholeIDs && (action == keys.View || len(own) >= surePrefix); {
	case len(found) > 0 && exact, len(found) == 1 && sure:
		return found[0], sv.Authorize(c, action, found[0].ID)
	case host.Online:
		err = fmt.Errorf("%w on %s: %.100q", sessions.ErrNotFound, name, own)
	default:
		err = host.Unreachable()
	}
	return sessions.Info{}, sv.missing(c, action, name+"/"+own, err)
}

// within takes a host's name off a reference. It may be there twice, from a script that puts it before an id that has it.
func within(host, ref string) string {
	if host == "" {
		return ref
	}
	return strings.TrimPrefix(strings.TrimPrefix(ref, host+"/"), host+"/")
}

// WholeID returns the id of the session of a host that ref names, or ref if none is listed. A name may change under a call.
func (sv *Service) WholeID(c Caller, host, ref string) string {
	if found, exact := sv.Roster.Match(host, within(host, ref)); exact && sv.May(c, keys.View, found[0].ID) {
		return found[0].ID
	}
	return ref
}

// DescribeOn is Describe for a session of one host.
func (sv *Service) DescribeOn(c Caller, host, ref string) (sessions.Info, error) {
	return sv.findOn(c, keys.View, host, ref)
}

// Tunnel returns a connection to a door of a host, at which c has the rights that it has here.
func (sv *Service) Tunnel(ctx context.Context, c Caller, host string, door Tunnel) (net.Conn, error) {
	if _, err := sv.Host(c, host); err != nil {
		return nil, err
	}
	return sv.Links.Tunnel(ctx, c, host, door)
}
