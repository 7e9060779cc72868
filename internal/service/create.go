package service

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// shellFor is a login shell that suits c.
func (sv *Service) shellFor(c Caller, size sessions.Size) sessions.Spec {
	spec := sessions.Spec{Env: c.Env, Size: size, AgentSocket: sv.agentOf(c), Display: c.Display}
	if !sv.Launcher.SandboxAll() {
		spec.Dir = c.Dir
	}
	return spec
}

// forContainer returns a caller's variables less its PATH, which names the host's directories.
func forContainer(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool { return strings.HasPrefix(variable, "PATH=") })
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
	spec := sv.shellFor(c, other.Size)
	spec.Dir, spec.Sandbox, spec.Network, spec.Container, spec.Host = other.Dir, other.Sandbox, other.Network, other.Container, other.Host
	if other.Container != "" {
		spec.Env = forContainer(spec.Env)
	}
	// A sandbox may write where it starts, so a confined program must not choose that place.
	if other.Sandbox || other.Container != "" {
		return spec
	}
	if dir := s.Info().Dir; isDirectory(dir) {
		spec.Dir = dir
	} else if !isDirectory(other.Dir) {
		spec.Dir = ""
	}
	return spec
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Create starts a session.
func (sv *Service) Create(c Caller, spec sessions.Spec) (sessions.Info, error) {
	if err := sv.checkNetwork(spec); err != nil {
		return sessions.Info{}, err
	}
	return described(sv.create(c, spec))
}

func (sv *Service) checkNetwork(spec sessions.Spec) error {
	if spec.Network && !spec.Sandbox && !sv.Launcher.SandboxAll() {
		return errors.New("--network is for a sandbox, and needs --sandbox; any other session has the network already")
	}
	return nil
}

func (sv *Service) create(c Caller, spec sessions.Spec) (*sessions.Session, error) {
	return sv.start(c, spec, sv.Sessions.Create)
}

// respawn starts spec with the name, directory and confinement of old, and in its place.
func (sv *Service) respawn(c Caller, old *sessions.Session, spec sessions.Spec) (*sessions.Session, error) {
	spec.Replaces = old
	return sv.start(c, spec, func(spec sessions.Spec) (*sessions.Session, error) { return sv.Sessions.Respawn(old, spec) })
}

func (sv *Service) start(c Caller, spec sessions.Spec, launch func(sessions.Spec) (*sessions.Session, error)) (*sessions.Session, error) {
	if err := sv.authorizeStart(c, spec); err != nil {
		return nil, err
	}
	s, err := launch(spec)
	if err != nil {
		sv.Log.Info("cannot create a session", "who", c.Name, "cause", err)
		return nil, err
	}
	if spec.Replaces != nil {
		sv.inheritPane(s.ID(), spec.Replaces.Info())
	}
	program := "shell"
	if len(spec.Argv) > 0 {
		program = spec.Argv[0] // Its arguments may hold secrets.
	}
	sv.Record(c, "create", s.ID(), program)
	return s, nil
}

func (sv *Service) authorizeStart(c Caller, spec sessions.Spec) error {
	if spec.Replaces != nil {
		if err := sv.permit(c, keys.Manage, spec.Replaces); err != nil {
			return err
		}
	}
	if spec.Host || sv.Launcher.Escapes(true, spec.Network) {
		if err := sv.Authorize(c, keys.Host, ""); err != nil {
			return err
		}
	}
	return sv.Authorize(c, keys.Create, "")
}

// Respawn replaces an exited session with a new run of its command.
func (sv *Service) Respawn(c Caller, ref string) (sessions.Info, error) {
	if host, err := sv.Locate(c, ref); err != nil || host != "" {
		return sv.changeOn(c, host, err, "create", ref, Question{Respawn: ref})
	}
	old, err := sv.find(c, keys.Manage, ref)
	if err != nil {
		return sessions.Info{}, err
	}
	if !exited(old) {
		return sessions.Info{}, fmt.Errorf("session %s is still running", ref)
	}
	return described(sv.respawn(c, old, old.Spec()))
}

// exited waits out the moment between a session being listed as exited and being done, in which it is saved.
func exited(s *sessions.Session) bool {
	if s.Info().State != sessions.Exited {
		return false
	}
	<-s.Done()
	return true
}
