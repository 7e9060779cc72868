package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/panemux/panemux/cmd/panemux/internal/client"
	"github.com/panemux/panemux/cmd/panemux/internal/overssh"
	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/sys/unixsock"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/mux"
)

// clientFlags say which server a verb goes to.
type clientFlags struct {
	stateFlag
	URL     string `name:"url" placeholder:"URL" help:"Send verbs to the server at ssh://[USER@]HOST[:PORT], or at a web address with the token in PANEMUX_TOKEN."`
	NoStart bool   `help:"Fail if no server is running, rather than start one for new, attach --create or mcp."`
}

// splitOptions takes clientFlags out of args, wherever they stand before a "--".
func splitOptions(args []string) (options, rest []string) {
	for len(args) > 0 && args[0] != "--" {
		name, _, hasValue := strings.Cut(args[0], "=")
		if name != "--url" && name != "--state-dir" && name != "--no-start" {
			rest, args = append(rest, args[0]), args[1:]
			continue
		}
		n := min(len(args), 2)
		if hasValue || name == "--no-start" {
			n = 1
		}
		options, args = append(options, args[:n]...), args[n:]
	}
	return options, append(rest, args...)
}

func runVerb(options, args []string) (status int, err error) {
	switch {
	case args[0] == "help" && len(args) == 1:
		return run([]string{"--help"})
	case args[0] == "help" && !verbs.Known(args[1]) && !strings.HasPrefix(args[1], "-"):
		return run([]string{args[1], "--help"})
	case verbs.AsksForHelp(args) && verbs.Known(args[0]):
		return 0, verbs.Help(os.Stdout, args[0])
	case args[0] == "help":
		return 0, verbs.Help(os.Stdout, args[1])
	}

	var flags clientFlags
	parser, err := newParser(&flags)
	if err != nil {
		return 0, err
	}
	if _, err := parser.Parse(options); err != nil {
		return 0, err
	}
	if flags.URL == "" && flags.StateDir == "" && os.Getenv("PANEMUX_STATE_DIR") == "" && os.Getenv("PANEMUX_SESSION") != "" {
		if output, err := verbs.InBand(args); output != "" || err != nil { // The server is out of reach, as from a sandbox.
			return 0, errors.Join(err, writeToTerminal(output))
		}
	}
	request := mux.Request{Args: args, Layouts: true, Term: os.Getenv("TERM"), Env: launch.FromClient(os.Environ())}
	if flags.URL == "" {
		request.Env = launch.FromClient(os.Environ(), "PATH")
		request.Dir, _ = os.Getwd() // If it has been removed, the session starts in the workspace.
		request.Agent, request.Inside = os.Getenv("SSH_AUTH_SOCK"), os.Getenv("PANEMUX_SESSION")
	}
	dial, err := flags.dialer(args)
	if err != nil {
		return 0, err
	}
	if verbs.SpeaksMCP(args) {
		return 0, speakMCP(untilSignal(), dial, request)
	}
	return client.Run(untilSignal(), dial, request)
}

// writeToTerminal also serves a hook that was started with no terminal of its own: in a sandbox, the console is the session's.
func writeToTerminal(output string) (err error) {
	for _, path := range []string{"/dev/tty", "/dev/console"} {
		var terminal *os.File
		if terminal, err = os.OpenFile(path, os.O_WRONLY|syscall.O_NOCTTY, 0); err == nil {
			_, err = terminal.WriteString(output)
			return errors.Join(err, terminal.Close())
		}
	}
	return fmt.Errorf("cannot reach the session's terminal: %w", err)
}

func (f clientFlags) dialer(args []string) (client.Dialer, error) {
	if overssh.Handles(f.URL) {
		ssh, err := overssh.NewDialer(f.URL)
		return ssh.Dial, err
	}
	if f.URL != "" {
		return f.dialWeb, nil
	}
	dir, err := f.dir()
	// Only the first try may start a server, or an attached client would undo `panemux stop`.
	mayStart := !f.NoStart
	return func(ctx context.Context) (*mux.Client, error) {
		conn, err := dir.dial()
		if errors.Is(err, errNoServer) && mayStart {
			if starts, malformed := verbs.Starts(args); malformed != nil {
				err = malformed
			} else if starts {
				conn, err = dir.startAndDial(ctx)
			}
		}
		if mayStart = false; err != nil {
			return nil, err
		}
		return mux.NewClient(conn)
	}, err
}

func (f clientFlags) dialWeb(ctx context.Context) (*mux.Client, error) {
	client, err := mux.Dial(ctx, f.URL, os.Getenv("PANEMUX_TOKEN"))
	if errors.Is(err, mux.ErrRefused) && os.Getenv("PANEMUX_TOKEN") == "" {
		err = fmt.Errorf("%w (PANEMUX_TOKEN is not set)", err)
	}
	return client, err
}

var errNoServer = errors.New("no server is running")

func (d stateDir) dial() (net.Conn, error) {
	conn, err := unixsock.Dial(d.socket())
	if isNoServer(err) {
		return nil, fmt.Errorf("%w on %s; start one with `panemux` or `panemux serve`", errNoServer, d)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach the server on %s: %w", d, err)
	}
	return conn, nil
}

func isNoServer(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED)
}
