package verbs

import "context"

type recordingVerb struct {
	ID string `arg:"" help:"A session started with --record; once it is closed, its whole id."`
}

func (v *recordingVerb) run(_ context.Context, r *request) error {
	return r.service.Recording(r.caller, v.ID, r.Out)
}
