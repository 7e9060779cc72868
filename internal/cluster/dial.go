package cluster

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/nats-io/nats.go"
)

const dialTime = time.Second

// A call asks a hub for a stream. Without one, it is only an announcement.
type call struct {
	presence
	Stream string `json:"stream,omitempty"` // random
}

// An acceptance makes the stream's keys new, even if the call was recorded and played again.
type acceptance struct {
	Salt string `json:"salt"`
}

// A stream has a subject for each direction.
const (
	toCaller   = ".back"
	toAcceptor = ".forth"
)

func (c *Cluster) subjectOf(hub string) string { return "panemux.hub." + c.config.Key.Alias(hub) }

func streamSubject(stream, direction string) string { return "panemux.stream." + stream + direction }

// dial opens a stream that ends with ctx.
func (c *Cluster) dial(ctx context.Context, hub string, self presence) (*pipe, error) {
	stream, subject := rand.Text(), c.subjectOf(hub)
	inbox, err := c.Conn.SubscribeSync(streamSubject(stream, toCaller))
	if err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()
	var accepted acceptance
	reply, err := c.Conn.RequestWithContext(waiting, subject, c.seal(subject, call{self, stream}))
	if err == nil {
		err = c.open(stream, reply.Data, &accepted)
	}
	if err != nil {
		_ = inbox.Unsubscribe()
		return nil, err
	}
	return c.newPipe(ctx, inbox, streamSubject(stream, toAcceptor), accepted.Salt), nil
}

func (c *Cluster) accept(ctx context.Context, said call, message *nats.Msg) (*pipe, error) {
	inbox, err := c.Conn.SubscribeSync(streamSubject(said.Stream, toAcceptor))
	if err != nil {
		return nil, err
	}
	accepted := acceptance{Salt: rand.Text()}
	if err := message.Respond(c.seal(said.Stream, accepted)); err != nil {
		_ = inbox.Unsubscribe()
		return nil, err
	}
	return c.newPipe(ctx, inbox, streamSubject(said.Stream, toCaller), accepted.Salt), nil
}
