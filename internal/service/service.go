// Package service is what can be done, and by whom. Each call makes its own permission check
// and audit entry, and names a session by reference: no door or verb ever holds one.
package service

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/attention"
	"github.com/panemux/panemux/internal/attention/push"
	"github.com/panemux/panemux/internal/audit"
	"github.com/panemux/panemux/internal/files"
	"github.com/panemux/panemux/internal/jobs"
	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/ledger"
	"github.com/panemux/panemux/internal/openid"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// A Service joins the sessions to the permission check and the audit log. All doors share one.
type Service struct {
	Sessions  *sessions.Store
	Archive   *archive.Store
	Attention *attention.Board
	Push      *push.Store
	Roster    *roster.Roster
	Links     Links
	Jobs      *jobs.Board
	Layouts   *layout.Store
	Keys      *keys.Store
	Provider  *openid.Provider // nil without a company login
	Launcher  *launch.Launcher
	Audit     *audit.Log
	Log       *slog.Logger
	Addresses Addresses
	Version   string
	Measures  []Measure

	// Ledger is nil, and Home empty, unless this is one of several hubs. Home is then the host that this machine is to them all.
	Ledger *ledger.Ledger
	Home   string

	ensuring sync.Mutex // makes finding a session and starting it one step
	nesting  nesting
	typists  typists
}

// A Measure is a metric of something above the service. It is a counter if its name ends in _total.
type Measure struct {
	Name, Help string
	Read       func() float64
}

// Addresses say where people reach the server.
type Addresses struct {
	WebURL  string // ends in a slash; empty without the HTTP door
	SSHHost string
	SSHPort int // 0 without the SSH door
}

// SSHCommand reaches the SSH door as user, who may be empty. Without that door it is "".
func (a Addresses) SSHCommand(user string) string {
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

// The Doors that are treated apart.
const (
	DoorLocal = "local" // the private Unix socket
	DoorSSH   = "ssh"
	DoorHTTP  = "http"
	DoorHub   = "hub" // the link to the hub that this server has joined
)

// A Caller is someone who has come in by a door.
type Caller struct {
	keys.Identity
	Door   string // ssh, http, local or hub
	Remote string
	// Host is set for one who has come through a hub. It is that hub's name for this server.
	Host string

	Env         []string         // for a new session
	Dir         string           // the caller's directory, if it is on this machine
	AgentSocket string           // reaches the caller's SSH agent
	Inside      string           // the session that the caller runs in, if any
	Display     sessions.Display // what its terminal has said of itself

	// WholeIDs is for a program that makes up names: its "a" must not mean the session whose id starts so.
	WholeIDs bool
}

// Authorize returns nil if c may do action to target, and audits a refusal. A door calls it, and
// Record, only for what is its own to do, such as forwarding a port.
func (sv *Service) Authorize(c Caller, action keys.Action, target string) error {
	return sv.judged(c, action, target, sv.Keys.Allow(c.Identity, action, target))
}

// AuthorizeForHosts is Authorize for what is to be done on a host, or on each that c can reach. Every
// way to a host then checks that one. For a caller who is not limited to some hosts, the two are the same.
func (sv *Service) AuthorizeForHosts(c Caller, action keys.Action, target string) error {
	return sv.judged(c, action, target, sv.Keys.AllowSomewhere(c.Identity, action, target))
}

func (sv *Service) judged(c Caller, action keys.Action, target string, refusal error) error {
	if refusal != nil {
		sv.Record(c, "refused", "", strings.TrimSpace(string(action)+" "+target))
	}
	return refusal
}

// May is Authorize for a question that is not an attempt.
func (sv *Service) May(c Caller, action keys.Action, target string) bool {
	return sv.Keys.Allow(c.Identity, action, target) == nil
}

// MaySomewhere is May for any machine that c can reach. It says what to offer.
func (sv *Service) MaySomewhere(c Caller, action keys.Action) bool {
	return sv.Keys.AllowSomewhere(c.Identity, action, c.Session) == nil
}

// Record adds to the audit log.
func (sv *Service) Record(c Caller, event, session, detail string) {
	sv.Audit.Record(audit.Entry{Event: event, Who: c.Name, Role: c.Role, Door: c.Door, Remote: c.Remote, Session: session, Detail: detail})
}

// Files returns the files that c may reach, and the way to audit each use of one.
func (sv *Service) Files(c Caller) (reach *files.FS, record func(use string), err error) {
	if err := sv.Authorize(c, keys.Files, ""); err != nil {
		return nil, nil, err
	}
	return sv.Launcher.Files(), func(use string) { sv.Record(c, "transfer", "", use) }, nil
}
