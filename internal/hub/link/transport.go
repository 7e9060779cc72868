package link

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/wire"
)

const (
	// A side that has sent nothing for a beat sends a ping. A link is dropped after silentBeats with nothing read, or with one write stuck.
	// Any byte is a sign of life, since on a slow link a ping's answer can be far behind a transfer.
	beat        = 2500 * time.Millisecond
	silentBeats = 4

	// window lets one stream carry 40 MB/s over a round trip of 50 ms.
	window = 2 << 20

	// patience is how long a peer that is alive has to take a stream, answer a ping, or close a stream that we have closed.
	patience = time.Minute
)

// ErrSilent is why a link is dropped when its peer is gone without a word.
var ErrSilent = errors.New("nothing has come or gone for too long")

func config() *yamux.Config {
	c := wire.Config()
	c.EnableKeepAlive, c.MaxStreamWindowSize = false, window
	c.ConnectionWriteTimeout, c.StreamOpenTimeout, c.StreamCloseTimeout = patience, patience, patience
	return c
}

// Open returns the hub's end of conn, and takes over closing it.
func Open(conn io.ReadWriteCloser) (*yamux.Session, error) {
	watched := &pulse{ReadWriteCloser: conn}
	session, err := wire.Client(wire.WholeFrames(watched, window), config())
	if err == nil {
		watched.Watch(session)
	}
	return session, err
}

// A Handler does what a stream is for. Its error is told to the hub that opened it.
type Handler func(context.Context, wire.Stream, Greeting) error

// Serve is the host's end of conn. It hands each stream to handle, with its greeting, until the link fails or ctx ends.
func Serve(ctx context.Context, conn io.ReadWriteCloser, handle Handler) error {
	return serve(ctx, conn, MaxStreams, handle)
}

// ServeHub is Serve for a hub's end of a link that another hub has opened.
func ServeHub(ctx context.Context, conn io.ReadWriteCloser, handle Handler) error {
	return serve(ctx, conn, MaxHubStreams, handle)
}

func serve(ctx context.Context, conn io.ReadWriteCloser, most int, handle Handler) error {
	return wire.Serve(ctx, &pulse{ReadWriteCloser: conn}, config(), most, func(ctx context.Context, stream wire.Stream) {
		var greeting Greeting
		frame, err := stream.Opening()
		if err == nil {
			err = frame.Decode("the greeting", &greeting)
		}
		if err == nil {
			err = handle(ctx, stream, greeting)
		}
		if err != nil {
			stream.Refuse(err)
		}
	})
}

// A pulse is a connection that closes itself when its peer has gone. It counts beats and not time, so that a pause of this process is no silence.
type pulse struct {
	io.ReadWriteCloser
	read, written, writing, silent atomic.Bool

	mu          sync.Mutex
	timer       *time.Timer
	deaf, stuck int // beats
	closed      bool
}

func (p *pulse) Read(b []byte) (int, error) {
	n, err := p.ReadWriteCloser.Read(b)
	if p.read.Store(true); err != nil && p.silent.Load() {
		err = ErrSilent
	}
	return n, err
}

func (p *pulse) Write(b []byte) (int, error) {
	p.writing.Store(true)
	defer p.writing.Store(false)
	defer p.written.Store(true)
	return p.ReadWriteCloser.Write(b)
}

// Watch implements wire.Watcher.
func (p *pulse) Watch(session *yamux.Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(beat, func() {
		idle, dead := p.tick()
		if idle && !dead {
			_, err := session.Ping()
			dead = errors.Is(err, yamux.ErrTimeout)
		}
		if dead {
			p.silent.Store(true)
			p.Close()
		}
	})
}

func (p *pulse) tick() (idle, dead bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return false, false
	}
	p.timer.Reset(beat)
	if p.deaf++; p.read.Swap(false) {
		p.deaf = 0
	}
	idle = !p.written.Swap(false)
	if p.stuck++; !idle || !p.writing.Load() {
		p.stuck = 0
	}
	return idle, max(p.deaf, p.stuck) >= silentBeats
}

func (p *pulse) Close() error {
	p.mu.Lock()
	if p.closed = true; p.timer != nil {
		p.timer.Stop()
	}
	p.mu.Unlock()
	return p.ReadWriteCloser.Close()
}

// CloseWith implements wire.Farewell.
func (p *pulse) CloseWith(code int, reason string, reading <-chan struct{}) {
	if socket, ok := p.ReadWriteCloser.(wire.Farewell); ok {
		socket.CloseWith(code, reason, reading)
	}
}

// A Conn is a stream that carries a door's own bytes.
type Conn struct {
	*yamux.Stream
	// Closed, unless it is nil, is called by Close.
	Closed func() bool
}

// CloseWrite is yamux's Close, after which the stream can still be read.
func (c Conn) CloseWrite() error { return c.Stream.Close() }

// Close also ends any Read or Write.
func (c Conn) Close() error {
	if c.Closed != nil {
		c.Closed()
	}
	return errors.Join(c.SetDeadline(time.Unix(1, 0)), c.Stream.Close())
}

// A Vouched connection has come to a host's door down its link, from a caller whom the hub has admitted.
type Vouched struct {
	net.Conn
	Caller service.Caller
	service.Tunnel
}
