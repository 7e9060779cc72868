package keeper

import (
	"errors"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/launch"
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
	Log     *slog.Logger
}

// A Client is the server's link to the keeper. If the keeper dies, the client starts
// another and hands it the programs.
type Client struct {
	config  Config
	closing chan struct{}
	done    chan struct{}

	// sendMu is taken before mu. It is held while a program's files are in flight, and
	// while they are closed.
	sendMu sync.Mutex

	mu       sync.Mutex
	conn     *net.UnixConn
	pid      int // the keeper's
	programs map[string]*Program
	orphans  []*Program // those that the keeper on conn has yet to be given
}

// Connect finds or starts the keeper, and returns the programs that it held.
// From here until Close, the caller must read their output.
func Connect(config Config) (*Client, []*Program, error) {
	g, err := findOrStart(config)
	if err != nil {
		return nil, nil, err
	}
	config.Log.Info("keeper connected", "pid", g.pid, "sessions", len(g.held))
	c := &Client{
		config: config, conn: g.conn, pid: g.pid, programs: map[string]*Program{},
		closing: make(chan struct{}), done: make(chan struct{}),
	}
	programs := make([]*Program, len(g.held))
	for i, m := range g.held {
		p := newProgram(m.ID, m.files[0], m.files[1])
		p.PID = m.PID
		if m.Status != nil {
			p.exit(*m.Status, m.ExitedAt)
		}
		programs[i], c.programs[p.ID] = p, p
	}
	go c.listen(g.conn)
	return c, programs, nil
}

// Start has the keeper run command on the terminal slave. The client takes over master
// and journal, even if it fails.
func (c *Client) Start(id string, command launch.Command, master, slave, journal *os.File) (*Program, error) {
	p := newProgram(id, master, journal)
	err := c.requestStart(p, command, slave)
	if err == nil {
		select {
		case answer := <-p.started:
			if answer.Error == "" {
				return p, nil
			}
			err = errors.New(answer.Error)
		case <-time.After(answerTimeout):
			err = errors.New("the keeper does not answer")
		case <-c.closing:
			err = net.ErrClosed
		}
	}
	c.Forget(id)
	return nil, err
}

func (c *Client) requestStart(p *Program, command launch.Command, slave *os.File) error {
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	c.mu.Lock()
	c.programs[p.ID] = p
	conn := c.conn
	c.mu.Unlock()
	return send(conn, message{Kind: kindStart, ID: p.ID, Command: newCommand(command), files: []*os.File{p.Master, p.Journal, slave}})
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
	close(c.closing)
	c.conn.Close()
	c.mu.Unlock()
	<-c.done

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
	var handovers sync.WaitGroup
	defer handovers.Wait()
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
		handovers.Go(c.handOver)
	}
}

func (c *Client) handle(m message) {
	closeAll(m.files)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch p := c.programs[m.ID]; {
	case p == nil:
	case m.Kind == kindStarted && p.PID == 0:
		p.PID = m.PID
		p.answer(m)
	case m.Kind == kindExited:
		p.exit(*m.Status, m.ExitedAt)
	}
}

// replaceKeeper returns nil once the client is closing.
func (c *Client) replaceKeeper(cause error) *net.UnixConn {
	for pause := time.Duration(0); !c.isClosing(); pause = retryInterval {
		time.Sleep(pause)
		c.config.Log.Warn("no keeper; starting one", "cause", cause)
		g, err := findOrStart(c.config)
		if err != nil {
			cause = err
			continue
		}
		g.closeFiles()
		if c.switchTo(g) {
			c.config.Log.Info("keeper connected", "pid", g.pid)
			return g.conn
		}
	}
	return nil
}

func (c *Client) switchTo(g greeting) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isClosing() {
		g.conn.Close()
		return false
	}
	c.conn, c.pid, c.orphans = g.conn, g.pid, nil
	for _, p := range c.programs {
		if p.PID == 0 {
			p.answer(message{Error: "the keeper died"})
		} else {
			c.orphans = append(c.orphans, p)
		}
	}
	return true
}

// handOver gives the new keeper the programs of the dead one.
func (c *Client) handOver() {
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	c.mu.Lock()
	conn := c.conn
	orphans := slices.DeleteFunc(c.orphans, func(p *Program) bool { return c.programs[p.ID] == nil })
	c.orphans = nil
	c.mu.Unlock()

	for _, p := range orphans {
		m := message{Kind: kindAdopt, ID: p.ID, PID: p.PID, files: []*os.File{p.Master, p.Journal}}
		if status, exited := p.Status(); exited {
			m.Status, m.ExitedAt = &status, p.ExitTime()
		}
		if send(conn, m) != nil {
			return // listen sees the same failure, and tries again.
		}
	}
	c.config.Log.Info("keeper took over", "sessions", len(orphans))
}

func (c *Client) isClosing() bool {
	select {
	case <-c.closing:
		return true
	default:
		return false
	}
}
