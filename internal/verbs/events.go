package verbs

import (
	"context"
	"time"
)

type eventsVerb struct {
	Snapshot bool      `help:"Start with a line that lists every session."`
	Since    time.Time `group:"For clients" placeholder:"TIME" help:"Start with the sessions that were created or exited after this time."`
	JSON     bool      `hidden:""` // The output is always JSON.
}

func (v *eventsVerb) run(ctx context.Context, r *request) error {
	events, err := r.service.Subscribe(r.caller, v.Since)
	if err != nil {
		return err
	}
	defer events.Close()
	args := []string{"events"}
	if v.Snapshot {
		if err := r.printJSON(map[string]any{"type": "snapshot", "sessions": events.Sessions}); err != nil {
			return err
		}
		args = append(args, "--snapshot")
	}
	for {
		if err := r.resumeWith(append(args, "--since="+events.Told.Format(time.RFC3339Nano))...); err != nil {
			return err
		}
		event, err := events.Next(ctx)
		if err != nil {
			return err
		}
		if err := r.printJSON(event); err != nil {
			return err
		}
	}
}
