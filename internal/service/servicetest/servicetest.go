// Package servicetest gives a test a real service in its own process, where goleak can see it.
package servicetest

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/attention"
	"github.com/panemux/panemux/internal/audit"
	"github.com/panemux/panemux/internal/jobs"
	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/status"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// Owner may do anything.
var Owner = service.Caller{Identity: keys.Local(), Door: service.DoorLocal}

// Main is the TestMain of a package that calls New. It fails the tests if they leave a goroutine.
func Main(m *testing.M) {
	if os.Args[len(os.Args)-1] == "keeper" {
		if sessions.RunKeeper() != nil {
			os.Exit(1)
		}
		return
	}
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0") // For the keeper, whose exit a shutdown waits for.
	goleak.VerifyTestMain(m)
}

// New returns a service whose shell is sh. It ends with the test, as do its sessions.
func New(t *testing.T) *service.Service {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	check(os.Chmod(dir, 0o700))
	self, err := os.Executable()
	check(err)
	sv := &service.Service{Log: log, Layouts: layout.Open(dir, log), Archive: archive.New(dir, archive.DefaultLimits, log)}
	sv.Roster, sv.Links = roster.Open(roster.Config{Dir: dir, Log: log}), noLinks{}
	sv.Launcher, err = launch.New(launch.Config{Shell: "/bin/sh", StateDir: dir})
	check(err)
	sv.Keys, err = keys.Open(keys.Config{Dir: dir, Log: log})
	check(err)
	sv.Audit, err = audit.Open(filepath.Join(dir, "audit.log"), log)
	check(err)
	sv.Sessions, err = sessions.Open(sessions.Config{Dir: dir, Keeper: []string{self, "keeper"}, Launcher: sv.Launcher, Archive: sv.Archive, Log: log})
	check(err)
	sv.Jobs = jobs.NewBoard(sv.Sessions, log)
	sv.Attention = attention.Open(attention.Config{Dir: dir, Sessions: sv.Sessions, Rules: new(status.Rules), Log: log})
	t.Cleanup(func() {
		_, err := sv.CloseAll(Owner)
		sv.Attention.Close()
		sv.Jobs.Close()
		sv.Roster.Close()
		sv.Sessions.Shutdown()
		check(errors.Join(err, sv.Audit.Close(), sv.Keys.Close()))
	})
	return sv
}

// noLinks are those of a server that no host joins.
type noLinks struct{ service.Links }

func (noLinks) Review() {}

// Start starts a session, and returns its id.
func Start(t *testing.T, sv *service.Service, argv ...string) string {
	t.Helper()
	session, err := sv.Create(Owner, sessions.Spec{Argv: argv})
	if err != nil {
		t.Fatal(err)
	}
	return session.ID
}
