package verbs

import (
	"context"

	"github.com/panemux/panemux/keys"
)

type eventsVerb struct {
	Snapshot bool `help:"Start with a line that lists every session."`
	JSON     bool `hidden:""` // The output is always JSON.
}

func (v *eventsVerb) run(ctx context.Context, r *request) error {
	if err := r.authorize(keys.View, ""); err != nil {
		return err
	}
	subscription := r.service.Sessions.Subscribe()
	defer subscription.Close()
	if v.Snapshot {
		if err := r.printJSON(map[string]any{"type": "snapshot", "sessions": infosOf(r.service.Visible(r.Caller))}); err != nil {
			return err
		}
	}
	for {
		event, err := subscription.Next(ctx)
		if err == nil && r.may(keys.View, event.ID) {
			err = r.printJSON(event)
		}
		if err != nil {
			return err
		}
	}
}
