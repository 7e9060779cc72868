package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/panemux/panemux/cmd/panemux/internal/client"
	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/sys/unixsock"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/mux"
)

// clientFlags say which server a verb goes to.
type clientFlags struct {
	stateFlag
	URL string `name:"url" placeholder:"URL" help:"Send verbs to the server at this web address, with the token in PANEMUX_TOKEN."`
}

// splitAtVerb takes our own flags out of args, wherever they stand before a "--".
// If the rest is not a verb and its arguments, verb is nil.
func splitAtVerb(args []string) (options, verb []string) {
	for len(args) > 0 && args[0] != "--" {
		name, _, hasValue := strings.Cut(args[0], "=")
		if name != "--url" && name != "--state-dir" {
			verb, args = append(verb, args[0]), args[1:]
			continue
		}
		n := min(len(args), 2)
		if hasValue {
			n = 1
		}
		options, args = append(options, args[:n]...), args[n:]
	}
	if len(verb) == 0 || !verbs.Known(verb[0]) {
		return nil, nil
	}
	return options, append(verb, args...)
}

func runVerb(options, args []string) (status int, err error) {
	switch {
	case args[0] == "help" && len(args) == 1:
		return run(nil)
	case args[0] == "help" && !verbs.Known(args[1]) && !strings.HasPrefix(args[1], "-"):
		return run([]string{args[1], "--help"})
	case verbs.AsksForHelp(args):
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
	request := mux.Request{Args: args, Env: slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !launch.AcceptedFromClient(name) && name != "PATH"
	})}
	if flags.URL == "" {
		request.Dir, _ = os.Getwd() // If it has been removed, the session starts in the workspace.
		request.Agent, request.Inside = os.Getenv("SSH_AUTH_SOCK"), os.Getenv("PANEMUX_SESSION")
	}
	return client.Run(untilSignal(), flags.dial, request)
}

func (f clientFlags) dial(ctx context.Context) (*mux.Client, error) {
	if f.URL != "" {
		client, err := mux.Dial(ctx, f.URL, os.Getenv("PANEMUX_TOKEN"))
		if errors.Is(err, mux.ErrRefused) && os.Getenv("PANEMUX_TOKEN") == "" {
			err = fmt.Errorf("%w (PANEMUX_TOKEN is not set)", err)
		}
		return client, err
	}
	dir, err := f.dir()
	if err != nil {
		return nil, err
	}
	conn, err := unixsock.Dial(dir.socket())
	if isNoServer(err) {
		return nil, fmt.Errorf("no server is running on %s; start one with `panemux serve`", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach the server on %s: %w", dir, err)
	}
	return mux.NewClient(conn)
}

func isNoServer(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED)
}
