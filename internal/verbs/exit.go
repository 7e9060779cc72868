package verbs

import (
	"errors"

	"github.com/panemux/panemux/internal/ledger"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// Exit statuses of our own. Any other is a program's.
const (
	StatusTimeout = 124
	StatusFailure = 125
)

// Close codes that callers tell apart. Clients try again after one below 4000.
const (
	CodeShutdown = 1001
	CodeNotReady = 1013
	CodeOffline  = 1014
	CodeFinal    = 4000
)

// An Exit is how a call ended. Code and Reason are set where a close code applies.
type Exit struct {
	Status int    `json:"status"`
	Code   int    `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
}

var closeCodes = []struct {
	cause  error
	code   int
	reason string
}{
	{sessions.ErrShutdown, CodeShutdown, "server shutdown"},
	{sessions.ErrOpenPTY, 1011, "openpty_failed"},
	{sessions.ErrSpawn, 1011, "attach_spawn_failed"},
	{sessions.ErrReadPTY, 1011, "pty_reader_failed"},
	{sessions.ErrWritePTY, 1011, "pty_writer_failed"},
	{sessions.ErrNotReady, CodeNotReady, "not_ready"},
	{ledger.ErrCutOff, CodeNotReady, "hub_cut_off"},
	{roster.ErrOffline, CodeOffline, "host_offline"},
	{sessions.ErrExited, 4001, "pty_dead"},
	{sessions.ErrKicked, 4002, "kicked"},
	{keys.ErrRevoked, 4003, "access_revoked"},
	{sessions.ErrNotFound, 4004, "no_such_session"},
}

// Cause returns the error that a close code's reason stands for, or nil.
func (e Exit) Cause() error {
	for _, c := range closeCodes {
		if c.reason == e.Reason {
			return c.cause
		}
	}
	return nil
}

// ExitFor is the one place where an error becomes a status and a close code.
func ExitFor(err error) Exit {
	if err == nil {
		return Exit{}
	}
	exit := Exit{Status: StatusFailure}
	if status, ok := errors.AsType[*service.ExitError](err); ok {
		exit.Status = status.Status
	}
	for _, c := range closeCodes {
		if errors.Is(err, c.cause) {
			exit.Code, exit.Reason = c.code, c.reason
			break
		}
	}
	return exit
}
