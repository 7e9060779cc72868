// Package aio speaks AIO Sandbox's shell and file protocols, so that its clients
// and SDKs work with panemux. It only translates: the sessions, files and
// permissions are the same as at every other door.
package aio

import (
	"context"
	"net/http"
	"runtime/debug"
	"sync"

	"github.com/panemux/panemux/internal/files"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// API holds the endpoints, and the commands that they have left running.
type API struct {
	service  *verbs.Service
	files    *files.FS
	spoolDir string

	// Commands outlive the request that starts them.
	ctx      context.Context
	cancel   context.CancelFunc
	watchers sync.WaitGroup

	creating sync.Mutex // makes finding or creating a session one step
	editing  sync.Mutex // keeps edits that are sent together from undoing each other

	mu     sync.Mutex
	shells map[*sessions.Session]*shell
}

// New returns the API. Uploads wait in spoolDir until they are whole.
func New(service *verbs.Service, spoolDir string) *API {
	ctx, cancel := context.WithCancel(context.Background())
	return &API{
		service: service, files: service.Launcher.Files(), spoolDir: spoolDir,
		ctx: ctx, cancel: cancel, shells: map[*sessions.Session]*shell{},
	}
}

// Close stops following commands, and leaves them running. No call may be in progress.
func (a *API) Close() {
	a.cancel()
	a.watchers.Wait()
}

// survive, deferred in a goroutine, keeps a panic there from ending the server.
func (a *API) survive() {
	if cause := recover(); cause != nil {
		a.service.Log.Error("panic in the AIO API", "cause", cause, "stack", string(debug.Stack()))
	}
}

// A Call is one request from someone who has logged in.
type Call struct {
	Writer  http.ResponseWriter
	Request *http.Request
	Caller  verbs.Caller
	// Action is what the endpoint needs. The door has checked it, unless it
	// depends on a session that the request names.
	Action  keys.Action
	SiteURL string // where the caller reaches the workspace

	streaming bool // the reply is a stream of events, and has begun
	committed bool // the status line has gone
}

// An Endpoint answers a call, or returns the error that is to be its answer.
type Endpoint func(*API, *Call) error

// Serve answers the call, and returns the error that it was answered with.
func (a *API) Serve(endpoint Endpoint, c *Call) error {
	err := endpoint(a, c)
	if err != nil {
		c.fail(err)
	}
	return err
}

func (c *Call) context() context.Context { return c.Request.Context() }
