package verbs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/keys"
)

// A verb is a struct whose fields, tagged for kong, are its flags and arguments.
type verb interface {
	run(ctx context.Context, r *request) error
}

type row struct {
	name    string
	make    func() verb
	summary string
}

var table = []row{
	{"new", blank[newVerb], "Start a session, and attach to it"},
	{"attach", blank[attachVerb], "Join a session"},
	{"list", blank[listVerb], "List sessions"},
	{"send", blank[sendVerb], "Type text or keys into a session"},
	{"capture", blank[captureVerb], "Print a session's screen"},
	{"await", blank[awaitVerb], "Wait for text, silence, a status or the exit"},
	{"run", blank[runVerb], "Run a command in a session's shell, and print its output"},
	{"logs", blank[logsVerb], "Print all of a session's output, as bytes or as text"},
	{"search", blank[searchVerb], "Find lines in the output of every session"},
	{"commands", blank[commandsVerb], "List the commands that a session's shell has run"},
	{"notify", blank[notifyVerb], "Mark a session as needing you, or state its status"},
	{"events", blank[eventsVerb], "Print changes to sessions, as JSON lines"},
	{"recording", blank[recordingVerb], "Print a session's recording, as asciicast v2"},
	{"modify", blank[modifyVerb], "Rename a session, or pin its size"},
	{"layout", blank[layoutVerb], "Print or change how a session is split with others"},
	{"close", blank[closeVerb], "End sessions and their processes"},
	{"kick", blank[kickVerb], "Detach a session's viewers"},
	{"pair", blank[pairVerb], "Find or start the shell paired with a session"},
	{"respawn", blank[respawnVerb], "Replace an exited session with a new run of its command"},
	{"read-file", blank[readFileVerb], "Print a file of the server's, or a part of one"},
	{"write-file", blank[writeFileVerb], "Write text to a file of the server's"},
	{"mcp", blank[mcpVerb], "Let an agent use sessions: speak MCP on standard input and output"},
	{"hosts", blank[hostsVerb], "List the machines that have joined this one"},
	{"share", blank[shareVerb], "Invite a guest to one session"},
	{"shares", blank[sharesVerb], "List shares"},
	{"revoke", blank[revokeVerb], "End a share, and disconnect its guests"},
	{"key", blank[keyVerb], "Add, list or remove SSH keys"},
	{"token", blank[tokenVerb], "Add, list or remove tokens"},
	{"logins", blank[loginsVerb], "List or end people's company logins"},
	{"push", blank[pushVerb], "List or remove the browsers that marks are pushed to"},
	{"identity", blank[identityVerb], "Show who you are here, and what you may do"},
	{"help", blank[helpVerb], "List the verbs, or explain one"},
}

func blank[T any, P interface {
	*T
	verb
}]() verb {
	return P(new(T))
}

// Names lists the verbs.
func Names() []string {
	names := make([]string, len(table))
	for i, row := range table {
		names[i] = row.name
	}
	return names
}

// Known reports whether name is a verb.
func Known(name string) bool { return slices.Contains(Names(), name) }

// firstVerbs are those of the first release.
var firstVerbs = strings.Fields(`new attach list send capture await run logs events recording modify close kick pair respawn
	share shares revoke key token identity help`)

// GivesWay reports whether name is a verb that came later, so that "ssh host NAME" may once have run a program, and must still.
func GivesWay(name string) bool { return Known(name) && !slices.Contains(firstVerbs, name) }

// Grammar describes a verb's flags and arguments, and writes its help to w.
func Grammar(name string, w io.Writer) (*kong.Kong, error) {
	_, parser, err := newParser(name, w, new(onFlag))
	return parser, err
}

func newParser(name string, w io.Writer, on *onFlag) (verb, *kong.Kong, error) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return nil, nil, fmt.Errorf("%.40q is not a verb; help lists them", name)
	}
	v := table[i].make()
	parser, err := kong.New(v, kong.Name(name), kong.Description(table[i].summary+"."), kong.Writers(w, w), kong.NoDefaultHelp(), kong.Embed(on))
	return v, parser, err
}

// Run implements Runner.
func (sv *Service) Run(ctx context.Context, call *Call) Exit {
	r := &request{Peer: console.NewPeer(call.Link), service: sv.Service, caller: call.Caller, prefix: sv.Prefix, notifications: sv.Notifications, bindings: sv.Bindings, mcp: sv.MCP, hub: sv.Hub}
	defer r.Close()
	err := r.dispatch(ctx, call.Args)
	if exit, passed := errors.AsType[passedError](err); passed {
		return Exit(exit)
	}
	if _, silent := errors.AsType[*service.ExitError](err); err != nil && !silent {
		r.Warnf("%v", err)
	}
	return ExitFor(err)
}

func (r *request) dispatch(ctx context.Context, args []string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r.service.Log.Error("a verb failed", "panic", cause, "stack", string(debug.Stack()))
			err = errors.New("internal error; the server's log has the details")
		}
	}()
	switch {
	case len(args) == 0 && r.service.May(r.caller, keys.Create, ""):
		args = []string{"new"}
	case len(args) == 0:
		args = []string{"attach"}
	case AsksForHelp(args) && (Known(args[0]) || HostIn(args) == ""):
		return Help(r.Out, args[0])
	}
	return r.route(ctx, args)
}

func parse(args []string) (verb, error) {
	p, err := parseAll(args)
	if err != nil {
		return nil, err
	}
	return p.verb, nil
}
