package sshd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/panemux/panemux/sshd/internal/sftp"
)

// filesCommand is the forced command that stands for the built-in SFTP server, as under OpenSSH.
const filesCommand = "internal-sftp"

func isFilesCommand(line string) bool {
	words := strings.Fields(line)
	return len(words) > 0 && words[0] == filesCommand
}

// forcedFiles is the program for a request of this kind from a key that is held to line, a filesCommand.
func (ch *channel) forcedFiles(kind, line string) program {
	return func(ctx context.Context) (exit, error) {
		if kind == "shell" || ch.terminal != nil {
			return exit{}, errors.New("this key may only use SFTP")
		}
		var args []string
		for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
			var arg string
			if err == nil {
				arg, err = unquote(line, word.Parts, bareEscape)
			}
			if err != nil {
				return exit{}, fmt.Errorf("cannot read the options of %s: %w", filesCommand, err)
			}
			args = append(args, arg)
		}
		options, err := sftp.ParseOptions(args[1:], ch.service.Launcher.Home())
		if err != nil {
			return exit{}, err
		}
		return ch.serveFiles(options)(ctx)
	}
}

// serveFiles returns the program of the sftp subsystem.
func (ch *channel) serveFiles(options sftp.Options) program {
	return func(ctx context.Context) (exit, error) {
		files, record, err := ch.service.Files(ch.caller)
		if err != nil {
			return exit{}, err
		}
		files = files.From(options.Dir)
		if _, err := files.Stat("."); err != nil && options.Dir != "" {
			return exit{}, fmt.Errorf("cannot start in the directory of %s -d: %w", filesCommand, err)
		}
		// Closing the channel makes the next reply fail, so a revoked client gets no more done.
		defer context.AfterFunc(ctx, func() { ch.stream.raw.Close() })()
		return exit{}, sftp.Serve(ch.stream, files, options, record)
	}
}
