package verbs

import "context"

type eventsVerb struct {
	Snapshot bool `help:"Start with a line that lists every session."`
	JSON     bool `hidden:""` // The output is always JSON.
}

func (v *eventsVerb) run(ctx context.Context, r *request) error {
	events, err := r.service.Subscribe(r.caller)
	if err != nil {
		return err
	}
	defer events.Close()
	if v.Snapshot {
		err = printSnapshot(r)
	}
	for err == nil {
		var event any
		if event, err = events.Next(ctx); err == nil {
			err = r.printJSON(event)
		}
	}
	return err
}

func printSnapshot(r *request) error {
	all, err := r.service.List(r.caller)
	if err != nil {
		return err
	}
	return r.printJSON(map[string]any{"type": "snapshot", "sessions": all})
}
