package verbs

import (
	"context"
	"fmt"
	"os"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

type pairVerb struct {
	ID   string `arg:"" help:"The session."`
	Host bool   `help:"The shell on the host, rather than in the session's sandbox or container."`
	JSON bool   `help:"Describe the shell as JSON, rather than print its id."`
}

func (v *pairVerb) run(_ context.Context, r *request) error {
	s, err := r.session(keys.Manage, v.ID)
	if err != nil {
		return err
	}
	spec := r.shellBeside(s)
	spec.PairedWith = s.ID()
	if v.Host && (spec.Sandbox || spec.Container != "") {
		spec.Sandbox, spec.Network, spec.Container, spec.Host = false, false, "", true
	}
	shell, err := r.findOrPair(spec)
	if err != nil {
		return err
	}
	return r.printSession(shell, v.JSON)
}

func (r *request) findOrPair(spec sessions.Spec) (*sessions.Session, error) {
	r.service.pairing.Lock()
	defer r.service.pairing.Unlock()
	for _, s := range r.service.Visible(r.Caller) {
		info := s.Info()
		switch {
		case info.PairedWith != spec.PairedWith || info.Sandbox != spec.Sandbox || info.Container != spec.Container:
		case info.State == sessions.Running:
			return s, nil
		default:
			spec.Name = info.Name
			return r.replace(s, spec)
		}
	}
	return r.service.Create(r.Caller, spec)
}

// shellBeside is a login shell in the directory of s, and under the same confinement.
func (r *request) shellBeside(s *sessions.Session) sessions.Spec {
	other, spec := s.Spec(), r.defaultSpec()
	spec.Size, spec.Dir = other.Size, other.Dir
	spec.Sandbox, spec.Network, spec.Container, spec.Host = other.Sandbox, other.Network, other.Container, other.Host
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

type respawnVerb struct {
	ID   string `arg:"" help:"A session that has exited."`
	JSON bool   `help:"Describe the new session as JSON, rather than print its id."`
}

func (v *respawnVerb) run(_ context.Context, r *request) error {
	old, err := r.session(keys.Manage, v.ID)
	if err != nil {
		return err
	}
	if info := old.Info(); info.State == sessions.Running {
		return fmt.Errorf("%s is still running", label(info))
	}
	s, err := r.replace(old, old.Spec())
	if err != nil {
		return err
	}
	return r.printSession(s, v.JSON)
}

// replace starts spec, and only then gives up the exited session old, whose name it may want.
func (r *request) replace(old *sessions.Session, spec sessions.Spec) (*sessions.Session, error) {
	if err := r.authorize(keys.Manage, old.ID()); err != nil {
		return nil, err
	}
	spec.Replaces = old
	return r.service.Create(r.Caller, spec)
}
