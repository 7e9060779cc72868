package verbs

import (
	"context"
	"errors"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

type newVerb struct {
	fleetWide
	Detach    bool     `short:"d" help:"Print the session's id instead of attaching."`
	Name      string   `placeholder:"NAME" help:"A name to use in place of the id."`
	IfMissing bool     `help:"With --name: if a session of that name is running, use it instead."`
	Cwd       string   `placeholder:"DIR" help:"The directory to start in."`
	Env       []string `sep:"none" placeholder:"K=V" help:"Set an environment variable. May be repeated."`
	Size      string   `placeholder:"COLSxROWS" help:"The size until someone types (default: your terminal's, or 120x40)."`
	Record    bool     `help:"Record the output, for the recording verb."`
	NoArchive bool     `help:"Keep none of the output on disk."`
	Sandbox   bool     `help:"Run in a sandbox that can write only to its directory."`
	Network   bool     `help:"Give the sandbox the network."`
	Container string   `placeholder:"NAME" help:"Run inside this running container."`
	Like      string   `xor:"like" placeholder:"ID" help:"Start in that session's directory, and in its sandbox or container."`
	Beside    string   `xor:"like" placeholder:"ID" help:"As --like, and split with that session: to its right."`
	Below     string   `xor:"like" placeholder:"ID" help:"As --like, and split with that session: below it."`
	JSON      bool     `help:"With -d, describe the session as JSON."`
	prefixFlag

	Argv []string `arg:"" optional:"" help:"The program and its arguments, after -- (default: a login shell)."`
}

func (v *newVerb) run(ctx context.Context, r *request) error {
	if err := v.check(); err != nil {
		return err
	}
	flags := viewFlags{prefixFlag: v.prefixFlag, Passive: v.Size != ""}
	options, err := flags.options(r, len(v.Argv) == 0)
	if err != nil {
		return err
	}
	options.Summon = r.caller.Inside != "" && v.Beside+v.Below != ""
	c := console.New(r.service, r.caller, r.Peer, options)
	if !v.Detach {
		r.caller.Display = c.Inquire(ctx)
	}
	session, created, err := v.start(r)
	switch {
	case err != nil:
		return err
	case v.Detach:
		return r.printSession(session, v.JSON)
	case created && r.Terminal == nil:
		// With nothing to draw on, the caller is a pipe: it wants all of the output, and its input is the program's to the end.
		flags.Exact, flags.Piped, flags.Since = true, true, new(int64)
		if options, err = flags.options(r, len(v.Argv) == 0); err != nil {
			return err
		}
		c = console.New(r.service, r.caller, r.Peer, options)
	}
	return c.Show(ctx, session.ID)
}

func (v *newVerb) start(r *request) (session sessions.Info, created bool, err error) {
	order := service.Order{
		Host: r.on, Like: v.Like, Name: v.Name, IfMissing: v.IfMissing, Dir: v.Cwd, Argv: v.Argv, Env: v.Env,
		Record: v.Record, NoArchive: v.NoArchive, Sandbox: v.Sandbox, Network: v.Network, Container: v.Container,
	}
	if !v.Detach { // A script gets the same screen wherever it is run from.
		order.Size = r.Terminal.Size()
	}
	if v.Size != "" {
		if order.Size, err = sessions.ParseSize(v.Size); err != nil {
			return session, false, err
		}
	}
	switch {
	case v.Beside != "":
		session, err = r.service.Split(r.caller, v.Beside, layout.Row, order)
	case v.Below != "":
		session, err = r.service.Split(r.caller, v.Below, layout.Column, order)
	default:
		return r.service.Begin(r.caller, order)
	}
	return session, true, err
}

func (v *newVerb) check() error {
	switch {
	case v.JSON && !v.Detach:
		return errors.New("new --json needs -d")
	case v.IfMissing && v.Name == "":
		return errors.New("new --if-missing needs --name")
	case v.IfMissing && v.Beside+v.Below != "":
		return errors.New("new --if-missing does not split; follow it with layout NAME --beside ID")
	case v.Like+v.Beside+v.Below != "" && (v.Cwd != "" || v.Sandbox || v.Network || v.Container != ""):
		return errors.New("new --like, --beside and --below take the place of --cwd, --sandbox, --network and --container")
	}
	return nil
}
