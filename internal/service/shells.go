package service

import (
	"context"
	"slices"
	"time"

	"github.com/panemux/panemux/internal/jobs"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// handleVariable marks a session whose name is a handle that a program chose.
// Being in the session's environment, it outlasts the server.
const handleVariable = "AIO_SESSION_ID="

// A Shell is a session as seen by a program that leaves jobs running in it.
type Shell struct {
	sessions.Info
	jobs.Shell
	// Handle is what the program calls it: the name that it chose, or else the id.
	Handle string
}

func (sv *Service) shell(s *sessions.Session, err error) (Shell, error) {
	if err != nil {
		return Shell{}, err
	}
	return Shell{s.Info(), sv.Jobs.Shell(s), handleOf(s)}, nil
}

func handleOf(s *sessions.Session) string {
	if spec := s.Spec(); slices.Contains(spec.Env, handleVariable+spec.Name) {
		return spec.Name
	}
	return s.ID()
}

// Shell tells of one session and its jobs.
func (sv *Service) Shell(c Caller, ref string) (Shell, error) {
	return sv.shell(sv.find(c, keys.View, ref))
}

// Shells tells of every session that c may see.
func (sv *Service) Shells(c Caller) (shells []Shell, err error) {
	list, err := sv.visible(c)
	for _, s := range list {
		shell, _ := sv.shell(s, nil)
		shells = append(shells, shell)
	}
	return shells, err
}

// OpenShell returns the session with this handle, or starts a shell in dir: always, if handle is empty.
// A chosen handle whose shell has exited gets a new one, since its program has no other to turn to.
func (sv *Service) OpenShell(c Caller, handle, dir string) (shell Shell, created bool, err error) {
	if handle == "" {
		shell, err = sv.shell(sv.create(c, sessions.Spec{Dir: dir}))
		return shell, true, err
	}
	spec := sessions.Spec{Name: handle, Dir: dir, Env: []string{handleVariable + handle}}
	s, created, err := sv.ensure(c, wish{
		spec: spec,
		find: func() (*sessions.Session, error) { return sv.find(c, keys.Type, handle) },
		renew: func(old *sessions.Session) (*sessions.Session, error) {
			if handleOf(old) == old.ID() {
				return old, nil
			}
			spec.Name, spec.Env, spec.Replaces = old.Spec().Name, old.Spec().Env, old
			return sv.create(c, spec)
		},
	})
	shell, err = sv.shell(s, err)
	return shell, created, err
}

// SetQuietLimit says how long a session's jobs may be silent before their callers stop waiting.
// A nil limit changes nothing. It returns the one in force.
func (sv *Service) SetQuietLimit(c Caller, ref string, limit *time.Duration) (time.Duration, error) {
	s, err := sv.find(c, keys.Manage, ref)
	if err != nil {
		return 0, err
	}
	if limit != nil {
		sv.Jobs.SetQuietLimit(s, *limit)
	}
	return sv.Jobs.Shell(s).QuietLimit, nil
}

// StartJob returns once the session's shell has begun the command, which then outlives ctx.
func (sv *Service) StartJob(ctx context.Context, c Caller, ref string, request jobs.Request) (*jobs.Job, error) {
	s, err := sv.find(c, keys.Type, ref)
	if err != nil {
		return nil, err
	}
	sv.Record(c, "run", s.ID(), "")
	sv.typed(c, s)
	job, err := sv.Jobs.Start(ctx, s, request, func() error { return sv.close(c, s) })
	if request.OneOff && job != nil {
		sv.Jobs.Expire(s, job, func() {
			sv.Record(c, "close", s.ID(), "expired")
			_ = sv.Sessions.Close(s) // It fails only in a shutdown.
		})
	}
	return job, err
}

// AwaitJob waits until the session runs no command, or ctx ends. It returns how things then stand.
func (sv *Service) AwaitJob(ctx context.Context, c Caller, ref string) (jobs.State, error) {
	s, err := sv.find(c, keys.View, ref)
	if err != nil {
		return jobs.State{}, err
	}
	return sv.Jobs.Await(ctx, s), nil
}

// StopJob ends whatever the session's shell is running. It returns how things stood before.
func (sv *Service) StopJob(ctx context.Context, c Caller, ref string) (jobs.State, error) {
	s, err := sv.find(c, keys.Manage, ref)
	if err != nil {
		return jobs.State{}, err
	}
	before := sv.Jobs.Shell(s).Now
	if before.Status != jobs.Running {
		return before, nil
	}
	sv.Record(c, "kill", s.ID(), "")
	return before, sv.Jobs.Stop(ctx, s, func() error { return sv.close(c, s) })
}
