package keeper

import (
	"log/slog"
	"net"
	"path/filepath"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/sessions/internal/procs"
)

const (
	answerTimeout = 10 * time.Second
	retryInterval = 500 * time.Millisecond
)

// Config says where a keeper lives and how to start one.
type Config struct {
	Dir     string   // the state directory, whose lock the caller holds
	Command []string // a command line that calls Run
	Archive archive.Limits
	Log     *slog.Logger
}

func (c Config) socket() string { return filepath.Join(c.Dir, "keeper.sock") }

// A Client is the server's link to the keeper. If the keeper dies, the client starts
// another and hands it the programs.
type Client struct {
	// LastArchive is what the server before this one archived within. It is zero if the keeper does not know.
	LastArchive archive.Limits

	config  Config
	closing chan struct{}
	done    chan struct{}
	errands sync.WaitGroup // sends that nobody waits for

	// sendMu is taken before mu. It is held while a program's files are in flight, and
	// while they are closed.
	sendMu sync.Mutex

	mu       sync.Mutex
	conn     *net.UnixConn
	pid      int           // the keeper's
	version  int           // of its protocol
	probe    chan struct{} // closed when the keeper answers; nil if it has not been asked
	programs map[string]*Program
	orphans  []*Program // those that the keeper on conn has yet to be given
}

// Connect finds or starts the keeper, and returns the programs that it held.
// From here until Close, the caller must read their output.
func Connect(config Config) (*Client, []*Program, error) {
	g, err := reach(config)
	if err != nil {
		return nil, nil, err
	}
	config.Log.Info("keeper connected", "pid", g.pid, "sessions", len(g.held))
	c := &Client{
		config: config, conn: g.conn, pid: g.pid, version: g.version, programs: map[string]*Program{},
		closing: make(chan struct{}), done: make(chan struct{}), LastArchive: g.archive,
	}
	programs := make([]*Program, len(g.held))
	for i, m := range g.held {
		p := newProgram(m.ID, m.files[0], m.files[1])
		p.PID, p.answered = m.PID, true
		if m.Status != nil {
			p.exit(*m.Status, m.ExitedAt)
		}
		programs[i], c.programs[p.ID] = p, p
	}
	go c.listen(g.conn)
	return c, programs, nil
}

// Forget closes a program's files here and in the keeper, which hangs up its terminal.
func (c *Client) Forget(id string) {
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	c.mu.Lock()
	conn, p := c.conn, c.programs[id]
	delete(c.programs, id)
	c.mu.Unlock()
	if p != nil {
		_ = send(conn, message{Kind: kindForget, ID: id}) // A dead keeper has forgotten already.
		p.close()
	}
}

// Close leaves the programs to the keeper. The caller must have stopped reading them.
func (c *Client) Close() {
	c.mu.Lock()
	keeping := len(c.programs) > 0
	c.mu.Unlock()
	if keeping { // If the keeper has just died, this process has the only hold on them.
		if err := c.confirm(); err != nil {
			c.config.Log.Error("cannot confirm that the sessions are kept", "cause", err)
		}
	}
	c.mu.Lock()
	close(c.closing)
	c.conn.Close()
	c.mu.Unlock()
	<-c.done
	c.errands.Wait()

	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	for _, p := range c.programs {
		p.close()
	}
	if len(c.programs) == 0 {
		procs.AwaitExit(c.pid) // It has nothing to keep, and nothing of ours should linger.
	}
}

func (c *Client) listen(conn *net.UnixConn) {
	defer close(c.done)
	for {
		m, err := receive(conn)
		if err == nil {
			c.handle(m)
			continue
		}
		conn.Close()
		if conn = c.replaceKeeper(err); conn == nil {
			return
		}
		// Apart from this loop, since the keeper reports exits while it is still being told.
		c.errands.Go(c.catchUp)
	}
}

func (c *Client) handle(m message) {
	closeAll(m.files)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch p := c.programs[m.ID]; {
	case m.ID == probeID && c.probe != nil:
		close(c.probe)
		c.probe = nil
	case p == nil:
	case m.Kind == kindStarted && !p.answered:
		c.startedLocked(p, m.PID, startError(m.Error))
	case m.Kind == kindExited:
		p.exit(*m.Status, m.ExitedAt)
	}
}

func (c *Client) isClosing() bool {
	select {
	case <-c.closing:
		return true
	default:
		return false
	}
}
