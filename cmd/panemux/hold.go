package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/panemux/panemux/cmd/panemux/internal/hold"
	"github.com/panemux/panemux/internal/attention"
	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/hub/join"
	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
)

type holdCommand struct {
	joinFlags
	Wait   verbs.Duration `env:"-" default:"30m" help:"How long the shell stays open while nobody is attached."`
	Always bool           `env:"-" help:"Open the shell after a success too."`
	Argv   []string       `arg:"" help:"The step's program and its arguments, after --."`
}

func (c *holdCommand) Run() error {
	// No signal may cut the clean-up short: timeout sends two at once, and a log that nobody reads sends SIGPIPE.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
	ctx := untilSignal()
	job := &hold.Job{
		Argv: c.Argv, Wait: time.Duration(c.Wait), Always: c.Always, ReadOnly: c.JoinRole != keys.Owner, Stdout: os.Stdout, Stderr: os.Stderr,
		Signal: func() syscall.Signal {
			sig, _ := errors.AsType[signalError](context.Cause(ctx))
			return syscall.Signal(sig)
		},
	}
	if !term.IsTerminal(syscall.Stdin) {
		job.Stdin = os.Stdin
	}
	var err error
	if job.Dir, err = os.Getwd(); err != nil {
		return fmt.Errorf("cannot find this directory: %w", err)
	}
	membership := c.joinFor(job)
	job.Env = hold.TakeEnvironment(job.Token)

	path, err := os.MkdirTemp("", "panemux-hold-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(path)
	dir := stateDir(kong.ExpandPath(path)) // TMPDIR may be relative.
	lock, err := dir.lock()
	if err != nil {
		return err
	}
	guard := &stateGuard{dir: dir, lock: lock}
	defer guard.release()
	running, err := startPrivate(guard, membership, job.Dir)
	if err != nil {
		return err
	}
	status, err := job.Run(ctx, running.Service.Service)
	if closing := running.close(); closing != nil {
		fmt.Fprintln(os.Stderr, "panemux:", closing)
	}
	if err != nil {
		return err
	}
	return &service.ExitError{Status: status}
}

// joinFor returns the flags of the job's server. Nothing that is wrong with them fails the job: a fork's pull request has no secrets.
func (c *holdCommand) joinFor(job *hold.Job) joinFlags {
	var host *join.Host
	var err error
	if job.Token, err = c.token(); err == nil {
		host, err = join.New(join.Config{Hubs: c.Join, Token: job.Token})
	}
	if len(c.Join) == 0 {
		err = errors.New("no hub is given, with --join or PANEMUX_JOIN")
	}
	if job.Link = hold.NewLink(); err != nil {
		job.Link.Tried(link.Welcome{}, err)
		return joinFlags{}
	}
	if hub := host.Exposed(); hub != "" {
		fmt.Fprintln(os.Stderr, "panemux:", exposure(hub))
	}
	return joinFlags{Join: c.Join, JoinRole: c.JoinRole, readToken: job.Token, tried: job.Link.Tried}
}

// startPrivate starts a server that only a hub reaches, and that reads none of the user's settings or keys.
func startPrivate(guard *stateGuard, membership joinFlags, workspace string) (*server, error) {
	var c serveCommand
	parser, err := newParser(&c)
	if err != nil {
		return nil, err
	}
	noKeys := guard.dir.path("authorized_keys")
	if err := os.WriteFile(noKeys, nil, 0o600); err != nil {
		return nil, err
	}
	flags := []string{"--ssh", off, "--http", off, "--authorized-keys", noKeys, "--rules", guard.dir.path("rules"), "--workspace", workspace}
	if _, err := parser.Parse(flags); err != nil {
		return nil, err
	}
	c.joinFlags, c.unmarked = membership, []string{attention.Exited, attention.Finished, attention.Bell}
	return c.start(guard, slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})), console.DefaultBindings())
}
