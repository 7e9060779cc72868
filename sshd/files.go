package sshd

import (
	"context"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sshd/internal/sftp"
)

// serveFiles is the program of the sftp subsystem.
func (ch *channel) serveFiles(ctx context.Context) (exit, error) {
	if err := ch.service.Authorize(ch.caller, keys.Files, ""); err != nil {
		return exit{}, err
	}
	// Closing the channel makes the next reply fail, so a revoked client gets no more done.
	defer context.AfterFunc(ctx, func() { ch.stream.raw.Close() })()
	return exit{}, sftp.Serve(ch.stream, ch.service.Launcher.Files(), func(event string) {
		ch.service.Record(ch.caller, "transfer", "", event)
	})
}
