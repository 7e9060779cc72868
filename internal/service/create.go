package service

import (
	"errors"
	"fmt"
	"os"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// ShellFor is a login shell that suits c.
func (sv *Service) ShellFor(c Caller, size sessions.Size) sessions.Spec {
	spec := sessions.Spec{Env: c.Env, Size: size, AgentSocket: sv.agentOf(c)}
	if !sv.Launcher.SandboxAll() {
		spec.Dir = c.Dir
	}
	return spec
}

func (sv *Service) agentOf(c Caller) string {
	if c.AgentSocket == "" || !sv.May(c, keys.Agent, "") {
		return ""
	}
	return c.AgentSocket
}

// shellBeside is a login shell in the directory of s, and under the same confinement.
func (sv *Service) shellBeside(c Caller, s *sessions.Session) sessions.Spec {
	other := s.Spec()
	spec := sv.ShellFor(c, other.Size)
	spec.Dir, spec.Sandbox, spec.Network, spec.Container, spec.Host = other.Dir, other.Sandbox, other.Network, other.Container, other.Host
	// A sandbox may write where it starts, so a confined program must not choose that place.
	if dir := s.Info().Dir; !other.Sandbox && other.Container == "" && isDirectory(dir) {
		spec.Dir = dir
	}
	return spec
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Create starts a session.
func (sv *Service) Create(c Caller, spec sessions.Spec) (sessions.Info, error) {
	return described(sv.create(c, spec))
}

func (sv *Service) create(c Caller, spec sessions.Spec) (*sessions.Session, error) {
	if err := sv.authorizeCreate(c, spec); err != nil {
		return nil, err
	}
	s, err := sv.Sessions.Create(spec)
	if err != nil {
		sv.Log.Info("cannot create a session", "who", c.Name, "cause", err)
		return nil, err
	}
	program := "shell"
	if len(spec.Argv) > 0 {
		program = spec.Argv[0] // Its arguments may hold secrets.
	}
	sv.Record(c, "create", s.ID(), program)
	return s, nil
}

func (sv *Service) authorizeCreate(c Caller, spec sessions.Spec) error {
	if spec.Replaces != nil {
		if err := sv.Authorize(c, keys.Manage, spec.Replaces.ID()); err != nil {
			return err
		}
	}
	if spec.Host {
		if err := sv.Authorize(c, keys.Host, ""); err != nil {
			return err
		}
	}
	return sv.Authorize(c, keys.Create, "")
}

// CreateBeside starts a shell where the session that ref names is, under the same confinement.
func (sv *Service) CreateBeside(c Caller, ref string, size sessions.Size) (sessions.Info, error) {
	s, err := sv.find(c, keys.View, ref)
	if err != nil {
		return sessions.Info{}, err
	}
	spec := sv.shellBeside(c, s)
	spec.Size = size
	return sv.Create(c, spec)
}

// Respawn replaces an exited session with a new run of its command.
func (sv *Service) Respawn(c Caller, ref string) (sessions.Info, error) {
	old, err := sv.find(c, keys.Manage, ref)
	if err != nil {
		return sessions.Info{}, err
	}
	if !exited(old) {
		return sessions.Info{}, fmt.Errorf("session %s is still running", ref)
	}
	spec := old.Spec()
	spec.Replaces = old
	return sv.Create(c, spec)
}

func exited(s *sessions.Session) bool { return s.Info().State == sessions.Exited }

// ensure returns the session that find gives, or starts spec if there is none, or in place of one that is spent.
func (sv *Service) ensure(c Caller, spec sessions.Spec, find func() (*sessions.Session, error), spent func(*sessions.Session) bool) (s *sessions.Session, created bool, err error) {
	sv.ensuring.Lock()
	defer sv.ensuring.Unlock()
	switch s, err = find(); {
	case errors.Is(err, sessions.ErrNotFound):
	case err != nil || !spent(s):
		return s, false, err
	default:
		spec.Name, spec.Replaces = s.Spec().Name, s
	}
	if s, err = sv.create(c, spec); errors.Is(err, sessions.ErrNameTaken) { // by a plain Create, just now
		s, err = find()
		return s, false, err
	}
	return s, true, err
}

// FindOrCreate returns the session of this name, and starts a shell of that name if none is running.
func (sv *Service) FindOrCreate(c Caller, name string, size sessions.Size) (sessions.Info, error) {
	spec := sv.ShellFor(c, size)
	spec.Name = name
	s, _, err := sv.ensure(c, spec,
		func() (*sessions.Session, error) { return sv.lookUp(c, keys.View, name, true) },
		func(s *sessions.Session) bool { return exited(s) && s.Spec().Name == name })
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
	}
	shell, _, err := sv.ensure(c, spec, func() (*sessions.Session, error) {
		for _, shell := range sv.Sessions.List() {
			if has := shell.Spec(); has.PairedWith == spec.PairedWith && has.Sandbox == spec.Sandbox && has.Container == spec.Container {
				return sv.find(c, keys.Manage, shell.ID())
			}
		}
		return nil, sessions.ErrNotFound
	}, exited)
	return described(shell, err)
}
