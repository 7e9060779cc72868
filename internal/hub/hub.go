// Package hub is a server's side of the links that its hosts open to it. It feeds the roster, and reaches hosts for the service and the verbs.
//
// All that a host sends is a stranger's: bounded, and never taken for news of another host.
package hub

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

const (
	// reviewInterval is how often hosts are checked against their tokens, which may expire, while there are any.
	reviewInterval = 30 * time.Second

	// retryPause is the least time between two tries at a host that is online, and yet fails.
	retryPause = 250 * time.Millisecond
)

// A Hub implements [service.Links] and verbs.Hub.
type Hub struct {
	service *service.Service
	ctx     context.Context
	stop    context.CancelCauseFunc
	workers sync.WaitGroup

	// reviewing makes reading the tokens and acting on them one step.
	reviewing  sync.Mutex
	tokens     map[string]roster.Token
	nextReview *time.Timer

	joins    atomic.Int64
	relaying atomic.Int64 // streams of other hubs
	relayed  atomic.Int64 // their bytes

	mu         sync.Mutex
	uplinks    map[string]*uplink
	peers      map[string]*peer
	challenged map[string]bool // the names whose links are being asked whether they are alive
}

// New returns the hub of sv, whose keys and roster are open. The caller must close it.
func New(sv *service.Service) *Hub {
	h := &Hub{service: sv, uplinks: map[string]*uplink{}, peers: map[string]*peer{}, challenged: map[string]bool{}}
	h.ctx, h.stop = context.WithCancelCause(context.Background())
	h.Review()
	return h
}

// Close is for when the doors have closed, and with them every link.
func (h *Hub) Close() {
	h.mu.Lock()
	h.stop(sessions.ErrShutdown)
	h.mu.Unlock()
	h.Review() // It stops the timer.
	h.workers.Wait()
}

// start runs work in the background, unless the hub has been closed.
func (h *Hub) start(work func()) (started bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() == nil {
		h.workers.Go(work)
	}
	return h.ctx.Err() == nil
}

// Review makes the roster agree with the tokens.
func (h *Hub) Review() {
	h.reviewing.Lock()
	defer h.reviewing.Unlock()
	if h.nextReview != nil {
		h.nextReview.Stop()
	}
	if h.ctx.Err() != nil {
		return
	}
	var tokens []roster.Token
	h.tokens = map[string]roster.Token{}
	for _, info := range h.service.Keys.Tokens() {
		if token := (roster.Token{Name: info.Name, Created: info.CreatedAt, Many: info.Many}); info.Role == keys.Machine {
			tokens, h.tokens[token.Name] = append(tokens, token), token
		}
	}
	if shared := h.service.Ledger; shared != nil && !shared.Loaded() { // To expect none would forget every host.
		return
	}
	if home := h.service.Home; home != "" {
		tokens = append(tokens, roster.Token{Name: home})
	}
	if h.service.Roster.Expect(tokens); len(tokens) > 0 {
		h.nextReview = time.AfterFunc(reviewInterval, h.Review)
	}
}

// A route is the way to a host: its own link, or that of another hub which has it.
type route interface {
	// open starts a stream for someone with this role. The caller must close it.
	open(context.Context, keys.Role) (link.Conn, error)
	// sync waits until the roster has all that the host has done so far, and the present state of a session, which may be "".
	// A script can then list what it has just made. A host that fails to answer leaves the roster a little behind, and no worse.
	sync(ctx context.Context, session string)
	// answers reports whether the host is there, within about challengeTime.
	answers() bool
}

// reach returns the route to a host that is online.
func (h *Hub) reach(name string) (route, error) {
	host, known := h.service.Roster.Host(name)
	tenancy, elsewhere := h.service.Roster.Elsewhere(name)
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case !known:
		return nil, fmt.Errorf("%w: host %s has left the hub", sessions.ErrNotFound, name)
	case elsewhere && h.peers[tenancy.Hub] != nil:
		return detour{h.peers[tenancy.Hub], name, tenancy.Tenure}, nil
	case elsewhere || !host.Online || h.uplinks[name] == nil:
		return nil, host.Unreachable()
	}
	return h.uplinks[name], nil
}

func (h *Hub) sync(ctx context.Context, host, session string) {
	if way, err := h.reach(host); err == nil {
		way.sync(ctx, session)
	}
}

// A Census is what a hub is carrying.
type Census struct {
	Links        int   // of hosts that have joined this hub
	Joins        int64 // all such links so far
	Hubs         int   // others that it is linked to
	Relays       int64 // streams that it carries for them
	RelayedBytes int64
}

// Census counts for the metrics.
func (h *Hub) Census() Census {
	h.mu.Lock()
	defer h.mu.Unlock()
	return Census{Links: len(h.uplinks), Joins: h.joins.Load(), Hubs: len(h.peers), Relays: h.relaying.Load(), RelayedBytes: h.relayed.Load()}
}

// awaitHost returns when a host that has just failed is worth another try, or has been forgotten.
func (h *Hub) awaitHost(ctx context.Context, name string) error {
	for {
		var pause <-chan time.Time
		changed := h.service.Roster.Changed(name)
		host, known := h.service.Roster.Host(name)
		if !known {
			return nil
		}
		if host.Online {
			pause = time.After(retryPause)
		}
		select {
		case <-pause:
			return nil
		case <-changed:
			if host, _ = h.service.Roster.Host(name); host.Online {
				return nil
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
