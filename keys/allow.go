package keys

import (
	"errors"
	"fmt"
	"slices"
)

// Action is something that an identity may be allowed to do.
type Action string

// The actions. Unless one says otherwise, its target is empty.
const (
	View       Action = "view"       // see the target session; with no target, ask for a listing
	Type       Action = "type"       // send input to the target session
	Create     Action = "create"     // start a session
	Manage     Action = "manage"     // modify or close the target session, or kick its viewers
	Share      Action = "share"      // make, list or revoke shares of the target session
	Administer Action = "administer" // manage keys and tokens, or stop the server
	Exec       Action = "exec"       // run a command outside a session; see [Identity.ForcedCommand]
	Files      Action = "files"      // read and write files
	Terminal   Action = "terminal"   // be given a pty
	Forward    Action = "forward"    // connect to the target, a host:port or a socket's path
	Listen     Action = "listen"     // listen on the target, a host:port or a socket's path
	Agent      Action = "agent"      // forward an SSH agent
	Proxy      Action = "proxy"      // reach a local port over HTTP
	Metrics    Action = "metrics"    // read the server's metrics
	Host       Action = "host"       // start a program outside the sandbox
	Join       Action = "join"       // join as a host
	OwnKeys    Action = "own-keys"   // as a person with a company login, manage one's own SSH keys
)

// The errors of [Store.Allow] wrap one of these, and are safe to show to the client.
var (
	ErrDenied  = errors.New("permission denied")
	ErrRevoked = errors.New("access has expired or been revoked")
)

func denied(reason string) error { return fmt.Errorf("%w: %s", ErrDenied, reason) }

// Allow returns nil if who may do action to target now. It is the one permission
// check of every door, and refuses whatever it does not know.
// The target is on this machine, unless it is a host's session, HOST/ID.
func (s *Store) Allow(who Identity, action Action, target string) error {
	if err := s.AllowSomewhere(who, action, target); err != nil {
		return err
	}
	return s.checkScope(who.Scope(), action, target)
}

// AllowOn is [Store.Allow] for what is done on one of this server's hosts.
func (s *Store) AllowOn(who Identity, host string, action Action, target string) error {
	if !s.reaches(who.Scope(), host) {
		return who.Scope().refusal()
	}
	return s.AllowSomewhere(who, action, target)
}

// AllowSomewhere is [Store.Allow] for any machine that who can reach. It says what to offer or to list,
// and never stands in for the check on the machine that is then chosen.
func (s *Store) AllowSomewhere(who Identity, action Action, target string) error {
	g, err := s.grantOf(who)
	if err != nil {
		return err
	}
	if g.role == Machine || action == Join {
		return g.checkJoining(action)
	}
	if err := g.checkRole(action, target); err != nil {
		return err
	}
	if g.only != nil && !slices.Contains(g.only, action) {
		return denied("your credential at the hub does not allow it")
	}
	if s.readOnly && who.login.credential != localDoor && !onlyWatches(action) && action != Metrics {
		return denied("the server is read-only")
	}
	return g.checkLimits(action, target, who.obeying)
}

func (g grant) checkJoining(action Action) error {
	if g.role != Machine {
		return denied("joining takes a host's token, from token add NAME --role host")
	}
	return deniedIf(action != Join, "a host's token may only join")
}

func onlyWatches(action Action) bool { return action == View || action == Terminal }

func (g grant) checkRole(action Action, target string) error {
	switch {
	case action == OwnKeys:
		return deniedIf(g.person == "", "only a person with a company login has keys of their own")
	case g.role == Owner, g.role == Watcher && onlyWatches(action):
		return nil
	case g.role == Watcher:
		return denied("a watcher may only watch")
	case g.role != Guest:
		return denied("unknown role")
	case onlyWatches(action) && target == "", action == View && target == g.session:
		return nil
	case action != Type || target != g.session:
		return denied("a guest may only watch the shared session, or type in it")
	case !g.write:
		return denied("the share is read-only")
	}
	return nil
}

// checkLimits applies a key's options. Beyond what sshd does with them, it closes each way
// round them that sshd does not have: sessions are ptys, and tokens carry no options.
func (g grant) checkLimits(action Action, target string, obeying bool) error {
	switch action {
	case Exec:
		return nil
	case Terminal:
		return deniedIf(g.noPTY, "this key may not have a terminal")
	case Agent:
		return deniedIf(g.noAgent, "this key may not forward an agent")
	case Forward:
		return deniedIf(g.noForwarding || !g.open.allows(target, matchOpenHost), "this key may not connect there")
	case Listen:
		return deniedIf(g.noForwarding || !g.listen.allows(target, matchListenHost), "this key may not listen there")
	}
	if g.forced && !obeying {
		return denied("this key may only run its forced command")
	}
	switch action {
	case View, Files, Metrics, OwnKeys:
		return nil
	case Create, Type, Manage:
		return deniedIf(g.noPTY, "this key may not have a terminal, and a session is one")
	case Share, Proxy, Host:
		return deniedIf(g.any(), "this key has restrictions")
	case Administer:
		return deniedIf(g.any() || g.hosts != "" || !g.expires.IsZero(), "a credential that is restricted or expires may not administer the server")
	}
	return denied("unknown action")
}

func deniedIf(refuse bool, reason string) error {
	if refuse {
		return denied(reason)
	}
	return nil
}
