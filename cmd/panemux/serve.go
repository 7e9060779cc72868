package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/attention"
	"github.com/panemux/panemux/internal/audit"
	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/jobs"
	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/mcp"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/threads"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// spareThreads are for system calls that block, such as reading files, once no more threads can be had.
const spareThreads = 24

type serveCommand struct {
	sshFlags       `group:"SSH"`
	httpFlags      `group:"HTTP"`
	launchFlags    `group:"Programs"`
	limitFlags     `group:"Limits"`
	archiveFlags   `group:"Archive"`
	attentionFlags `group:"Attention"`
	backgroundFlags

	Config         string     `type:"path" placeholder:"FILE" help:"A TOML file with these flags as keys (default: panemux/config.toml in XDG_CONFIG_HOME, or in ~/.config)."`
	AuthorizedKeys string     `type:"path" placeholder:"FILE" help:"The owners' keys (default: the state directory's authorized_keys, and your own in ~/.ssh)."`
	ReadOnly       bool       `help:"Let SSH and HTTP users only watch."`
	Prefix         string     `default:"${prefix}" placeholder:"KEY" help:"The key that comes before each of panemux's own while attached, such as C-b; or none."`
	Notifications  string     `default:"auto" enum:"auto,osc9,osc777,bell,none" placeholder:"WAY" help:"How an attached terminal tells you that another session needs you: auto, osc9, osc777, bell or none."`
	LogLevel       slog.Level `default:"info" placeholder:"LEVEL" help:"debug, info, warn or error."`
	LogFormat      string     `default:"text" enum:"text,json" help:"text or json."`

	alerts *alerts
}

type limitFlags struct {
	MaxSessions    int   `default:"${max_sessions}" help:"Sessions, running or exited."`
	HistoryLines   int   `default:"${history_lines}" help:"Lines of history for each session."`
	JournalSize    int   `default:"${journal_size}" help:"KiB of recent output kept in memory for each session."`
	RecordingLimit int64 `default:"${recording_limit}" help:"MiB in one recording."`
	RecordingsSize int64 `default:"${recordings_size}" help:"MiB of recordings past which no new one starts."`
}

var flagDefaults = kong.Vars{
	"prefix":          hotkey.Default,
	"max_sessions":    strconv.Itoa(sessions.DefaultMaxSessions),
	"history_lines":   strconv.Itoa(sessions.DefaultHistoryLines),
	"journal_size":    strconv.Itoa(sessions.DefaultJournalSize >> 10),
	"recording_limit": strconv.Itoa(sessions.DefaultRecordingLimit >> 20),
	"recordings_size": strconv.Itoa(sessions.DefaultRecordingsSize >> 20),
}

func (f limitFlags) config() (sessions.Config, error) {
	const most = 1 << 30 // so that no product overflows
	for flag, limit := range map[string]int64{
		"--max-sessions": int64(f.MaxSessions), "--history-lines": int64(f.HistoryLines), "--journal-size": int64(f.JournalSize),
		"--recording-limit": f.RecordingLimit, "--recordings-size": f.RecordingsSize,
	} {
		if limit < 1 || limit > most {
			return sessions.Config{}, fmt.Errorf("%s must be between 1 and %d, and %d is not", flag, most, limit)
		}
	}
	return sessions.Config{
		MaxSessions: f.MaxSessions, HistoryLines: f.HistoryLines, JournalSize: f.JournalSize << 10,
		RecordingLimit: f.RecordingLimit << 20, RecordingsSize: f.RecordingsSize << 20,
	}, nil
}

// A door is a listener that is bound, with what will serve it.
type door struct {
	listener net.Listener
	serve    func(context.Context, net.Listener) error
}

func (c *serveCommand) Run(parsed *kong.Context, state stateFlag) error {
	ctx := untilSignal()
	dir, err := state.dir()
	if err != nil {
		return err
	}
	if c.Daemon && !c.Detached {
		return dir.startDaemon(ctx, os.Stdout, parsed.Args...)
	}
	file, err := c.configure(parsed)
	if err != nil {
		return err
	}
	bindings := console.DefaultBindings()
	for _, binding := range file.Keys {
		if err := bindings.Bind(binding.Key, binding.Command); err != nil {
			return file.At(binding.Line, err)
		}
	}
	return file.Blame(c.serve(ctx, dir, bindings))
}

