package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/attention"
	"github.com/panemux/panemux/internal/audit"
	"github.com/panemux/panemux/internal/cluster"
	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/hub"
	"github.com/panemux/panemux/internal/jobs"
	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/mcp"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// A door is a listener that is bound, with what will serve it.
type door struct {
	listener net.Listener
	serve    func(context.Context, net.Listener) error
}

// A server is the service and its doors, running.
type server struct {
	*verbs.Service
	dir      stateDir
	alerts   *alerts
	member   *membership      // nil unless it joins a hub
	cluster  *cluster.Cluster // nil unless it is one of several hubs
	home     *membership      // in that case, its own
	warnings []string         // for whoever has started it

	stopping context.Context // ends when a door has failed, or it is closed
	stop     context.CancelCauseFunc
	serving  sync.WaitGroup
	failures []error  // of each door
	closers  []func() // of what is open, in the order of opening
}

// start opens a server on the directory that guard holds. The caller must close it.
func (c *serveCommand) start(guard *stateGuard, log *slog.Logger, bindings console.Bindings) (*server, error) {
	s := &server{dir: guard.dir, Service: &verbs.Service{
		Service: &service.Service{Log: log, Version: currentVersion()}, Prefix: c.Prefix, Notifications: c.Notifications, Bindings: bindings,
	}}
	s.MCP = (&mcp.Door{Runner: s.Service, Version: s.Version}).Serve
	s.stopping, s.stop = context.WithCancelCause(context.Background())
	var doors []door
	err := s.openService(c)
	if err == nil {
		links := s.openHub()
		if doors, err = s.openDoors(c, guard); err == nil && s.cluster != nil {
			var more []door
			more, err = s.startCluster(c, links)
			doors = append(doors, more...)
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	s.alerts.webURL.Store(&s.Addresses.WebURL)
	s.warnings, s.failures = append(s.warnings, s.alerts.warnings...), make([]error, len(doors))
	for i, d := range doors {
		s.serving.Go(func() {
			s.failures[i] = d.serve(s.stopping, d.listener)
			s.stop(sessions.ErrShutdown)
		})
	}
	if s.home != nil {
		s.warnings = append(s.warnings, s.home.awaitFirstTry(s.stopping)...)
	}
	return s, nil
}

// close returns once every door has told its clients. Sessions keep running.
func (s *server) close() error {
	s.stop(sessions.ErrShutdown)
	s.serving.Wait()
	for _, closeOne := range slices.Backward(s.closers) {
		closeOne()
	}
	return errors.Join(s.failures...)
}

func (s *server) onClose(closeOne func()) { s.closers = append(s.closers, closeOne) }

func (s *server) openService(c *serveCommand) error {
	sv, dir := s.Service.Service, s.dir
	limits, err := c.limitFlags.config()
	if err != nil {
		return err
	}
	quotas, err := c.archiveLimits()
	if err != nil {
		return err
	}
	if sv.Launcher, err = launch.New(c.launchFlags.config(dir, c.secretFiles()...)); err != nil {
		return err
	}
	sv.Launcher.Files().TrackDrafts(dir.path("drafts"))
	if err := s.openCredentials(c); err != nil {
		return err
	}
	sv.Layouts = layout.Open(string(dir), sv.Log)
	sv.Archive = archive.New(string(dir), quotas, sv.Log)
	limits.Launcher, limits.Archive, limits.Log = sv.Launcher, sv.Archive, sv.Log
	if s.alerts, err = c.openAlerts(sv, dir); err != nil {
		return err
	}
	if err := s.openCluster(c.clusterFlags); err != nil {
		return err
	}
	return s.openSessions(limits)
}

// openCredentials opens what decides who may come in, and the log of who has.
func (s *server) openCredentials(c *serveCommand) (err error) {
	sv, dir := s.Service.Service, s.dir
	var people *keys.Policy
	if sv.Provider, people, err = c.companyLogin(); err != nil {
		return err
	}
	home, _ := os.UserHomeDir() // Without one, only the state directory has keys.
	sv.Keys, err = keys.Open(keys.Config{
		Dir: string(dir), AuthorizedKeys: c.AuthorizedKeys, Home: home, HostKey: c.HostKey,
		OwnerToken: os.Getenv("PANEMUX_TOKEN"), ReadOnly: c.ReadOnly, People: people, Log: sv.Log,
	})
	if err != nil {
		return err
	}
	s.onClose(func() { sv.Keys.Close() })
	if sv.Audit, err = audit.Open(dir.path("audit.log"), sv.Log, sv.Keys.OwnerToken()); err != nil {
		return err
	}
	s.onClose(func() { sv.Audit.Close() })
	return nil
}

// openSessions takes the sessions over from the keeper, and starts what follows them.
func (s *server) openSessions(limits sessions.Config) (err error) {
	sv := s.Service.Service
	if sv.Sessions, err = s.dir.openSessions(limits); err != nil {
		return err
	}
	s.alerts.board.Sessions = sv.Sessions
	sv.Attention, sv.Push = attention.Open(s.alerts.board), s.alerts.push
	sv.Jobs = jobs.NewBoard(sv.Sessions, sv.Log)
	s.onClose(func() {
		sv.Attention.Close()
		s.alerts.close()
		sv.Jobs.Close()
		sv.Sessions.Shutdown()
	})
	return nil
}

// openHub lets hosts join, as they may any server.
func (s *server) openHub() *hub.Hub {
	s.Roster = roster.Open(roster.Config{Dir: string(s.dir), Log: s.Log, Hub: s.Home, Replaced: s.Succeed, Noticed: s.Attention.Tell, Marked: s.alerts.post})
	s.onClose(s.Roster.Close)
	links := hub.New(s.Service.Service)
	s.Links, s.Hub, s.Admit = links, links, links.Admit
	s.onClose(links.Close)
	s.measure(links)
	return links
}

// openDoors binds every listener before any is served. After an error the process exits, which closes them.
func (s *server) openDoors(c *serveCommand, guard *stateGuard) (doors []door, err error) {
	if s.member, err = c.joinFlags.open(s.Service, c.sshFlags.config(s.Service, s.dir), s.dir); err != nil {
		return nil, err
	} else if s.member != nil {
		doors = s.member.doors
	}
	bind, err := c.listenBehindBalancers(s.Log)
	if err != nil {
		return nil, err
	}
	for _, open := range []func(*verbs.Service, stateDir, listenFunc) (door, error){c.sshFlags.open, c.httpFlags.open, guard.openLocalDoor} {
		d, err := open(s.Service, s.dir, bind)
		// Neither a verb nor a hub needs these doors, and 8080 is often taken.
		if taken, ok := errors.AsType[*takenError](err); ok && (c.OnDemand || s.member != nil && slices.Contains([]string{defaultSSH, defaultHTTP}, taken.address)) {
			s.Log.Warn("a door stays closed", "cause", err)
			s.warnings = append(s.warnings, fmt.Sprintf("%s is already in use, so the server runs without %s", taken.address, taken.flag))
			continue
		}
		if err != nil {
			return nil, err
		}
		if d.listener != nil {
			doors = append(doors, d)
		}
	}
	return doors, nil
}
