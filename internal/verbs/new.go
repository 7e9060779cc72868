package verbs

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

type newVerb struct {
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
	spec, err := v.spec(r)
	if err != nil {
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
		spec.Display = c.Inquire(ctx)
	}
	session, created, err := v.start(r, spec)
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

func (v *newVerb) start(r *request, spec sessions.Spec) (session sessions.Info, created bool, err error) {
	switch {
	case v.IfMissing:
		return r.service.CreateIfMissing(r.caller, spec)
	case v.Beside != "":
		session, err = r.service.Split(r.caller, v.Beside, layout.Row, spec)
	case v.Below != "":
		session, err = r.service.Split(r.caller, v.Below, layout.Column, spec)
	default:
		session, err = r.service.Create(r.caller, spec)
	}
	return session, true, err
}

func (v *newVerb) spec(r *request) (spec sessions.Spec, err error) {
	if v.JSON && !v.Detach {
		return spec, errors.New("new --json needs -d")
	}
	if v.IfMissing && v.Name == "" {
		return spec, errors.New("new --if-missing needs --name")
	}
	if v.IfMissing && v.Beside+v.Below != "" {
		return spec, errors.New("new --if-missing does not split; follow it with layout NAME --beside ID")
	}
	if spec, err = v.place(r); err != nil {
		return spec, err
	}
	spec.Name, spec.Argv, spec.Env, spec.Record = v.Name, v.Argv, slices.Concat(spec.Env, v.Env), v.Record
	spec.NoArchive = v.NoArchive
	if v.Detach {
		spec.Size = sessions.Size{} // A script gets the same screen wherever it is run from.
	}
	if v.Size != "" {
		spec.Size, err = sessions.ParseSize(v.Size)
	}
	return spec, err
}

// place is a login shell in the directory and under the confinement that the flags ask for.
func (v *newVerb) place(r *request) (spec sessions.Spec, err error) {
	if like := cmp.Or(v.Like, v.Beside, v.Below); like != "" {
		if v.Cwd != "" || v.Sandbox || v.Network || v.Container != "" {
			return spec, errors.New("new --like, --beside and --below take the place of --cwd, --sandbox, --network and --container")
		}
		return r.service.ShellLike(r.caller, like, r.Terminal.Size())
	}
	spec = r.service.ShellFor(r.caller, r.Terminal.Size())
	if v.Container != "" {
		spec.Env = service.ForContainer(spec.Env)
	}
	spec.Sandbox, spec.Network, spec.Container = v.Sandbox, v.Network, v.Container
	if v.Container != "" {
		spec.Dir = v.Cwd
	} else {
		spec.Dir = cmp.Or(r.directory(v.Cwd), spec.Dir)
	}
	return spec, nil
}

// directory makes a relative --cwd start from the caller's own directory.
func (r *request) directory(cwd string) string {
	if cwd == "" || filepath.IsAbs(cwd) || strings.HasPrefix(cwd, "~") {
		return cwd
	}
	return filepath.Join(r.caller.Dir, cwd)
}
