package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// Each hub says that it is present at every beat. One that has missed silentBeats has gone.
	// Beats are counted and not timed, so that a pause of this process is nobody's silence.
	presenceSubject = "panemux.present"
	beat            = time.Second
	silentBeats     = 4

	redialPause = 250 * time.Millisecond

	// maxUnread bounds the announcements and calls that wait. NATS drops any more, and they are made again.
	maxUnread = 1024
)

var (
	errGone      = errors.New("the hub has gone silent")
	errRestarted = errors.New("the hub has started again, or has lost its connection to NATS")
	errCutOff    = errors.New("this hub has lost its connection to NATS")
)

// A presence is what a hub says of itself. Whenever it changes, that hub's streams are gone.
type presence struct {
	Hub        string `json:"hub"`
	Instance   string `json:"instance"`
	Connection int    `json:"connection"`
}

// A peer is another hub, for as long as its presence stays the same.
type peer struct {
	presence
	silent int // beats
	ctx    context.Context
	end    context.CancelCauseFunc
	left   chan struct{} // closed once it is no longer followed
}

// A gathering is the state of Run, which alone uses it.
type gathering struct {
	*Cluster
	follow, serve Handler
	self          presence
	peers         map[string]*peer
	workers       sync.WaitGroup
}

// Run keeps one stream open to each other hub for follow, and gives those that they open to serve, until ctx ends.
func (c *Cluster) Run(ctx context.Context, follow, serve Handler) error {
	g := &gathering{Cluster: c, follow: follow, serve: serve, self: presence{Hub: c.config.Name, Instance: c.instance}, peers: map[string]*peer{}}
	defer g.workers.Wait()
	heard := make(chan *nats.Msg, maxUnread)
	for _, subject := range []string{presenceSubject, c.subjectOf(c.config.Name)} {
		subscription, err := c.Conn.ChanSubscribe(subject, heard)
		if err != nil {
			return err
		}
		defer subscription.Unsubscribe() //nolint:errcheck // The connection may be away.
	}
	g.announce()
	for beats := time.Tick(beat); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-beats:
			g.announce()
			g.countSilence()
		case <-c.lost:
			g.self.Connection++
			for _, p := range g.peers {
				p.end(errCutOff)
			}
		case message := <-heard:
			g.hear(ctx, message)
		}
	}
}

func (g *gathering) announce() {
	_ = g.Conn.Publish(presenceSubject, g.seal(presenceSubject, g.self)) // The next beat may fare better.
}

func (g *gathering) countSilence() {
	for name, p := range g.peers {
		if p.silent++; p.silent > silentBeats {
			p.end(errGone)
			select {
			case <-p.left:
				delete(g.peers, name)
			default:
			}
		}
	}
}

func (g *gathering) hear(ctx context.Context, message *nats.Msg) {
	var said call
	switch err := g.open(message.Subject, message.Data, &said); {
	case err != nil:
		g.complain("a message in NATS is not from a hub with this one's SSH host key")
	case said.Hub == "": // from CheckName
		if conn, err := g.accept(ctx, said, message); err == nil {
			conn.Close()
		}
	case said.Hub == g.self.Hub:
		if said.Instance != g.instance {
			g.complain("another hub has this one's name, and hosts behind either may be out of reach; give each its own --hub-name")
		}
	default:
		if p := g.meet(ctx, said.presence); said.Stream != "" {
			g.workers.Go(func() { g.answer(p, said, message) })
		}
	}
}

// meet returns the peer that has this presence, and starts to follow it if it is new.
func (g *gathering) meet(ctx context.Context, said presence) *peer {
	old := g.peers[said.Hub]
	if old != nil && old.presence == said && old.ctx.Err() == nil {
		old.silent = 0
		return old
	}
	p, self := &peer{presence: said, left: make(chan struct{})}, g.self
	p.ctx, p.end = context.WithCancelCause(ctx)
	g.peers[said.Hub] = p
	g.workers.Go(func() {
		defer close(p.left)
		if old != nil {
			old.end(errRestarted)
			<-old.left
		}
		g.keepFollowing(p, self)
	})
	return p
}

func (g *gathering) keepFollowing(p *peer, self presence) {
	log := g.config.Log.With("hub", p.Hub)
	for p.ctx.Err() == nil {
		if conn, err := g.dial(p.ctx, p.Hub, self); err == nil {
			log.Info("linked to another hub")
			err = g.follow(p.ctx, p.Hub, conn)
			conn.Close()
			log.Info("the link to another hub has ended", "cause", cmp.Or(context.Cause(conn.ctx), err))
		}
		select {
		case <-time.After(redialPause):
		case <-p.ctx.Done():
		}
	}
}

func (g *gathering) answer(p *peer, said call, message *nats.Msg) {
	if conn, err := g.accept(p.ctx, said, message); err == nil {
		defer conn.Close()
		_ = g.serve(p.ctx, p.Hub, conn) // The hub that opened it logs its end.
	}
}
