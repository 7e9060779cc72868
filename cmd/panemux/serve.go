package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/alecthomas/kong"
	"golang.org/x/crypto/acme/autocert"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/sys/threads"
	"github.com/panemux/panemux/sessions"
)

// spareThreads are for system calls that block, such as reading files, once no more threads can be had.
const spareThreads = 24

type serveCommand struct {
	sshFlags       `group:"SSH"`
	httpFlags      `group:"HTTP"`
	balancerFlags  `group:"Load balancers"`
	oidcFlags      `group:"Company login"`
	joinFlags      `group:"Joining a hub"`
	clusterFlags   `group:"Several hubs"`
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
}

type limitFlags struct {
	MaxSessions    int   `default:"${max_sessions}" help:"Sessions, running or exited."`
	HistoryLines   int   `default:"${history_lines}" help:"Lines of history for each session."`
	JournalSize    int   `default:"${journal_size}" help:"KiB of recent output kept in memory for each session."`
	RecordingLimit int64 `default:"${recording_limit}" help:"MiB in one recording."`
	RecordingsSize int64 `default:"${recordings_size}" help:"MiB of recordings past which no new one starts."`
}

const (
	defaultSSH  = "127.0.0.1:2222"
	defaultHTTP = "127.0.0.1:8080"
)

var flagDefaults = kong.Vars{
	"ssh":             defaultSSH,
	"http":            defaultHTTP,
	"acme_directory":  autocert.DefaultACMEDirectory,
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

	running, err := c.start(guard, c.logger(self.log), bindings)
	if err != nil {
		return err
	}
	if running.member != nil {
		running.warnings = append(running.warnings, running.member.awaitFirstTry(ctx)...)
	}
	c.printBanner(os.Stdout, running)
	if err = self.ready(running.warnings); err == nil {
		select {
		case <-ctx.Done():
			running.Log.Info("stopping; sessions keep running", "signal", context.Cause(ctx))
		case <-running.stopping.Done():
		}
	}
	return errors.Join(err, running.close())
}

func (c *serveCommand) logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
