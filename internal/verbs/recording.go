package verbs

import "context"

type recordingVerb struct {
	ID string `arg:"" help:"The session, which may have been closed."`
}

func (v *recordingVerb) run(ctx context.Context, r *request) error {
	return r.service.Recording(ctx, r.caller, v.ID, r.Out)
}
