package aio

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

const successMessage = "Operation successful"

// envelope wraps every reply.
type envelope struct {
	Success bool   `json:"success"`
	Message string `json:"message"`
	Data    any    `json:"data"`
	Hint    string `json:"hint,omitempty"`
}

// statusError is a failure that has an HTTP status of its own.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return e.message }

// Refuse answers with an HTTP error, in the form that AIO Sandbox's clients parse.
func Refuse(w http.ResponseWriter, status int, message string) {
	(&Call{Writer: w}).send(status, envelope{Message: message})
}

func (c *Call) reply(data any) error { return c.replyWithHint(data, "") }

func (c *Call) replyWithHint(data any, hint string) error {
	c.send(http.StatusOK, envelope{Success: true, Message: successMessage, Data: data, Hint: hint})
	return nil
}

// fail is the one place where errors become replies. Most have status 200, as the
// SDKs repeat a request that gets a 5xx, and would run its command again.
func (c *Call) fail(err error) {
	status, body := http.StatusOK, envelope{Message: err.Error()}
	if invalid, ok := errors.AsType[*invalidError](err); ok {
		c.send(http.StatusUnprocessableEntity, map[string]any{"detail": []*invalidError{invalid}})
		return
	}
	if failure, ok := errors.AsType[*fileError](err); ok {
		body.Data = failure
	}
	switch known, ok := errors.AsType[*statusError](err); {
	case ok:
		status = known.status
	case errors.Is(err, keys.ErrDenied), errors.Is(err, keys.ErrRevoked):
		status = http.StatusForbidden
	case errors.Is(err, sessions.ErrNotFound):
		status = http.StatusNotFound
	}
	c.send(status, body)
}

func (c *Call) send(status int, body any) {
	if c.streaming {
		c.sendEvent("result", body)
		return
	}
	c.commit(status, "application/json")
	c.encode(body)
}

func (c *Call) commit(status int, contentType string) {
	if !c.committed {
		c.committed = true
		c.Writer.Header().Set("Content-Type", contentType)
		c.Writer.Header().Set("X-Accel-Buffering", "no") // or nginx holds back what we flush
		c.Writer.WriteHeader(status)
	}
}

// encode ignores failure, as does all that writes a reply: a client that has gone ends the call's context.
func (c *Call) encode(body any) {
	encoder := json.NewEncoder(c.Writer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body)
}

func (c *Call) flush(text string) {
	_, _ = io.WriteString(c.Writer, text)
	_ = http.NewResponseController(c.Writer).Flush()
}

// keepAlive sends bytes that mean nothing. Proxies and the JavaScript SDK give up
// on a reply that has not begun in 60 s, and the SDK then runs the command again.
func (c *Call) keepAlive() {
	c.commit(http.StatusOK, "application/json")
	c.flush("\n")
}

func (c *Call) wantsEvents() bool {
	return strings.Contains(c.Request.Header.Get("Accept"), "text/event-stream")
}

// beginEvents makes the reply a stream of server-sent events, whose last is the envelope.
func (c *Call) beginEvents() {
	c.streaming = true
	c.commit(http.StatusOK, "text/event-stream")
	c.flush("")
}

func (c *Call) sendEvent(name string, data any) {
	_, _ = fmt.Fprintf(c.Writer, "event: %s\ndata: ", name)
	c.encode(data)
	c.flush("\n")
}
