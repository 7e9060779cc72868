package service

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// A Closing says which sessions to end.
type Closing struct {
	Host     string   `json:"-"` // if set, they are all there
	Sessions []string `json:"sessions,omitempty"`
	Exited   bool     `json:"exited,omitempty"` // all that have exited, in place of Sessions
	Forget   bool     `json:"forget,omitempty"` // their output is erased too, and they may be closed already
}

// Close ends sessions and their processes. A mistake in one reference closes none.
func (sv *Service) Close(c Caller, refs ...string) error {
	return sv.CloseAnywhere(context.Background(), c, Closing{Sessions: refs})
}

// CloseAnywhere is Close with more ways to choose.
func (sv *Service) CloseAnywhere(ctx context.Context, c Caller, closing Closing) error {
	if closing.Host != "" {
		return sv.ask(c, closing.Host, "close", strings.Join(closing.Sessions, " "), Question{Close: &closing}, new(struct{}))
	}
	if closing.Exited {
		return sv.closeAllExited(ctx, c, closing)
	}
	byHost, err := sv.sortByHost(c, closing)
	if err != nil {
		return err
	}
	for _, host := range slices.Sorted(maps.Keys(byHost)) { // This machine's come first, and are checked as they are closed.
		if closing.Sessions = byHost[host]; host == "" {
			err = sv.closeHere(c, closing)
		} else {
			err = sv.ask(c, host, "close", strings.Join(closing.Sessions, " "), Question{Close: &closing}, new(struct{}))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sortByHost fails for a session of a host that could not close it. An archived one is known only to its host.
func (sv *Service) sortByHost(c Caller, closing Closing) (map[string][]string, error) {
	byHost := map[string][]string{}
	for _, ref := range closing.Sessions {
		name, err := sv.Locate(c, ref)
		if name != "" {
			if host, _ := sv.Roster.Host(name); !host.Online {
				err = host.Unreachable()
			} else if _, err = sv.findOn(c, keys.Manage, name, ref); closing.Forget && errors.Is(err, sessions.ErrNotFound) {
				err = nil
			}
		}
		if err != nil {
			return nil, err
		}
		byHost[name] = append(byHost[name], ref)
	}
	return byHost, nil
}

// closeAllExited leaves those of a host that is offline, or that lets the hub only watch.
func (sv *Service) closeAllExited(ctx context.Context, c Caller, closing Closing) error {
	if err := sv.closeHere(c, closing); err != nil {
		return err
	}
	hosts, _, err := sv.Hosts(c)
	hosts = slices.DeleteFunc(hosts, func(host roster.Host) bool {
		return !host.Online || host.ReadOnly ||
			!slices.ContainsFunc(sv.Roster.Sessions(host.Name), func(session sessions.Info) bool { return session.State == sessions.Exited })
	})
	return errors.Join(append(askEach(ctx, hosts, func(ctx context.Context, i int) error {
		sv.Record(c, "close", "", "on "+hosts[i].Name)
		return sv.Links.Ask(ctx, c, hosts[i].Name, Question{Close: &closing}, new(struct{}))
	}), err)...)
}

func (sv *Service) closeHere(c Caller, closing Closing) (err error) {
	switch {
	case closing.Exited:
		return sv.closeExited(c, closing.Forget)
	case closing.Forget:
		return sv.forgetNamed(c, closing.Sessions)
	}
	doomed := make([]*sessions.Session, len(closing.Sessions))
	for i, ref := range closing.Sessions {
		if doomed[i], err = sv.find(c, keys.Manage, ref); err != nil {
			return err
		}
	}
	return sv.close(c, doomed...)
}

// CloseAll ends every session of this machine that c may see, and counts them.
func (sv *Service) CloseAll(c Caller) (int, error) {
	all, err := sv.visible(c)
	if err != nil {
		return 0, err
	}
	return len(all), sv.close(c, all...)
}

// closeExited removes every session that has exited, and that c may manage. With forget, it erases their output too.
func (sv *Service) closeExited(c Caller, forget bool) error {
	if err := sv.AuthorizeForHosts(c, keys.Manage, ""); err != nil {
		return err
	}
	all, err := sv.visible(c)
	if err != nil {
		return err
	}
	doomed := slices.DeleteFunc(all, func(s *sessions.Session) bool {
		spec := s.Spec()
		return !exited(s) || sv.Launcher.Escapes(spec.Sandbox, spec.Network) && !sv.May(c, keys.Host, s.ID())
	})
	if forget {
		return sv.forget(c, doomed, nil)
	}
	return sv.close(c, doomed...)
}

func (sv *Service) close(c Caller, doomed ...*sessions.Session) error {
	for _, s := range doomed {
		if err := sv.permit(c, keys.Manage, s); err != nil {
			return err
		}
	}
	for _, s := range doomed {
		sv.Record(c, "close", s.ID(), "")
	}
	return sv.Sessions.Close(doomed...)
}
