package cluster

import (
	"context"
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/panemux/panemux/internal/sys/wake"
)

const (
	// maxPiece is small, since a keystroke may be behind it.
	maxPiece = 64 << 10

	// window bounds what has been sent and not read, far below the 64 MiB at which NATS drops a slow reader.
	// A message counts for messageCost more than its size, which also bounds their number.
	window      = 2 << 20
	messageCost = 128
)

// The kinds of message. Each is sealed, with its number as the nonce, so that none can be read, forged, repeated or left out.
const (
	kindData    byte = iota
	kindReceipt      // with the cost of all that has been read
	kindEnd
)

// ErrHole is why a stream ends when a message has been lost or changed on the way.
var ErrHole = errors.New("NATS has lost or changed a message")

// A pipe is a stream of bytes over a pair of subjects. One goroutine may read while another writes. Receipts
// come among the data, so a writer goes on only while there is a reader.
type pipe struct {
	cluster *Cluster
	ctx     context.Context
	end     context.CancelCauseFunc
	close   func()

	// For the reader alone.
	inbox            *nats.Subscription
	opener           counted
	unread           []byte
	taken, receipted uint64

	room chan struct{}

	mu          sync.Mutex
	subject     string
	sealer      counted
	buffer      []byte
	sent, heard uint64 // the cost of what has been sent, and of what the other side has read
}

// counted is a cipher for one direction.
type counted struct {
	cipher.AEAD
	count uint64
	nonce [12]byte
}

func (c *counted) nextNonce() []byte {
	c.count++
	binary.BigEndian.PutUint64(c.nonce[:], c.count)
	return c.nonce[:]
}

func (c *Cluster) newPipe(ctx context.Context, inbox *nats.Subscription, subject, salt string) *pipe {
	p := &pipe{cluster: c, inbox: inbox, subject: subject, room: make(chan struct{}, 1)}
	p.opener.AEAD, p.sealer.AEAD = c.config.Key.Stream(inbox.Subject+salt), c.config.Key.Stream(subject+salt)
	p.ctx, p.end = context.WithCancelCause(ctx)
	p.close = sync.OnceFunc(func() {
		p.end(net.ErrClosed)
		_ = p.send(kindEnd, nil) // The other side finds out by silence, if not so.
		_ = inbox.Unsubscribe()
	})
	return p
}

func (p *pipe) Read(b []byte) (int, error) {
	for len(p.unread) == 0 {
		if err := p.receive(); err != nil {
			p.end(err)
			return 0, context.Cause(p.ctx)
		}
	}
	n := copy(b, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func (p *pipe) receive() error {
	if err := p.ctx.Err(); err != nil {
		return err
	}
	message, err := p.inbox.NextMsgWithContext(p.ctx)
	if err != nil {
		return err
	}
	plain, err := p.opener.Open(message.Data[:0], p.opener.nextNonce(), message.Data, nil)
	if err != nil {
		p.cluster.broken.Add(1)
		return ErrHole
	}
	switch kind, body := plain[0], plain[1:]; kind {
	case kindData:
		p.unread, p.taken = body, p.taken+uint64(len(body)+messageCost)
		if p.taken-p.receipted >= window/4 {
			p.receipted = p.taken
			return p.send(kindReceipt, binary.BigEndian.AppendUint64(nil, p.taken))
		}
	case kindReceipt:
		p.mu.Lock()
		p.heard = binary.BigEndian.Uint64(body)
		p.mu.Unlock()
		wake.Up(p.room)
	case kindEnd:
		return io.EOF
	}
	return nil
}

func (p *pipe) Write(b []byte) (written int, err error) {
	for piece := range slices.Chunk(b, maxPiece) {
		if err = p.awaitRoom(len(piece) + messageCost); err == nil {
			err = p.send(kindData, piece)
		}
		if err != nil {
			p.end(err)
			return written, context.Cause(p.ctx)
		}
		written += len(piece)
	}
	return written, nil
}

func (p *pipe) awaitRoom(cost int) error {
	for p.ctx.Err() == nil {
		p.mu.Lock()
		fits := p.sent-p.heard < window
		if fits {
			p.sent += uint64(cost)
		}
		p.mu.Unlock()
		if fits {
			return nil
		}
		select {
		case <-p.room:
		case <-p.ctx.Done():
		}
	}
	return p.ctx.Err()
}

// send publishes under the lock, so that messages leave in the order of their numbers. The connection bounds that wait.
func (p *pipe) send(kind byte, body []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buffer = append(append(p.buffer[:0], kind), body...)
	p.buffer = p.sealer.Seal(p.buffer[:0], p.sealer.nextNonce(), p.buffer, nil)
	return p.cluster.Conn.Publish(p.subject, p.buffer)
}

// Close ends any Read or Write.
func (p *pipe) Close() error {
	p.close()
	return nil
}
