package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/panemux/panemux/internal/sys/privatedir"
	"github.com/panemux/panemux/sessions"
)

var errLocked = errors.New("another server is running")

type stateFlag struct {
	StateDir string `type:"path" placeholder:"DIR" help:"Where keys, sockets and saved sessions live (default: panemux in XDG_STATE_HOME, or in ~/.local/state)."`
}

// A stateDir is the absolute path of a server's files.
type stateDir string

func (f stateFlag) dir() (stateDir, error) {
	if f.StateDir != "" {
		return stateDir(f.StateDir), nil
	}
	if base := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(base) {
		return stateDir(filepath.Join(base, "panemux")), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("give --state-dir: %w", err)
	}
	return stateDir(filepath.Join(home, ".local", "state", "panemux")), nil
}

func (d stateDir) path(name string) string { return filepath.Join(string(d), name) }

func (d stateDir) socket() string { return d.path("server.sock") }

func (d stateDir) log() string { return d.path("server.log") }

// lock makes the directory private and ours, until the file is closed or the process ends.
// Whoever reaches the sockets is an owner, and whoever can write there can add a key.
func (d stateDir) lock() (*os.File, error) {
	if err := privatedir.Make(string(d)); err != nil {
		return nil, fmt.Errorf("cannot use the state directory: %w", err)
	}
	dir, err := os.Open(string(d))
	if err != nil {
		return nil, err
	}
	if err := flock(dir); err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

func flock(dir *os.File) error {
	err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return fmt.Errorf("%w on %s; use `panemux stop`, or another --state-dir", errLocked, dir.Name())
	}
	return os.NewSyscallError("flock", err)
}

// openSessions is for the holder of the lock.
func (d stateDir) openSessions(config sessions.Config) (*sessions.Store, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	config.Dir, config.Keeper = string(d), []string{self, "keeper", "--state-dir", string(d)}
	return sessions.Open(config)
}
