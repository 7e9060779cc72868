// Package verbs is the grammar that every door serves: new, attach, list, send and the rest.
// A verb parses its arguments, calls the service, and prints.
//
// A door turns a request into a Call and hands it to a Runner. To add a verb, add a row to the table in table.go.
package verbs

import (
	"context"
	"net/http"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/service"
)

// A Call is one use of a verb.
type Call struct {
	service.Caller
	console.Link
	Args []string // empty for what a bare `ssh host` gets
}

// A Runner carries out calls, and tells the caller of any failure in one sentence.
type Runner interface {
	Run(context.Context, *Call) Exit
}

// Service is the Runner that runs the verbs on this machine's service.
type Service struct {
	*service.Service
	Prefix        string           // the default for attach --prefix
	Notifications string           // the default for attach --notifications
	Bindings      console.Bindings // nil for the default ones

	// Hub takes the calls that are for a host. It may be nil on a server that none joins.
	Hub Hub
	// Admit serves the link of a host that the HTTP door has let in. It is nil if Hub is.
	Admit func(http.ResponseWriter, *http.Request, service.Caller)

	// MCP serves the verb mcp. That door is above this package, since it runs verbs.
	MCP func(context.Context, *Call) error
}

// Caller is the name by which package mux exports a service.Caller.
type Caller service.Caller