func (c *serveCommand) serve(ctx context.Context, dir stateDir, bindings console.Bindings) error {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // A log that nobody reads is no reason to die.
	if _, err := hotkey.Parse(c.Prefix); err != nil {
		return err
	}
	self, err := c.process(dir)
	if err != nil {
		return err
	}
	guard := &stateGuard{dir: dir, lock: self.lock}
	defer guard.release()
	threads.Reserve(spareThreads)

	sv := &verbs.Service{Service: &service.Service{Log: c.logger(self.log), Version: currentVersion()}, Prefix: c.Prefix, Notifications: c.Notifications, Bindings: bindings}
	sv.MCP = (&mcp.Door{Runner: sv, Version: sv.Version}).Serve
	closeService, err := c.openService(sv.Service, dir)
	defer closeService()
	if err != nil {
		return err
	}
	doors, warnings, err := c.openDoors(sv, guard)
	if err != nil {
		return err
	}
	c.alerts.webURL.Store(&sv.Addresses.WebURL)
	c.printBanner(os.Stdout, sv, dir)
	if err := self.ready(append(warnings, c.alerts.warnings...)); err != nil {
		return err
	}
	return serveDoors(ctx, sv.Log, doors)
}

func (c *serveCommand) logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

// openService fills in sv. The function that it returns, even with an error, closes what it opened.
func (c *serveCommand) openService(sv *service.Service, dir stateDir) (closeAll func(), err error) {
	closeAll = func() {
		if sv.Sessions != nil {
			sv.Attention.Close()
			c.alerts.close()
			sv.Jobs.Close()
			sv.Sessions.Shutdown()
		}
		if sv.Audit != nil {
			sv.Audit.Close()
		}
		if sv.Keys != nil {
			sv.Keys.Close()
		}
	}
	limits, err := c.limitFlags.config()
	if err != nil {
		return closeAll, err
	}
	quotas, err := c.archiveLimits()
	if err != nil {
		return closeAll, err
	}
	if sv.Launcher, err = launch.New(c.launchFlags.config(dir, c.secretFiles()...)); err != nil {
		return closeAll, err
	}
	sv.Launcher.Files().TrackDrafts(dir.path("drafts"))
	home, _ := os.UserHomeDir() // Without one, only the state directory has keys.
	sv.Keys, err = keys.Open(keys.Config{
		Dir: string(dir), AuthorizedKeys: c.AuthorizedKeys, Home: home,
		OwnerToken: os.Getenv("PANEMUX_TOKEN"), ReadOnly: c.ReadOnly, Log: sv.Log,
	})
	if err != nil {
		return closeAll, err
	}
	if sv.Audit, err = audit.Open(dir.path("audit.log"), sv.Log, sv.Keys.OwnerToken()); err != nil {
		return closeAll, err
	}
	sv.Layouts = layout.Open(string(dir), sv.Log)
	sv.Archive = archive.New(string(dir), quotas, sv.Log)
	limits.Launcher, limits.Archive, limits.Log = sv.Launcher, sv.Archive, sv.Log
	if c.alerts, err = c.openAlerts(sv, dir); err != nil {
		return closeAll, err
	}
	if sv.Sessions, err = dir.openSessions(limits); err == nil {
		c.alerts.board.Sessions = sv.Sessions
		sv.Attention, sv.Push = attention.Open(c.alerts.board), c.alerts.push
		sv.Jobs = jobs.NewBoard(sv.Sessions, sv.Log)
	}
	return closeAll, err
}

// openDoors binds every listener before any is served. After an error the process exits, which closes them.
func (c *serveCommand) openDoors(sv *verbs.Service, guard *stateGuard) (doors []door, warnings []string, err error) {
	for _, open := range []func(*verbs.Service, stateDir) (door, error){c.sshFlags.open, c.httpFlags.open, guard.openLocalDoor} {
		d, err := open(sv, guard.dir)
		if taken, ok := errors.AsType[*takenError](err); ok && c.OnDemand {
			sv.Log.Warn("a door stays closed", "cause", err)
			warnings = append(warnings, fmt.Sprintf("%s is already in use, so the server runs without %s", taken.address, taken.flag))
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		if d.listener != nil {
			doors = append(doors, d)
		}
	}
	return doors, warnings, nil
}

// serveDoors returns when ctx ends or a door fails, and every door has told its clients.
func serveDoors(ctx context.Context, log *slog.Logger, doors []door) error {
	serving, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	defer context.AfterFunc(ctx, func() {
		log.Info("stopping; sessions keep running", "signal", context.Cause(ctx))
		stop(sessions.ErrShutdown)
	})()

	failures := make([]error, len(doors))
	var running sync.WaitGroup
	for i, d := range doors {
		running.Go(func() {
			failures[i] = d.serve(serving, d.listener)
			stop(sessions.ErrShutdown)
		})
	}
	running.Wait()
	return errors.Join(failures...)
}
