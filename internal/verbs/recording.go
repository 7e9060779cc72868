package verbs

import (
	"cmp"
	"context"

	"github.com/panemux/panemux/keys"
)

type recordingVerb struct {
	ID string `arg:"" help:"A session started with --record; once it is closed, its whole id."`
}

func (v *recordingVerb) run(_ context.Context, r *request) error {
	id, err := r.service.Sessions.FindRecording(v.ID)
	// The refusal comes first, so that it does not tell which recordings exist.
	if err := cmp.Or(r.authorize(keys.View, cmp.Or(id, v.ID)), err); err != nil {
		return err
	}
	r.record("recording", id, "")
	return r.service.Sessions.ExportRecording(r.out, id)
}
