package service

import (
	"slices"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// A Change to a session leaves alone what is nil.
type Change struct {
	Name   *string        // empty removes it
	Size   *sessions.Size // to pin; zero lets it follow whoever types
	Record bool           // from the present screen on
	Seen   bool           // clears its mark
}

// Modify changes a session, and describes it afterwards.
func (sv *Service) Modify(c Caller, ref string, change Change) (sessions.Info, error) {
	s, err := sv.find(c, keys.Manage, ref)
	if err != nil {
		return sessions.Info{}, err
	}
	detail := ""
	if change.Record {
		detail = "record"
	}
	sv.Record(c, "modify", s.ID(), detail)
	if change.Seen {
		sv.Attention.Seen(s)
	}
	if change.Name != nil {
		err = s.Rename(*change.Name)
	}
	if change.Size != nil && err == nil {
		err = s.PinSize(*change.Size)
	}
	if change.Record && err == nil {
		err = s.Record()
	}
	return described(s, err)
}

// Close ends sessions and their processes. A mistake in one reference closes none.
func (sv *Service) Close(c Caller, refs ...string) (err error) {
	doomed := make([]*sessions.Session, len(refs))
	for i, ref := range refs {
		if doomed[i], err = sv.find(c, keys.Manage, ref); err != nil {
			return err
		}
	}
	return sv.close(c, doomed...)
}

// CloseAll ends every session that c may see, and counts them.
func (sv *Service) CloseAll(c Caller) (int, error) {
	all, err := sv.visible(c)
	if err != nil {
		return 0, err
	}
	return len(all), sv.close(c, all...)
}

// CloseExited removes every session that has exited, and that c may manage. With forget, it erases their output too.
func (sv *Service) CloseExited(c Caller, forget bool) error {
	if err := sv.Authorize(c, keys.Manage, ""); err != nil {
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

// Kick detaches the viewer with this id or name, or every viewer if that is empty.
func (sv *Service) Kick(c Caller, ref, viewer string) error {
	s, err := sv.find(c, keys.Manage, ref)
	if err != nil {
		return err
	}
	sv.Record(c, "kick", s.ID(), viewer)
	return s.Kick(viewer)
}
