package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/panemux/panemux/internal/service"
)

const sessionHeader = "Mcp-Session-Id"

// Answer serves a POST from a caller who has logged in, and whose Origin and Host have been checked.
//
// Nothing is kept between requests, so a client outlives a restart, and each request has its own caller's
// rights. A session id only tells whose request a cancellation names.
func (d *Door) Answer(w http.ResponseWriter, r *http.Request, caller service.Caller) {
	session := r.Header.Get(sessionHeader)
	if nonce, _, _ := strings.Cut(session, "."); session != "" && session != sessionID(nonce, caller) {
		http.Error(w, "you have no such MCP session; initialize a new one", http.StatusNotFound)
		return
	}
	request, ok := peek(w, r)
	if !ok {
		return
	}
	life, cancel := context.WithCancel(r.Context())
	defer cancel()
	switch request.Method {
	case "initialize":
		w.Header().Set(sessionHeader, sessionID(rand.Text(), caller))
	case "notifications/cancelled":
		d.overHTTP.cancel(callKey{session, cancelledID(request)})
	case "tools/call":
		defer d.overHTTP.add(callKey{session, request.ID}, cancel)()
		// At a shutdown or a revocation the SDK would end the reply with no answer, and the client would wait on.
		r = r.WithContext(context.WithoutCancel(r.Context()))
	}
	events := &eventWriter{ResponseWriter: w}
	server, err := d.newServer(life, caller, events.comment)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	options := &sdk.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: maxMessageBytes}
	sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options).ServeHTTP(events, r)
}

// sessionID is good for one caller alone. It needs no secret, since it grants nothing.
func sessionID(nonce string, caller service.Caller) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", nonce, caller.Name, caller.Role, caller.Session))
	return fmt.Sprintf("%s.%x", nonce, sum[:16])
}

// peek returns the request in r's body, which can then be read again. It is empty for anything else, which
// is the SDK's to judge. Without ok, the client has been answered.
func peek(w http.ResponseWriter, r *http.Request) (request *jsonrpc.Request, ok bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessageBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("a message may have %d MiB", maxMessageBytes>>20), http.StatusRequestEntityTooLarge)
		return nil, false
	}
	if err != nil {
		http.Error(w, "the body was cut short", http.StatusBadRequest)
		return nil, false
	}
	// A batch would be any number of calls that cannot be cancelled. MCP had them only in its version of March 2025.
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		http.Error(w, "send one message in each request, not a batch", http.StatusBadRequest)
		return nil, false
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	message, _ := jsonrpc.DecodeMessage(body)
	if request, ok := message.(*jsonrpc.Request); ok {
		return request, true
	}
	return new(jsonrpc.Request), true
}

// cancelledID is the zero ID, which no call has, for a malformed notification.
func cancelledID(notification *jsonrpc.Request) jsonrpc.ID {
	var params sdk.CancelledParams
	_ = json.Unmarshal(notification.Params, &params)
	id, _ := jsonrpc.MakeID(params.RequestID)
	return id
}

type callKey struct {
	session string
	request jsonrpc.ID
}

// cancellers has one entry at most for each open request, and the HTTP door bounds those.
type cancellers struct{ byCall sync.Map }

// add does nothing for a call with no session, which its client cancels by hanging up.
func (c *cancellers) add(key callKey, cancel context.CancelFunc) (remove func()) {
	if key.session != "" {
		c.byCall.Store(key, &cancel)
	}
	return func() { c.byCall.CompareAndDelete(key, &cancel) }
}

func (c *cancellers) cancel(key callKey) {
	if cancel, ok := c.byCall.Load(key); ok {
		(*cancel.(*context.CancelFunc))()
	}
}

// An eventWriter lets comments go between the SDK's events, each of which is one write.
type eventWriter struct {
	mu sync.Mutex
	http.ResponseWriter
}

func (w *eventWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ResponseWriter.Write(p)
}

func (w *eventWriter) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = http.NewResponseController(w.ResponseWriter).Flush() // A client that has gone ends the request's context.
}

func (w *eventWriter) comment() {
	_, _ = io.WriteString(w, ":\n\n") // Likewise.
	w.Flush()
}
