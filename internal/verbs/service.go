// Package verbs is what every door serves: new, attach, list, send and the rest.
//
// A door turns a request into a Call, which is an identity, arguments, streams and perhaps a
// terminal, and hands it to Service.Run. To add a verb, add a row to the table in table.go.
package verbs

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/panemux/panemux/internal/audit"
	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// A Service joins the sessions to the permission check and the audit log. All doors share one.
type Service struct {
	Sessions  *sessions.Store
	Keys      *keys.Store
	Launcher  *launch.Launcher
	Audit     *audit.Log
	Log       *slog.Logger
	Addresses Addresses
	Version   string
	Prefix    string // the default for attach --prefix

	pairing sync.Mutex // makes finding and starting a paired shell one step
}

// Addresses say where people reach the server.
type Addresses struct {
	WebURL  string // ends in a slash; empty without the HTTP door
	SSHHost string
	SSHPort int // 0 without the SSH door
}

// DoorLocal is the Door of a caller on the private Unix socket.
const DoorLocal = "local"

// A Caller is someone who has come in by a door.
type Caller struct {
	keys.Identity
	Door   string // ssh, http or local
	Remote string
	Host   string // the name by which the client reached the server, if known
}

// Authorize returns nil if c may do action to target, and audits a refusal.
func (sv *Service) Authorize(c Caller, action keys.Action, target string) error {
	err := sv.Keys.Allow(c.Identity, action, target)
	if err != nil {
		sv.Record(c, "refused", "", strings.TrimSpace(string(action)+" "+target))
	}
	return err
}

// may is Authorize for a question that is not an attempt.
func (sv *Service) may(c Caller, action keys.Action, target string) bool {
	return sv.Keys.Allow(c.Identity, action, target) == nil
}

// Record adds to the audit log.
func (sv *Service) Record(c Caller, event, session, detail string) {
	sv.Audit.Record(audit.Entry{Event: event, Who: c.Name, Role: c.Role, Door: c.Door, Remote: c.Remote, Session: session, Detail: detail})
}

// Session finds the session that ref names, if c may do action to it.
func (sv *Service) Session(c Caller, action keys.Action, ref string) (*sessions.Session, error) {
	s, err := sv.Sessions.Find(ref)
	target := ref
	if err == nil {
		target = s.ID()
	}
	// Before saying that there is no such session, so that a refusal does not tell which exist.
	if denial := sv.Authorize(c, action, target); denial != nil && !errors.Is(err, sessions.ErrNotReady) {
		return nil, denial
	}
	return s, err
}

// Create starts a session for c.
func (sv *Service) Create(c Caller, spec sessions.Spec) (*sessions.Session, error) {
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
	if spec.Host {
		if err := sv.Authorize(c, keys.Host, ""); err != nil {
			return err
		}
	}
	return sv.Authorize(c, keys.Create, "")
}

// Visible returns the sessions that c may see, oldest first.
func (sv *Service) Visible(c Caller) []*sessions.Session {
	return slices.DeleteFunc(sv.Sessions.List(), func(s *sessions.Session) bool { return !sv.may(c, keys.View, s.ID()) })
}

// sshCommand reaches the SSH door as user, who may be empty. Without that door it is "".
func (a Addresses) sshCommand(user string) string {
	if a.SSHPort == 0 {
		return ""
	}
	host := a.SSHHost
	if user != "" {
		host = user + "@" + host
	}
	if a.SSHPort == 22 {
		return "ssh -t " + host
	}
	return fmt.Sprintf("ssh -t -p %d %s", a.SSHPort, host)
}
