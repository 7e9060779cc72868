package verbs

import (
	"context"
	"errors"
	"fmt"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

type modifyVerb struct {
	ID   string  `arg:"" help:"The session."`
	Name *string `placeholder:"NAME" help:"The new name; empty removes it."`
	Size string  `placeholder:"COLSxROWS|auto" help:"Pin the size, or with auto let it follow whoever types."`
	JSON bool    `help:"Describe the session afterwards, as JSON."`
}

func (v *modifyVerb) run(_ context.Context, r *request) (err error) {
	if v.Name == nil && v.Size == "" {
		return errors.New("modify needs --name or --size")
	}
	var size sessions.Size
	if v.Size != "" && v.Size != "auto" {
		if size, err = sessions.ParseSize(v.Size); err != nil {
			return err
		}
	}
	s, err := r.session(keys.Manage, v.ID)
	if err != nil {
		return err
	}
	r.record("modify", s.ID(), "")
	if v.Name != nil {
		err = s.Rename(*v.Name)
	}
	if v.Size != "" && err == nil {
		err = s.PinSize(size)
	}
	if v.JSON && err == nil {
		err = r.printJSON(s.Info())
	}
	return err
}

type closeVerb struct {
	IDs []string `arg:"" name:"id" help:"The sessions."`
}

func (v *closeVerb) run(_ context.Context, r *request) (err error) {
	// All are found first, so that a mistake in one name closes nothing.
	doomed := make([]*sessions.Session, len(v.IDs))
	for i, id := range v.IDs {
		if doomed[i], err = r.session(keys.Manage, id); err != nil {
			return err
		}
		if byChance(doomed[i], id) {
			return fmt.Errorf("%w: %q; to close %s, give at least %d characters of its id", sessions.ErrNotFound, id, doomed[i].ID(), surePrefix)
		}
	}
	for _, s := range doomed {
		r.record("close", s.ID(), "")
	}
	return r.service.Sessions.Close(doomed...)
}

// surePrefix is the shortest start of an id that is unlikely to be meant as a name, as "1" or "db" is.
const surePrefix = 4

func byChance(found *sessions.Session, ref string) bool {
	return len(ref) < surePrefix && found.Info().Name != ref
}

type kickVerb struct {
	ID     string `arg:"" help:"The session."`
	Viewer string `arg:"" optional:"" help:"A viewer's id or name, from list --json (default: every viewer)."`
}

func (v *kickVerb) run(_ context.Context, r *request) error {
	s, err := r.session(keys.Manage, v.ID)
	if err != nil {
		return err
	}
	r.record("kick", s.ID(), v.Viewer)
	return s.Kick(v.Viewer)
}
