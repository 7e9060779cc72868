package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/panemux/panemux/cmd/panemux/internal/daemon"
)

const (
	// startTimeout is how long to wait for a server that someone else is starting or stopping.
	startTimeout = 30 * time.Second
	startPoll    = 10 * time.Millisecond

	// readingTime is how long a warning is on the screen before a session is painted over it.
	readingTime = 2 * time.Second
)

type backgroundFlags struct {
	Daemon bool `env:"-" help:"Go on in the background once ready, with the log in the state directory."`

	Detached bool `env:"-" hidden:""` // this is the process that daemon.Start has started
	OnDemand bool `env:"-" hidden:""` // for a verb, which needs no door but the local one
}

// startDaemon runs this program with args, which are serve's, in the background.
func (d stateDir) startDaemon(ctx context.Context, banner io.Writer, args ...string) error {
	lock, err := d.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	warnings, err := daemon.Start(ctx, append(args, "--detached"), lock, banner)
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "panemux:", warning)
	}
	if len(warnings) > 0 && atTerminal() {
		time.Sleep(readingTime)
	}
	return err
}

// startAndDial connects to a new server, or to the one that someone else gets in first with.
func (d stateDir) startAndDial(ctx context.Context) (net.Conn, error) {
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(startPoll) {
		err := d.startDaemon(ctx, nil, "serve", "--state-dir="+string(d), "--on-demand")
		if err != nil && !errors.Is(err, errLocked) {
			return nil, err
		}
		if conn, err := d.dial(); !errors.Is(err, errNoServer) {
			return conn, err
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	return nil, fmt.Errorf("a server holds %s, but has not opened its socket in %v", d, startTimeout)
}

// A process is how the server runs: in the foreground, or as a daemon.
type process struct {
	lock  *os.File
	log   io.Writer
	ready func(warnings []string) error
}

func (f backgroundFlags) process(dir stateDir) (process, error) {
	if !f.Detached {
		lock, err := dir.lock()
		return process{lock: lock, log: os.Stderr, ready: func([]string) error { return nil }}, err
	}
	log, err := daemon.OpenLog(dir.log())
	return process{lock: daemon.Lock(), log: log, ready: func(warnings []string) error { return daemon.Ready(log, warnings) }}, err
}
