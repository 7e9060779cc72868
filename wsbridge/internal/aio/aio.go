// Package aio speaks AIO Sandbox's shell and file protocols, so that its clients
// and SDKs work with panemux. It only translates: the sessions, files and
// permissions are the same as at every other door.
package aio

import (
	"context"
	"net/http"

	"github.com/panemux/panemux/internal/service"
)

// API holds the endpoints.
type API struct {
	service  *service.Service
	spoolDir string
}

// New returns the API. Uploads wait in spoolDir until they are whole.
func New(sv *service.Service, spoolDir string) *API { return &API{service: sv, spoolDir: spoolDir} }

// A Call is one request from someone who has logged in.
type Call struct {
	Writer  http.ResponseWriter
	Request *http.Request
	Caller  service.Caller
	SiteURL string // where the caller reaches the workspace

	streaming bool // the reply is a stream of events, and has begun
	committed bool // the status line has gone
}

// An Endpoint answers a call, or returns the error that is to be its answer.
type Endpoint func(*API, *Call) error

// Serve answers the call, and returns the error that it was answered with.
func (a *API) Serve(endpoint Endpoint, c *Call) error {
	c.Caller.WholeIDs = true
	err := endpoint(a, c)
	if err != nil {
		c.fail(err)
	}
	return err
}

func (c *Call) context() context.Context { return c.Request.Context() }
