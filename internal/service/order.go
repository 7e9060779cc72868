package service

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// An Order is a session as a caller asks for it. The zero one is a login shell on this machine.
type Order struct {
	// Host is where to start it. Without one, that is the machine of Like.
	Host string `json:"-"`
	// Like names a session whose directory and confinement it takes, if that is on the same machine.
	Like string `json:"like,omitempty"`

	Name      string        `json:"name,omitempty"`
	IfMissing bool          `json:"if_missing,omitempty"` // a running session of that name will do
	Dir       string        `json:"cwd,omitempty"`
	Argv      []string      `json:"argv,omitempty"`
	Env       []string      `json:"env,omitempty"`
	Size      sessions.Size `json:"size,omitzero"`
	Record    bool          `json:"record,omitempty"`
	NoArchive bool          `json:"no_archive,omitempty"`
	Sandbox   bool          `json:"sandbox,omitempty"`
	Network   bool          `json:"network,omitempty"`
	Container string        `json:"container,omitempty"`
}

// Begin starts a session. With IfMissing, it may return one that it has not created.
func (sv *Service) Begin(c Caller, order Order) (session sessions.Info, created bool, err error) {
	if order.Like != "" {
		like, err := sv.findAnywhere(c, keys.View, order.Like)
		if err != nil {
			return session, false, err
		}
		if order.Host, order.Like = cmp.Or(order.Host, like.Host), like.ID; order.Host != like.Host {
			if order.Like = ""; like.Sandbox || like.Container != "" {
				return session, false, errors.New("a session on another machine cannot share this one's sandbox or container; start it, and then use layout")
			}
		}
	}
	if order.Host = cmp.Or(order.Host, sv.hubFor(c, order)); order.Host != "" {
		if err := sv.AuthorizeForHosts(c, keys.Create, ""); err != nil {
			return session, false, err
		}
		return sv.askForSession(c, order.Host, "create", "", Question{Order: &order})
	}
	spec, err := sv.specOf(c, order)
	switch {
	case err != nil:
		return session, false, err
	case order.IfMissing:
		return sv.createIfMissing(c, spec)
	}
	session, err = sv.Create(c, spec)
	return session, true, err
}

// hubFor is homeOf for an order. One that a session of its name will do for goes to the hub that has that, whichever a balancer has picked.
func (sv *Service) hubFor(c Caller, order Order) string {
	hub := sv.homeOf(c)
	if hub == "" || !order.IfMissing {
		return hub
	}
	found, _ := sv.Roster.Match("", order.Name)
	for _, session := range found {
		isItsHub := func(token keys.TokenInfo) bool { return token.Hub && token.Name == session.Host }
		if session.Name == order.Name && slices.ContainsFunc(sv.Keys.Tokens(), isItsHub) {
			if hub = session.Host; hub == sv.Home {
				break
			}
		}
	}
	return hub
}

func (sv *Service) specOf(c Caller, order Order) (spec sessions.Spec, err error) {
	spec = sv.shellFor(c, order.Size)
	switch {
	case order.Like != "":
		like, err := sv.find(c, keys.View, order.Like)
		if err != nil {
			return spec, err
		}
		spec = sv.shellBeside(c, like)
	case order.Container != "":
		spec.Env, spec.Dir = forContainer(spec.Env), order.Dir
	default:
		spec.Dir = cmp.Or(c.Path(order.Dir), spec.Dir)
	}
	if order.Like == "" {
		spec.Sandbox, spec.Network, spec.Container = order.Sandbox, order.Network, order.Container
	}
	spec.Name, spec.Argv, spec.Env, spec.Size = order.Name, order.Argv, slices.Concat(spec.Env, order.Env), order.Size
	spec.Record, spec.NoArchive = order.Record, order.NoArchive
	return spec, nil
}

// Path makes a relative path start from the caller's own directory.
func (c Caller) Path(path string) string {
	if path == "" || filepath.IsAbs(path) || strings.HasPrefix(path, "~") {
		return path
	}
	return filepath.Join(c.Dir, path)
}

// OrderNamed is the order for a shell with a name that a person has typed, which may be HOST/NAME.
func (sv *Service) OrderNamed(c Caller, name string) Order {
	if host, own, qualified := strings.Cut(name, "/"); qualified && sv.HasHost(c, host) {
		return Order{Host: host, Name: own}
	}
	return Order{Name: name}
}
