package hub

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/internal/hub/link"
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
	ctx, end := context.WithCancelCause(r.Context())
	defer end(nil)
	up := &uplink{instance: hello.Instance, end: end, opened: make(chan struct{}), ended: ctx.Done()}
	if err := h.seat(up, c, hello); err != nil {
		h.service.Record(c, "refused", "", "join: "+err.Error())
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	left := false
	defer func() { h.unseat(up, left) }()

	addresses := h.service.Addresses
	conn, err := websock.UpgradeWith(w, r, link.Header(link.Welcome{
		Link: link.Version, Version: h.service.Version, Name: up.name, WebURL: addresses.WebURL, SSH: addresses.SSHCommand(""),
	}))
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
	if up.seat, err = h.service.Roster.Enter(roster.Host{Name: up.name, Version: hello.Version, HostKey: hello.HostKey, ReadOnly: hello.ReadOnly}, token); err != nil {
		return err
	}
	if h.uplinks[up.name] = up; holder != nil {
		holder.end(errReplaced)
	}
	return nil
}

// challenge returns any link that up is to replace: its own earlier one, or one that does not answer.
func (h *Hub) challenge(up *uplink) (holder *uplink, err error) {
	h.mu.Lock()
	holder, busy := h.uplinks[up.name], h.challenged[up.name]
	rival := holder != nil && holder.instance != up.instance
	if rival {
		h.challenged[up.name] = true
	}
	h.mu.Unlock()
	switch {
	case !rival:
		return holder, nil
	case busy:
		return nil, nameInUse(up.name)
	}
	if holder.answers(challengeTime) {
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
