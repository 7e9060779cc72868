package service

import (
	"errors"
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

func (sv *Service) namedShell(c Caller, name string, size sessions.Size) wish {
	spec := sv.ShellFor(c, size)
	spec.Name = name
	return wish{spec: spec, find: func() (*sessions.Session, error) { return sv.lookUp(c, keys.View, name, true) }}
}

// FindOrCreate returns the session of this name, even one that has exited, or else starts a shell of that name.
func (sv *Service) FindOrCreate(c Caller, name string, size sessions.Size) (sessions.Info, error) {
	s, _, err := sv.ensure(c, sv.namedShell(c, name, size))
	return described(s, err)
}

// Restart is FindOrCreate, but starts a shell in place of a session that has exited.
func (sv *Service) Restart(c Caller, name string, size sessions.Size) (sessions.Info, error) {
	w := sv.namedShell(c, name, size)
	w.renew = func(old *sessions.Session) (*sessions.Session, error) {
		spec := old.Spec()
		spec.Argv, spec.Size, spec.AgentSocket = nil, w.spec.Size, w.spec.AgentSocket
		spec.Env = slices.Concat(slices.DeleteFunc(slices.Clone(spec.Env), func(variable string) bool { return slices.Contains(c.Env, variable) }), c.Env)
		return sv.respawn(c, old, spec)
	}
	s, _, err := sv.ensure(c, w)
	return described(s, err)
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
