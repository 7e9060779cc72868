package service

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// KeepsPane reports whether a session stays in its layout. One that has exited stays unless it succeeded, so that its failure is seen.
func KeepsPane(session sessions.Info) bool { return session.ExitCode == nil || *session.ExitCode != 0 }

func (sv *Service) hasPane(id string) bool {
	if strings.Contains(id, "/") {
		session, _ := sv.Roster.Session(id)
		return sv.Roster.MayHave(id) && KeepsPane(session)
	}
	s, err := sv.Sessions.Find(id)
	return errors.Is(err, sessions.ErrNotReady) || err == nil && KeepsPane(s.Info())
}

// mayHavePane is hasPane for what is stored. Another hub may know of a session that this one does not yet.
func (sv *Service) mayHavePane(id string) bool {
	return sv.hasPane(id) || strings.Contains(id, "/") && !sv.Roster.MayHave(id) && !sv.Roster.HasLost(id)
}

// AllLayouts returns the splits, with only the sessions that c may see in them. The channel is closed
// when one is changed; not when it loses a session that has ended.
func (sv *Service) AllLayouts(c Caller) (layouts []layout.Tree, changed <-chan struct{}) {
	layouts, changed = sv.Layouts.All()
	return layout.Keep(layouts, func(id string) bool { return sv.sees(c, id) && sv.hasPane(id) }), changed
}

// changeLayout changes the layout of a session as c sees it. Any panes that c cannot see stay together, in a layout of their own.
func (sv *Service) changeLayout(c Caller, id string, change func(layout.Tree) layout.Tree) error {
	hidden := func(id string) bool { return !sv.sees(c, id) && sv.hasPane(id) }
	if all, _ := sv.Layouts.All(); !slices.ContainsFunc(layout.Of(all, id).Sessions(), hidden) {
		return sv.Layouts.Change(id, sv.mayHavePane, change)
	}
	seen, _ := sv.AllLayouts(c)
	changed := change(layout.Of(seen, id))
	if err := sv.Layouts.Change(id, sv.mayHavePane, func(tree layout.Tree) layout.Tree { return tree.Keep(hidden) }); err != nil {
		return err
	}
	return sv.Layouts.Change(id, sv.mayHavePane, func(layout.Tree) layout.Tree { return changed })
}

// Layout returns the layout of a session, as far as c may see it.
func (sv *Service) Layout(c Caller, ref string) (layout.Tree, error) {
	s, err := sv.findAnywhere(c, keys.View, ref)
	if err != nil {
		return layout.Tree{}, err
	}
	layouts, _ := sv.AllLayouts(c)
	return layout.Of(layouts, s.ID), nil
}

// Reshape changes the layout of a session, whose id change is given. Any session that it puts in must be one that c may manage.
func (sv *Service) Reshape(c Caller, ref string, change func(tree layout.Tree, id string) layout.Tree) error {
	s, err := sv.findAnywhere(c, keys.Manage, ref)
	if err != nil {
		return err
	}
	sv.Record(c, "layout", s.ID, "")
	return sv.changeLayout(c, s.ID, func(tree layout.Tree) layout.Tree { return change(tree, s.ID) })
}

// Place moves a session next to another.
func (sv *Service) Place(c Caller, ref, neighbour string, direction layout.Direction) error {
	s, err := sv.findAnywhere(c, keys.Manage, ref)
	if err != nil {
		return err
	}
	other, err := sv.findAnywhere(c, keys.Manage, neighbour)
	switch {
	case err != nil:
		return err
	case other.ID == s.ID:
		return errors.New("a session cannot be its own neighbour")
	}
	sv.Record(c, "layout", s.ID, "next to "+other.ID)
	return sv.changeLayout(c, other.ID, func(tree layout.Tree) layout.Tree { return tree.Insert(other.ID, s.ID, direction) })
}

// SetLayout replaces the layout of a session with tree, whose sessions are given by id, and leave any other.
func (sv *Service) SetLayout(c Caller, ref string, tree layout.Tree) error {
	if err := layout.Check(tree); err != nil {
		return err
	}
	if len(tree.Sessions()) > layout.MaxPanes {
		return layout.ErrFull
	}
	for _, id := range tree.Sessions() {
		s, err := sv.findAnywhere(c, keys.Manage, id)
		if err != nil {
			return err
		}
		if s.ID != id {
			return fmt.Errorf("a layout takes whole ids: %s, not %.40q", s.ID, id)
		}
	}
	return sv.Reshape(c, ref, func(layout.Tree, string) layout.Tree { return tree.Keep(sv.hasPane) })
}

// Split starts a session next to another, and like it.
func (sv *Service) Split(c Caller, neighbour string, direction layout.Direction, order Order) (sessions.Info, error) {
	other, err := sv.findAnywhere(c, keys.Manage, neighbour)
	if err != nil {
		return sessions.Info{}, err
	}
	if layouts, _ := sv.AllLayouts(c); len(layout.Of(layouts, other.ID).Sessions()) >= layout.MaxPanes {
		return sessions.Info{}, layout.ErrFull
	}
	order.Like = other.ID
	session, _, err := sv.Begin(c, order)
	if err == nil {
		err = sv.Place(c, session.ID, other.ID, direction)
	}
	return session, err
}

// inheritPane gives a session the pane of old, which it has replaced.
func (sv *Service) inheritPane(id string, old sessions.Info) {
	layouts, _ := sv.Layouts.All()
	if KeepsPane(old) && slices.ContainsFunc(layouts, func(tree layout.Tree) bool { return tree.Has(old.ID) }) {
		present := func(id string) bool { return id == old.ID || sv.mayHavePane(id) }
		_ = sv.Layouts.Change(old.ID, present, func(tree layout.Tree) layout.Tree { return tree.Replace(old.ID, id) }) // It adds no pane.
	}
}

// Succeed is for a host's session that has been replaced, by whatever door, before the roster says so.
func (sv *Service) Succeed(old sessions.Info, successor string) { sv.inheritPane(successor, old) }
