package keeper

import (
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"time"

	"github.com/panemux/panemux/internal/sys/unixsock"
)

// probeID marks a start without files, which a keeper of any version answers at once with an error.
const probeID = "?"

// confirm waits until a keeper that has been given every program answers.
func (c *Client) confirm() error {
	c.mu.Lock()
	if c.probe == nil {
		c.probeLocked()
	}
	answered := c.probe
	c.mu.Unlock()
	select {
	case <-answered:
		return nil
	case <-time.After(answerTimeout):
		return c.silence()
	}
}

func (c *Client) probeLocked() {
	c.probe = make(chan struct{})
	c.errands.Go(c.catchUp)
}

func (c *Client) silence() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return fmt.Errorf("the keeper (process %d) has not answered for %v; if it is stopped, send it SIGCONT", c.pid, answerTimeout)
}

// replaceKeeper returns nil once the client is closing.
func (c *Client) replaceKeeper(cause error) *net.UnixConn {
	for pause := time.Duration(0); !c.isClosing(); pause = retryInterval {
		time.Sleep(pause)
		c.config.Log.Warn("no keeper; starting one", "cause", cause)
		g, err := reach(c.config)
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
	c.conn, c.pid, c.version, c.orphans = g.conn, g.pid, g.version, nil
	for _, p := range c.programs {
		if !p.answered {
			c.inquireLocked(p)
		}
		if p.PID != 0 {
			c.orphans = append(c.orphans, p)
		}
	}
	return true
}

// catchUp sends what the keeper is owed: the programs of a dead one, and after them any probe.
// If this keeper has died too, listen sees that and calls it again.
func (c *Client) catchUp() {
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	c.mu.Lock()
	conn, probing := c.conn, c.probe != nil
	if c.strandedLocked() {
		ids := slices.Collect(maps.Keys(c.programs))
		c.mu.Unlock()
		dismiss(conn, ids)
		return
	}
	orphans := slices.DeleteFunc(c.orphans, func(p *Program) bool { return c.programs[p.ID] == nil })
	c.orphans = nil
	c.mu.Unlock()

	for _, p := range orphans {
		m := message{Kind: kindAdopt, ID: p.ID, PID: p.PID, files: []*os.File{p.Master, p.Journal}}
		if status, exited := p.Status(); exited {
			m.Status, m.ExitedAt = &status, p.ExitTime()
		}
		if send(conn, m) != nil {
			return
		}
	}
	if len(orphans) > 0 {
		c.config.Log.Info("keeper took over", "sessions", len(orphans))
	}
	if probing {
		_ = send(conn, message{Kind: kindStart, ID: probeID, Command: new(command)})
	}
}

// Mend replaces a keeper whose socket has been deleted, if it is too old to make that again.
func (c *Client) Mend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.strandedLocked() && c.probe == nil {
		c.probeLocked()
	}
}

func (c *Client) strandedLocked() bool {
	return c.version < mendingVersion && unixsock.Missing(c.config.socket())
}

// dismiss makes the keeper on conn leave, as it does with nothing to keep. To listen, it has died.
func dismiss(conn *net.UnixConn, ids []string) {
	for _, id := range ids {
		_ = send(conn, message{Kind: kindForget, ID: id})
	}
	_ = conn.CloseWrite()
}
