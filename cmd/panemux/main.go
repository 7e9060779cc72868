// Command panemux is a terminal server, and its own client.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/sessions"
)

// version is set by the linker in a release build.
var version string

// commands are those that this process carries out itself. Verbs go to the server.
type commands struct {
	Serve      serveCommand      `cmd:"" help:"Run the server."`
	Stop       stopCommand       `cmd:"" help:"Stop the server. Sessions keep running."`
	Hold       holdCommand       `cmd:"" help:"Run a CI step as a session on a hub, and keep a shell open if it fails."`
	Completion completionCommand `cmd:"" help:"Print a shell's completion script."`
	Man        manCommand        `cmd:"" help:"Print the man page, as roff."`
	Relay      relayCommand      `cmd:"" hidden:""`
	Keeper     keeperCommand     `cmd:"" hidden:""`

	clientFlags
	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

// keeperCommand is run by serve. Its --state-dir only tells one keeper from another in a process list.
type keeperCommand struct{}

func (keeperCommand) Run() error { return sessions.RunKeeper() }

// A signalError is a signal that ended the command.
type signalError syscall.Signal

func (e signalError) Error() string { return syscall.Signal(e).String() }

func main() {
	launch.SandboxInit()
	runtime.MemProfileRate = 0 // Nothing reads the samples, and each takes a page.
	status, err := run(os.Args[1:])
	if sig, ok := errors.AsType[signalError](err); ok {
		status = 128 + int(sig)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "panemux:", err)
		status = verbs.StatusFailure
	}
	os.Exit(status)
}

func run(args []string) (status int, err error) {
	options, rest := splitOptions(args)
	switch {
	case len(rest) > 0 && (verbs.Known(rest[0]) || verbs.HostIn(rest) != ""): // A host may have verbs that came later.
		return runVerb(options, rest)
	case len(rest) > 0:
	case atTerminal():
		return runVerb(options, []string{"attach", "--create"})
	case len(options) == 0:
		args = []string{"--help"}
	}
	var c commands
	parser, err := newParser(&c)
	if err != nil {
		return 0, err
	}
	if meant := suggest(parser, rest); meant != "" {
		return 0, fmt.Errorf("%.40q is not a verb; did you mean `panemux %s`?", rest[0], meant)
	}
	command, err := parser.Parse(args)
	if err != nil {
		return 0, fmt.Errorf("%w (see panemux --help)", err)
	}
	err = command.Run(c.stateFlag)
	if exit, ok := errors.AsType[*service.ExitError](err); ok {
		return exit.Status, nil
	}
	return 0, err
}

func atTerminal() bool { return term.IsTerminal(syscall.Stdin) && term.IsTerminal(syscall.Stdout) }

// suggest returns what was meant by args, if they start with a word that is no command but is like one.
func suggest(parser *kong.Kong, args []string) string {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return ""
	}
	var names []string
	for _, command := range parser.Model.Children {
		if command.Name == args[0] {
			return ""
		}
		if !command.Hidden {
			names = append(names, command.Name)
		}
	}
	return verbs.Suggest(args[0], names...)
}

func newParser(grammar any) (*kong.Kong, error) {
	return kong.New(grammar,
		kong.Name("panemux"),
		kong.Description("Persistent terminals, shared over SSH and the web. With no command, panemux attaches to one, and starts what is needed."),
		kong.DefaultEnvars("PANEMUX"),
		kong.Vars{"version": "panemux " + currentVersion()},
		flagDefaults,
		launchDefaults,
		archiveDefaults,
		kong.Help(printHelp),
	)
}

// grammars describes each verb, and then each of app's commands that is meant for people.
func grammars(app *kong.Application) (nodes []*kong.Node, err error) {
	for _, name := range verbs.Names() {
		grammar, err := verbs.Grammar(name, io.Discard)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, grammar.Model.Node)
	}
	return append(nodes, app.Leaves(true)...), nil
}

// printHelp adds the verbs to the top-level help.
func printHelp(options kong.HelpOptions, ctx *kong.Context) error {
	options.Compact = true
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil || ctx.Selected() != nil {
		return err
	}
	fmt.Fprintln(ctx.Stdout)
	return verbs.Help(ctx.Stdout, "")
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return strings.Trim(info.Main.Version, "()")
	}
	return version
}

// untilSignal returns a context that ends, with a signalError, when the process is asked to stop.
// A second signal kills it.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		sig := <-signals
		signal.Stop(signals)
		cancel(signalError(sig.(syscall.Signal)))
	}()
	return ctx
}
