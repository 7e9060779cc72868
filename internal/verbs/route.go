package verbs

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/service"
)

// A Hub has a host carry out a call. Its error is for one that could not be passed, or whose link failed.
type Hub interface {
	Pass(context.Context, *Passing) (Exit, error)
}

// A Passing is a call that is for a host.
type Passing struct {
	service.Caller
	*console.Peer
	To      string // the host
	Session string // the one that it is about, if any
	Args    []string
}

// onFlag belongs to every verb.
type onFlag struct {
	On string `placeholder:"HOST" help:"On a hub: do it on that host."`
}

// fleetWide is embedded in a verb that a hub carries out itself, since it may concern several machines, and that heeds request.on.
// Any other is passed whole to the host that --on names, or that has the session in its argument "id".
type fleetWide struct{}

func (fleetWide) staysOnHub() {}

func staysOnHub(v verb) bool {
	_, stays := v.(interface{ staysOnHub() })
	return stays
}

// A parsed verb has been given its arguments.
type parsed struct {
	verb
	onFlag
	session string // its argument "id", if that is one session
}

// parseAll returns the verb, if there is one of that name, even with an error.
func parseAll(args []string) (p parsed, err error) {
	var parser *kong.Kong
	if p.verb, parser, err = newParser(args[0], io.Discard, &p.onFlag); err != nil {
		return p, err
	}
	if _, err := parser.Parse(args[1:]); err != nil {
		return p, fmt.Errorf("%s: %w (see help %[1]s)", args[0], err)
	}
	values := slices.Clone(parser.Model.Positional)
	for _, flag := range parser.Model.Flags {
		values = append(values, flag.Value)
	}
	for _, value := range values {
		if value.Name == "id" && value.Target.Kind() == reflect.String {
			p.session = value.Target.String()
		}
	}
	return p, nil
}

// HostIn returns the host of --on in args, which need not be of any verb that this version has.
func HostIn(args []string) (host string) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if value, ok := strings.CutPrefix(args[i], "--on="); ok {
			host = value
		} else if args[i] == "--on" && i+1 < len(args) {
			host = args[i+1]
		}
	}
	return host
}

// A passedError is how a host has ended a call. The host has told the caller why.
type passedError Exit

func (e passedError) Error() string { return fmt.Sprintf("exit status %d", e.Status) }

// route runs a verb here, or passes it on.
func (r *request) route(ctx context.Context, args []string) error {
	p, err := parseAll(args)
	switch {
	case r.caller.Host != "" && err != nil:
		return fmt.Errorf("host %s, which runs panemux %s, does not take that: %w", r.caller.Host, r.service.Version, err)
	case r.caller.Host != "": // It has been passed already, with its --on.
		return p.run(ctx, r)
	case err != nil && HostIn(args) != "" && !staysOnHub(p.verb): // The host may have a later version.
		p.On = HostIn(args)
	case err != nil:
		return err
	}
	if r.on = p.On; r.on != "" {
		if _, err := r.service.Host(r.caller, r.on); err != nil {
			return err
		}
	}
	if staysOnHub(p.verb) {
		return p.run(ctx, r)
	}
	if r.on == "" && p.session != "" {
		if r.on, err = r.service.Locate(r.caller, p.session); err != nil {
			return err
		}
	}
	if r.on == "" {
		return p.run(ctx, r)
	}
	return r.pass(ctx, args, r.service.WholeID(r.caller, r.on, p.session))
}

func (r *request) pass(ctx context.Context, args []string, session string) error {
	exit, err := r.hub.Pass(ctx, &Passing{Caller: r.caller, Peer: r.Peer, To: r.on, Session: session, Args: args})
	if err != nil {
		return err
	}
	return passedError(exit)
}

// onHost makes a reference to a session one to the host of --on, if there is that.
func (r *request) onHost(ref string) string {
	if r.on == "" || ref == "" || strings.HasPrefix(ref, r.on+"/") {
		return ref
	}
	// A whole id comes before any name on this machine.
	if session, err := r.service.DescribeOn(r.caller, r.on, ref); err == nil && session.Name != ref {
		return session.ID
	}
	return r.on + "/" + ref
}
