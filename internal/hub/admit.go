package hub

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/ledger"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/websock"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
)

// challengeTime is how long a link has to answer, when a second machine asks for its name.
const challengeTime = time.Second

var errReplaced = errors.New("another link has taken its place")

// Admit serves the link of a host whose token the door has checked, until that link or the request's context ends.
func (h *Hub) Admit(w http.ResponseWriter, r *http.Request, c service.Caller) {
	hello, err := link.FromHeader[link.Hello](r.Header)
	if err != nil || hello.Link < 1 || hello.Instance == "" || !websocket.IsWebSocketUpgrade(r) {
		http.Error(w, "this is the WebSocket of panemux serve --join, with its header Panemux-Link", http.StatusBadRequest)
		return
	}
	if shared := h.service.Ledger; shared != nil && !shared.Trusted() {
		http.Error(w, ledger.ErrCutOff.Error(), http.StatusServiceUnavailable)
		return
	}
	ctx, up := newUplink(r.Context(), hello)
	defer up.end(nil)
	if err := h.seat(up, c, hello); err != nil {
		h.service.Record(c, "refused", "", "join: "+err.Error())
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	left := false
	defer func() { h.unseat(up, left) }()

	conn, err := websock.UpgradeWith(w, r, link.Header(h.Welcome(up.name)))
	if err != nil {
		return
	}
	socket := websock.NewStream(conn)
	if up.session, err = link.Open(socket); err != nil {
		conn.Close()
		return
	}
	defer up.session.Close()

	log := h.service.Log.With("host", up.name, "remote", c.Remote)
	h.service.Record(c, "join", "", up.name)
	log.Info("a host has joined", "version", roster.Text(hello.Version, maxReason))
	err = up.serve(ctx)
	log.Info("a host's link has ended", "cause", roster.Text(err.Error(), maxReason))

	left = websocket.IsCloseError(err, verbs.CodeShutdown)
	h.unseat(up, left) // before the goodbye, which may take a moment
	if exit := verbs.ExitFor(err); exit.Code != 0 {
		socket.CloseWith(exit.Code, exit.Reason, up.session.CloseChan())
	}
	if errors.Is(err, keys.ErrRevoked) {
		h.Review()
	}
}

// Welcome is what the hub tells a host with this name.
func (h *Hub) Welcome(name string) link.Welcome {
	addresses := h.service.Addresses
	return link.Welcome{Link: link.Version, Version: h.service.Version, Name: name, WebURL: addresses.WebURL, SSH: addresses.SSHCommand("")}
}

// AdmitHome is Admit for the hub's own machine, which needs no token.
func (h *Hub) AdmitHome(ctx context.Context, conn io.ReadWriteCloser, hello link.Hello) (err error) {
	defer conn.Close()
	ctx, up := newUplink(ctx, hello)
	defer up.end(nil)
	up.name = h.service.Home
	h.mu.Lock()
	err = h.enterLocked(up, hello, roster.Token{Name: up.name})
	h.mu.Unlock()
	if err != nil {
		return err
	}
	defer h.unseat(up, false)
	if up.session, err = link.Open(conn); err != nil {
		return err
	}
	defer up.session.Close()
	return up.serve(ctx)
}

// seat gives up its name and its place in the roster, unless a link that answers has them.
func (h *Hub) seat(up *uplink, c service.Caller, hello link.Hello) (err error) {
	h.reviewing.Lock()
	token := h.tokens[c.Name]
	h.reviewing.Unlock()
	if up.name = c.Name; token.Many {
		up.name = sharedName(c.Name, hello.Instance)
	}
	holder, err := h.challenge(up)
	if err != nil {
		return err
	}

	h.reviewing.Lock() // A token that is removed now takes this host with it.
	defer h.reviewing.Unlock()
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.tokens[c.Name] != token || token.Name == "":
		return keys.ErrRevoked
	case h.uplinks[up.name] != nil && h.uplinks[up.name] != holder:
		return nameInUse(up.name)
	}
	return h.enterLocked(up, hello, token)
}

// enterLocked puts up in the place of any link with its name.
func (h *Hub) enterLocked(up *uplink, hello link.Hello, token roster.Token) (err error) {
	host := roster.Host{Name: up.name, Version: hello.Version, HostKey: hello.HostKey, ReadOnly: hello.ReadOnly}
	if up.seat, err = h.service.Roster.Enter(host, token, hello.Instance); err != nil {
		return err
	}
	context.AfterFunc(up.seat.Tenure, func() {
		if cause := context.Cause(up.seat.Tenure); errors.Is(cause, roster.ErrMoved) {
			up.end(cause)
		}
	})
	if holder := h.uplinks[up.name]; holder != nil {
		holder.end(errReplaced)
	}
	h.uplinks[up.name] = up
	h.joins.Add(1)
	return nil
}

// challenge fails if another machine has up's name, here or on another hub, and answers. It returns any link here that up is to replace.
func (h *Hub) challenge(up *uplink) (holder *uplink, err error) {
	var rival route
	if tenancy, elsewhere := h.service.Roster.Elsewhere(up.name); elsewhere && tenancy.Instance != up.instance {
		rival, _ = h.reach(up.name) // With no route, it is no rival.
	}
	h.mu.Lock()
	holder, busy := h.uplinks[up.name], h.challenged[up.name]
	if holder != nil && holder.instance != up.instance {
		rival = holder
	}
	if rival != nil {
		h.challenged[up.name] = true
	}
	h.mu.Unlock()
	switch {
	case rival == nil:
		return holder, nil
	case busy:
		return nil, nameInUse(up.name)
	}
	if rival.answers() {
		err = nameInUse(up.name)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.challenged, up.name)
	return holder, err
}

func nameInUse(name string) error {
	return fmt.Errorf("another machine is online as %s; give each its own token, or share one made with --many", name)
}

func (h *Hub) unseat(up *uplink, forGood bool) {
	up.seat.Leave(forGood)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.uplinks[up.name] == up {
		delete(h.uplinks, up.name)
	}
}

// sharedName is the same each time that one process comes back, at this hub or after its restart.
func sharedName(token, instance string) string {
	const length = 4
	sum := sha256.Sum256([]byte(instance))
	return token + "-" + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:length])
}
