package verbs

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

// hostsInterval is the least time between two lists of hosts, which a thousand of them coming back would each change.
const hostsInterval = 500 * time.Millisecond

type eventsVerb struct {
	fleetWide
	Snapshot bool      `help:"Start with a line that lists every session."`
	Layouts  bool      `help:"Add a line that lists every layout, at the start and whenever they change."`
	Hosts    bool      `help:"Add a line that lists every host, at the start and whenever they change."`
	Lists    bool      `name:"only-lists" help:"Print only those lists, and no line about a session."`
	Since    time.Time `group:"For clients" placeholder:"TIME" help:"Start with the sessions that were created or exited after this time."`
	JSON     bool      `hidden:""` // The output is always JSON.
}

func (v *eventsVerb) run(ctx context.Context, r *request) error {
	events, err := r.service.Subscribe(r.caller, v.Since)
	if err != nil {
		return err
	}
	defer events.Close()
	if v.Snapshot {
		if err := r.printJSON(map[string]any{"type": "snapshot", "sessions": r.concerned(events.Sessions)}); err != nil {
			return err
		}
	}
	events.Sessions = nil
	var lists listNews
	for args := v.resumeArgs(r); ; {
		if err := lists.tell(r, v); err != nil {
			return err
		}
		if lists.printed || !v.Lists {
			if err := r.resumeWith(append(args, "--since="+events.Told.Format(time.RFC3339Nano))...); err != nil {
				return err
			}
		}
		event, err := lists.awaitEvent(ctx, events)
		if err == nil && !v.Lists && r.concerns(event.Session.Host) {
			err = r.printJSON(event)
		}
		if err != nil && !errors.Is(err, errListChanged) {
			return err
		}
	}
}

func (v *eventsVerb) resumeArgs(r *request) []string {
	return withFlags([]string{"events"},
		setFlag{v.Snapshot, "--snapshot"}, setFlag{v.Layouts, "--layouts"}, setFlag{v.Hosts, "--hosts"},
		setFlag{v.Lists, "--only-lists"}, setFlag{r.on != "", "--on=" + r.on},
	)
}

// concerned leaves of all the sessions that the call is about.
func (r *request) concerned(all []sessions.Info) []sessions.Info {
	return slices.DeleteFunc(all, func(session sessions.Info) bool { return !r.concerns(session.Host) })
}

var errListChanged = errors.New("the layouts or the hosts have changed")

// listNews is what a caller knows of the layouts and the hosts. Any event may change the layouts, as one that ends a session does.
type listNews struct {
	layouts                      []layout.Tree
	hosts                        []roster.Host
	layoutsChanged, hostsChanged <-chan struct{} // nil before they are first told
	hostsDue                     time.Time
	printed                      bool // by the last tell
}

func (n *listNews) tell(r *request, v *eventsVerb) (err error) {
	n.printed = false
	if told := n.layouts; v.Layouts {
		if n.layouts, n.layoutsChanged = r.service.AllLayouts(r.caller); !reflect.DeepEqual(told, n.layouts) {
			n.printed, err = true, r.printJSON(map[string]any{"type": "layouts", "layouts": n.layouts})
		}
	}
	if err != nil || !v.Hosts || n.hostsChanged != nil && (!isClosed(n.hostsChanged) || time.Now().Before(n.hostsDue)) {
		return err
	}
	told := n.hostsChanged != nil
	hosts, changed, err := r.hosts()
	if n.hostsChanged, n.hostsDue = changed, time.Now().Add(hostsInterval); err != nil {
		return err
	}
	if told && reflect.DeepEqual(n.hosts, hosts) { // The change was to one that the caller may not know of.
		return nil
	}
	n.hosts, n.printed = hosts, true
	return r.printJSON(map[string]any{"type": "hosts", "hosts": hosts})
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// awaitEvent returns the next event, or errListChanged.
func (n *listNews) awaitEvent(ctx context.Context, events *service.Events) (sessions.Event, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func(n listNews) {
		var due <-chan time.Time
		for {
			select {
			case <-n.hostsChanged:
				n.hostsChanged, due = nil, time.After(time.Until(n.hostsDue))
				continue
			case <-due:
			case <-n.layoutsChanged:
			case <-ctx.Done():
			}
			stop(errListChanged)
			return
		}
	}(*n)
	return events.Next(ctx)
}
