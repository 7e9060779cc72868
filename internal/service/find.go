package service

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// surePrefix is the shortest start of an id that is unlikely to be meant as a name, as "1" or "db" is.
const surePrefix = 4

// ownSession is the reference to the session that the caller runs in. Anywhere else it is an ordinary name.
const ownSession = "."

func (c Caller) resolve(ref string) string {
	if ref == ownSession {
		return cmp.Or(c.Inside, ref)
	}
	return within(c.Host, ref)
}

// find returns the session that ref names, if c may do action to it.
func (sv *Service) find(c Caller, action keys.Action, ref string) (*sessions.Session, error) {
	return sv.lookUp(c, action, ref, action != keys.View)
}

// lookUp is find. With sure, it takes no start of an id that might match by chance.
func (sv *Service) lookUp(c Caller, action keys.Action, ref string, sure bool) (*sessions.Session, error) {
	ref = c.resolve(ref)
	s, err := sv.findHere(c, ref)
	switch {
	case ref == ownSession && errors.Is(err, sessions.ErrNotFound):
		err = fmt.Errorf("%w, which has a meaning only for a panemux that runs inside one", err)
	case errors.Is(err, sessions.ErrNotFound) && sv.isArchived(c, ref):
		err = fmt.Errorf("%w; it has been closed, and only logs, search, commands and recording read it", err)
	case errors.Is(err, sessions.ErrNotReady):
		return nil, err
	case err != nil, ref == s.ID(), ref == s.Spec().Name:
	case c.WholeIDs:
		err = fmt.Errorf("%w: %.100q", sessions.ErrNotFound, ref)
	case sure && len(ref) < surePrefix:
		err = fmt.Errorf("%w: %q; if you mean %s, give at least %d characters of its id", sessions.ErrNotFound, ref, s.ID(), surePrefix)
	}
	if err != nil {
		return nil, sv.missing(c, action, ref, err)
	}
	return s, sv.permit(c, action, s)
}

// findHere looks among this machine's sessions, and makes no check on the one that it finds.
func (sv *Service) findHere(c Caller, ref string) (*sessions.Session, error) {
	if !c.SeesHub() {
		return nil, fmt.Errorf("%w: %.100q", sessions.ErrNotFound, ref)
	}
	return sv.Sessions.Find(ref)
}

// missing is the error for a target that c has not found. It does not tell whether there is one: a guest is
// refused either way, and whatever is outside a scope is absent.
func (sv *Service) missing(c Caller, action keys.Action, target string, absence error) error {
	return cmp.Or(sv.AuthorizeForHosts(c, action, target), absence)
}

// permit is Authorize for an action on s. An owner who may not leave the server's sandbox may only
// watch a session that has left it. A guest was let in by someone who may.
func (sv *Service) permit(c Caller, action keys.Action, s *sessions.Session) error {
	if err := sv.Authorize(c, action, s.ID()); err != nil || action == keys.View {
		return err
	}
	if spec := s.Spec(); c.Role == keys.Owner && sv.Launcher.Escapes(spec.Sandbox, spec.Network) {
		if err := sv.Authorize(c, keys.Host, s.ID()); err != nil {
			return err
		}
	}
	sv.Jobs.Claim(s) // Someone does more than look at it.
	return nil
}

// visible returns the sessions that c may see, oldest first.
func (sv *Service) visible(c Caller) ([]*sessions.Session, error) {
	if err := sv.Authorize(c, keys.View, ""); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(sv.Sessions.List(), func(s *sessions.Session) bool { return !sv.May(c, keys.View, s.ID()) }), nil
}

// listed is visible, less those that c reaches as a host's.
func (sv *Service) listed(c Caller) ([]*sessions.Session, error) {
	if sv.fronts(c) {
		return nil, sv.Authorize(c, keys.View, "")
	}
	return sv.visible(c)
}

// Describe tells of one session, here or on a host.
func (sv *Service) Describe(c Caller, ref string) (sessions.Info, error) {
	return sv.findAnywhere(c, keys.View, ref)
}

func described(s *sessions.Session, err error) (sessions.Info, error) {
	if err != nil {
		return sessions.Info{}, err
	}
	return s.Info(), nil
}

// List tells of the sessions that c may see, oldest first: this machine's, and then each host's.
func (sv *Service) List(c Caller) ([]sessions.Info, error) {
	list, err := sv.listed(c)
	infos := make([]sessions.Info, len(list))
	for i, s := range list {
		infos[i] = s.Info()
	}
	return append(infos, sv.onlyVisible(c, sv.Roster.Sessions(""))...), err
}

// Capacity is the most sessions that the server holds.
func (sv *Service) Capacity() int { return sv.Sessions.MaxSessions() }

// Census counts all sessions by state, and their viewers by door.
func (sv *Service) Census() (states, doors map[string]int) {
	states, doors = map[string]int{"running": 0, "exited": 0}, map[string]int{"http": 0, "ssh": 0, DoorLocal: 0}
	for _, s := range sv.Sessions.List() {
		info := s.Info()
		states[string(info.State)]++
		for _, viewer := range info.Viewers {
			doors[viewer.Door]++
		}
	}
	return states, doors
}
