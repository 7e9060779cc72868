package service

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// A wish is for a session that may exist already.
type wish struct {
	spec sessions.Spec // to start if find finds none
	find func() (*sessions.Session, error)
	// renew, if set, replaces a session that has exited, or returns it as it is.
	renew func(*sessions.Session) (*sessions.Session, error)
}

// ensure grants a wish as one step, so that callers who come together get the same session.
func (sv *Service) ensure(c Caller, w wish) (s *sessions.Session, created bool, err error) {
	sv.ensuring.Lock()
	defer sv.ensuring.Unlock()
	found, err := w.find()
	switch {
	case errors.Is(err, sessions.ErrNotFound):
		s, err = sv.create(c, w.spec)
	case err == nil && w.renew != nil && exited(found):
		s, err = w.renew(found)
	default:
		s = found
	}
	if errors.Is(err, sessions.ErrNameTaken) { // by a plain Create, just now
		s, err = w.find()
		return s, false, err
	}
	return s, s != found, err
}

// A Start is a session to be had by name, and how to begin it if need be.
type Start struct {
	Name string        `json:"name"` // perhaps after a host's
	Size sessions.Size `json:"size,omitzero"`
	Dir  string        `json:"cwd,omitempty"`  // empty for the caller's, or that of the session it replaces
	Argv []string      `json:"argv,omitempty"` // empty for a login shell
}

func (sv *Service) named(c Caller, start Start) wish {
	spec := sv.shellFor(c, start.Size)
	spec.Name, spec.Argv, spec.Dir = within(c.Host, start.Name), start.Argv, cmp.Or(c.Path(start.Dir), spec.Dir)
	return wish{spec: spec, find: func() (*sessions.Session, error) { return sv.lookUp(c, keys.View, start.Name, true) }}
}

// FindOrCreate returns the session of this name, even one that has exited, or else starts it.
func (sv *Service) FindOrCreate(c Caller, start Start) (info sessions.Info, created bool, err error) {
	if host, err := sv.Locate(c, start.Name); err != nil {
		return info, false, err
	} else if host != "" {
		return sv.askForSession(c, host, "create", start.Name, Question{FindOrCreate: &start})
	}
	s, created, err := sv.ensure(c, sv.named(c, start))
	info, err = described(s, err)
	return info, created, err
}

// Restart is FindOrCreate, but also starts it in place of a session that has exited, under the same confinement.
func (sv *Service) Restart(c Caller, start Start) (sessions.Info, error) {
	if host, err := sv.Locate(c, start.Name); err != nil || host != "" {
		return sv.changeOn(c, host, err, "create", start.Name, Question{Restart: &start})
	}
	w := sv.named(c, start)
	w.renew = func(old *sessions.Session) (*sessions.Session, error) {
		spec := old.Spec()
		spec.Argv, spec.Size, spec.AgentSocket = start.Argv, w.spec.Size, w.spec.AgentSocket
		spec.Env = slices.Concat(slices.DeleteFunc(slices.Clone(spec.Env), func(variable string) bool { return slices.Contains(c.Env, variable) }), c.Env)
		if start.Dir == "" {
			return sv.respawn(c, old, spec)
		}
		spec.Dir, spec.Replaces = c.Path(start.Dir), old
		return sv.create(c, spec)
	}
	s, _, err := sv.ensure(c, w)
	return described(s, err)
}

// createIfMissing returns the running session that has spec's name, or else starts spec, in place of any that has exited.
func (sv *Service) createIfMissing(c Caller, spec sessions.Spec) (info sessions.Info, created bool, err error) {
	if err := cmp.Or(sv.checkNetwork(spec), sv.authorizeStart(c, spec)); err != nil {
		return info, false, err
	}
	s, created, err := sv.ensure(c, wish{
		spec: spec,
		find: func() (*sessions.Session, error) {
			s, err := sv.Sessions.Find(spec.Name)
			if err == nil && s.Spec().Name != spec.Name { // It is the start of an id.
				return nil, sessions.ErrNotFound
			}
			return s, err
		},
		renew: func(old *sessions.Session) (*sessions.Session, error) {
			spec.Replaces = old
			return sv.create(c, spec)
		},
	})
	if err == nil && !created && !sv.confinedAs(s.Spec(), spec) {
		err = fmt.Errorf("session %s is running, but not in the sandbox or container that you ask for", spec.Name)
	}
	info, err = described(s, err)
	return info, created, err
}

// confinedAs reports whether a session that has one spec is at least as confined as another asks.
func (sv *Service) confinedAs(has, asked sessions.Spec) bool {
	if (asked.Sandbox || sv.Launcher.SandboxAll()) && (!has.Sandbox || has.Network && !asked.Network) {
		return false
	}
	return asked.Container == "" || asked.Container == has.Container
}

// Pair finds or starts the shell paired with a session: under its confinement, or else on the host.
func (sv *Service) Pair(c Caller, ref string, onHost bool) (sessions.Info, error) {
	s, err := sv.find(c, keys.Manage, ref)
	if err != nil {
		return sessions.Info{}, err
	}
	spec := sv.shellBeside(c, s)
	spec.PairedWith = s.ID()
	if onHost && (spec.Sandbox || spec.Container != "") {
		spec.Sandbox, spec.Network, spec.Container, spec.Host = false, false, "", true
		spec.Env = c.Env // The session's own may name files that it wrote, for the host's shell to run.
	} else {
		spec.Env = slices.Concat(spec.Env, s.Spec().Env)
	}
	shell, _, err := sv.ensure(c, wish{
		spec: spec,
		find: func() (*sessions.Session, error) {
			for _, shell := range sv.Sessions.List() {
				if has := shell.Spec(); has.PairedWith == spec.PairedWith && has.Sandbox == spec.Sandbox && has.Container == spec.Container {
					return sv.find(c, keys.Manage, shell.ID())
				}
			}
			return nil, sessions.ErrNotFound
		},
		renew: func(old *sessions.Session) (*sessions.Session, error) {
			spec.Name, spec.Replaces = old.Spec().Name, old
			return sv.create(c, spec)
		},
	})
	return described(shell, err)
}
