package hub

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/hashicorp/yamux"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/keys"
)

// A peer is this hub's link to another. However many hosts that has, they share it.
type peer struct {
	session *yamux.Session
	echoes  echoes

	asking sync.Mutex
	syncs  *json.Encoder
}

// Follow lists the hosts of another hub, and reaches them through conn, until that fails or ctx ends.
func (h *Hub) Follow(ctx context.Context, name string, conn io.ReadWriteCloser) error {
	session, err := link.Open(conn)
	if err != nil {
		return err
	}
	defer session.Close()
	feed, err := openStream(ctx, session, name, keys.Owner, link.MaxHubStreams)
	if err != nil {
		return err
	}
	s, err := greet(ctx, name, feed, link.Greeting{Purpose: link.Reports})
	if err != nil {
		return err
	}
	defer s.close()

	p := &peer{session: session, syncs: json.NewEncoder(feed)}
	h.setPeer(name, p)
	defer h.setPeer(name, nil)
	defer h.service.Roster.Lose(name)
	for reports := json.NewDecoder(feed); ; {
		var report roster.Report
		if err := reports.Decode(&report); err != nil {
			return err
		}
		h.service.Roster.Hear(name, report)
		p.echoes.hear(report.Echo)
	}
}

func (h *Hub) setPeer(name string, p *peer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.peers[name] = p; p == nil {
		delete(h.peers, name)
	}
}

// A detour is the route to a host through another hub.
type detour struct {
	*peer
	host   string
	tenure context.Context
}

func (d detour) open(ctx context.Context, role keys.Role) (link.Conn, error) {
	conn, err := openStream(ctx, d.session, d.host, role, link.MaxHubStreams)
	if err != nil {
		return conn, err
	}
	// A hub that is frozen says nothing of the streams that it had, but the host's next hub does.
	raw := conn
	conn.Closed = context.AfterFunc(d.tenure, func() { raw.Close() })
	if wire.NewWriter(conn).WriteJSON(link.Greet, link.Greeting{Purpose: link.Relay, Host: d.host, As: keys.Voucher{Role: role}}) != nil {
		conn.Close()
		return conn, lostLink(d.host)
	}
	return conn, nil
}

func (d detour) sync(ctx context.Context, session string) {
	d.echoes.await(ctx, d.tenure.Done(), func(number int64) {
		d.asking.Lock()
		defer d.asking.Unlock()
		_ = d.syncs.Encode(link.Sync{Number: number, Host: d.host, Session: session}) // If the link has failed, the tenure ends.
	})
}

func (d detour) answers() bool {
	ctx, cancel := context.WithTimeout(d.tenure, 2*challengeTime)
	defer cancel()
	conn, err := openStream(ctx, d.session, d.host, keys.Owner, link.MaxHubStreams)
	if err != nil {
		return false
	}
	s, err := greet(ctx, d.host, conn, link.Greeting{Purpose: link.Challenge, Host: d.host})
	if err != nil {
		return false
	}
	defer s.close()
	_, err = s.readAnswer(0)
	return err == nil
}
