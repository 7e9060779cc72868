package verbs

import (
	"context"
	"errors"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

type modifyVerb struct {
	ID     string  `arg:"" help:"The session."`
	Name   *string `placeholder:"NAME" help:"The new name; empty removes it."`
	Size   string  `placeholder:"COLSxROWS|auto" help:"Pin the size, or with auto let it follow whoever types."`
	Record bool    `help:"Record the output from the present screen on, for the recording verb."`
	Seen   bool    `help:"Clear the mark that says it needs you."`
	JSON   bool    `help:"Describe the session afterwards, as JSON."`
}

func (v *modifyVerb) run(_ context.Context, r *request) (err error) {
	change := service.Change{Name: v.Name, Record: v.Record, Seen: v.Seen}
	switch {
	case v.Name == nil && v.Size == "" && !v.Record && !v.Seen:
		return errors.New("modify needs --name, --size, --record or --seen")
	case v.Size == "auto":
		change.Size = new(sessions.Size)
	case v.Size != "":
		change.Size = new(sessions.Size)
		if *change.Size, err = sessions.ParseSize(v.Size); err != nil {
			return err
		}
	}
	session, err := r.service.Modify(r.caller, v.ID, change)
	if v.JSON && err == nil {
		err = r.printSession(session, true)
	}
	return err
}

type closeVerb struct {
	fleetWide
	IDs    []string `arg:"" optional:"" name:"id" help:"The sessions."`
	Exited bool     `help:"Close every session that has exited."`
	Forget bool     `help:"Erase their output too, from the archive and any recording. They may be closed already."`
}

func (v *closeVerb) run(ctx context.Context, r *request) error {
	if v.Exited == (len(v.IDs) > 0) {
		return errors.New("close needs either ids or --exited")
	}
	return r.service.CloseAnywhere(ctx, r.caller, service.Closing{Host: r.on, Sessions: v.IDs, Exited: v.Exited, Forget: v.Forget})
}

type kickVerb struct {
	ID     string `arg:"" help:"The session."`
	Viewer string `arg:"" optional:"" help:"A viewer's id or name, from list --json (default: every viewer)."`
}

func (v *kickVerb) run(_ context.Context, r *request) error {
	return r.service.Kick(r.caller, v.ID, v.Viewer)
}
