package keys

import (
	"fmt"
	"regexp"
	"slices"
	"time"
)

// maxHostTokens is counted apart from people's tokens, since a fleet is larger than a team.
const maxHostTokens = 10_000

// A host's name is one that ssh takes, and that can stand in a path and in a domain name.
var validHostName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,46}[a-z0-9])?$`)

// AddHostToken is [Store.AddToken] for a machine that is to join under name. With many, any number may, each under a name that starts so.
func (s *Store) AddHostToken(name string, many bool, life time.Duration) (info TokenInfo, token string, err error) {
	if err := checkHostName(name); err != nil {
		return info, "", err
	}
	return s.addToken(TokenInfo{Name: name, Role: Machine, Many: many}, life)
}

func checkHostName(name string) error {
	if !validHostName.MatchString(name) {
		return fmt.Errorf("%.60q is not a host's name, which is up to 48 lower-case letters, digits and inner hyphens", name)
	}
	return checkNamed(name, Owner)
}

// A Voucher is what a hub says to a host about someone whom it has admitted.
// It lists what is allowed, so that a host need not know each kind of restriction.
type Voucher struct {
	Name    string   `json:"name"`
	Role    Role     `json:"role"`
	Session string   `json:"session,omitempty"` // a guest's
	Can     []Action `json:"can"`
	// Scoped says that they are limited to some hosts, and so that a hub's own machine must refuse them.
	Scoped bool `json:"scoped,omitempty"`
}

// vouchable are the actions that a voucher can allow.
var vouchable = []Action{View, Type, Create, Manage, Share, Administer, Exec, Files, Terminal, Forward, Listen, Agent, Proxy, Metrics, Host}

// Vouch says what who may do on a host without limit. An action that is allowed for some targets only, such as forwarding to one port, is left out.
func (s *Store) Vouch(who Identity, host string) Voucher {
	v := Voucher{Name: who.Name, Role: who.Role, Session: who.Session, Scoped: who.Scope() != ""}
	_, forced := who.ForcedCommand()
	for _, action := range vouchable {
		target := ""
		if action == View || action == Type {
			target = who.Session
		}
		// A share that the host made would not end with a person's login.
		if s.AllowOn(who, host, action, target) == nil && (action != Exec || !forced) && (action != Share || !who.IsPerson()) {
			v.Can = append(v.Can, action)
		}
	}
	return v
}

// Identity returns the one that a host gives to the voucher's holder. With most a Watcher, it can do no more than watch.
// It lasts as long as the hub keeps the holder's connection.
func (v Voucher) Identity(most Role) Identity {
	g := grant{name: printableName(v.Name), rights: rights{role: v.Role, write: most == Owner}}
	g.only = slices.DeleteFunc(slices.Clone(vouchable), func(action Action) bool { return !slices.Contains(v.Can, action) })
	switch v.Role {
	case Owner:
		g.role = most
	case Guest:
		g.session = v.Session
	case Watcher:
	default:
		g.role = ""
	}
	return identify(&vouched{g}, g)
}

// vouched is the credential of someone whom the hub has admitted.
type vouched struct{ grant grant }

func (v *vouched) lookUp(*Store) (grant, error) { return v.grant, nil }
func (*vouched) canLapse(grant) bool            { return false }
