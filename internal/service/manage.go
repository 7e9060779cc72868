package service

import (
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// A Change to a session leaves alone what is nil.
type Change struct {
	Session string         `json:"session"`          // set by a hub, for the host that it asks
	Name    *string        `json:"name,omitempty"`   // empty removes it
	Size    *sessions.Size `json:"size,omitempty"`   // to pin; zero lets it follow whoever types
	Record  bool           `json:"record,omitempty"` // from the present screen on
	Seen    bool           `json:"seen,omitempty"`   // clears its mark
}

// Modify changes a session, and describes it afterwards.
func (sv *Service) Modify(c Caller, ref string, change Change) (sessions.Info, error) {
	if host, err := sv.Locate(c, ref); err != nil || host != "" {
		change.Session = sv.WholeID(c, host, ref)
		return sv.changeOn(c, host, err, "modify", ref, Question{Modify: &change})
	}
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

// Kick detaches the viewer with this id or name, or every viewer if that is empty.
func (sv *Service) Kick(c Caller, ref, viewer string) error {
	s, err := sv.find(c, keys.Manage, ref)
	if err != nil {
		return err
	}
	sv.Record(c, "kick", s.ID(), viewer)
	return s.Kick(viewer)
}
