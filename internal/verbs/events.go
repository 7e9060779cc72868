package verbs

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

type eventsVerb struct {
	Snapshot bool      `help:"Start with a line that lists every session."`
	Layouts  bool      `help:"Add a line that lists every layout, at the start and whenever they change."`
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
	var layouts layoutNews
	if v.Layouts {
		args = append(args, "--layouts")
	}
	for {
		if v.Layouts {
			if err := layouts.tell(r); err != nil {
				return err
			}
		}
		if err := r.resumeWith(append(args, "--since="+events.Told.Format(time.RFC3339Nano))...); err != nil {
			return err
		}
		event, err := layouts.awaitEvent(ctx, events)
		if err == nil {
			err = r.printJSON(event)
		}
		if err != nil && !errors.Is(err, errLayoutChanged) {
			return err
		}
	}
}

var errLayoutChanged = errors.New("a layout has changed")

// layoutNews is what a caller knows of the layouts. Any event may change them, as one that ends a session does.
type layoutNews struct {
	told    []layout.Tree
	changed <-chan struct{} // nil before the first tell
}

func (n *layoutNews) tell(r *request) error {
	told := n.told
	if n.told, n.changed = r.service.AllLayouts(r.caller); reflect.DeepEqual(told, n.told) {
		return nil
	}
	return r.printJSON(map[string]any{"type": "layouts", "layouts": n.told})
}

// awaitEvent returns the next event, or errLayoutChanged.
func (n *layoutNews) awaitEvent(ctx context.Context, events *service.Events) (sessions.Event, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func(changed <-chan struct{}) {
		select {
		case <-changed:
			stop(errLayoutChanged)
		case <-ctx.Done():
		}
	}(n.changed)
	return events.Next(ctx)
}
