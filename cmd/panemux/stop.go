package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/panemux/panemux/internal/sys/unixsock"
	"github.com/panemux/panemux/sessions"
)

const stopTimeout = 30 * time.Second

type stopCommand struct {
	CloseSessions bool `env:"-" help:"End every session and its processes too, even if no server is running."`
}

func (c *stopCommand) Run(state stateFlag) error {
	dir, err := state.dir()
	if err != nil {
		return err
	}
	if _, err := os.Stat(string(dir)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("no server has run on %s", dir)
	}
	signalled, err := signalServer(dir)
	if err != nil {
		return err
	}
	lock, err := awaitLock(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if c.CloseSessions {
		return closeSessions(dir)
	}
	if !signalled {
		fmt.Fprintf(os.Stderr, "panemux: no server was running on %s\n", dir)
	}
	return nil
}

// signalServer asks the socket who the server is: a pid file could name a stranger by now.
func signalServer(dir stateDir) (signalled bool, err error) {
	conn, err := unixsock.Dial(dir.socket())
	if isNoServer(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer conn.Close()
	pid, err := unixsock.PeerPID(conn)
	if err != nil {
		return false, err
	}
	if pid <= 0 {
		return false, errors.New("the server runs in another PID namespace; stop it from there")
	}
	return true, os.NewSyscallError("kill", syscall.Kill(pid, syscall.SIGTERM))
}

func awaitLock(dir stateDir) (*os.File, error) {
	for deadline := time.Now().Add(stopTimeout); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if lock, err := dir.lock(); !errors.Is(err, errLocked) {
			return lock, err
		}
	}
	return nil, fmt.Errorf("a server is still running on %s after %v", dir, stopTimeout)
}

// closeSessions takes the server's place for a moment. The keeper leaves with the last session.
func closeSessions(dir stateDir) error {
	// This command may be running in one of them.
	signal.Ignore(syscall.SIGHUP)
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	store, err := dir.openSessions(sessions.Config{Log: log, InheritArchive: true})
	if err != nil {
		return err
	}
	defer store.Shutdown()
	return store.Close(store.List()...)
}
