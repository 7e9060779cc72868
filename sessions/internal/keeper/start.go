package keeper

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/sys/pty"
	"github.com/panemux/panemux/sessions/internal/procs"
)

var errKeeperDied = errors.New("the keeper died while it was starting it; try again")

// Start has the keeper run command on the terminal slave. The client takes over master and journal,
// even if it fails. After a failure the program is not running, or is ended as soon as it is.
func (c *Client) Start(id string, command launch.Command, master, slave, journal *os.File) (*Program, error) {
	p := newProgram(id, master, journal)
	// A keeper that is stopped must not find the request when it goes on.
	if err := c.confirm(); err != nil {
		p.close()
		return nil, err
	}
	err := c.requestStart(p, command, slave)
	if err == nil {
		select {
		case err = <-p.started:
		case <-time.After(answerTimeout):
			if c.disown(p) {
				return nil, c.silence()
			}
			err = <-p.started
		}
	}
	if err != nil {
		c.Forget(id)
		return nil, err
	}
	return p, nil
}

func (c *Client) requestStart(p *Program, command launch.Command, slave *os.File) error {
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	c.mu.Lock()
	c.programs[p.ID] = p
	conn := c.conn
	c.mu.Unlock()
	files := []*os.File{p.Master, p.Journal, slave}
	if command.Stdin != nil {
		files = append(files, command.Stdin)
	}
	err := send(conn, message{Kind: kindStart, ID: p.ID, Command: newCommand(command), files: files})
	if isGone(err) {
		return errKeeperDied
	}
	return err
}

// disown gives up on a start, unless it has just been answered. The keeper is not told to forget
// the program, which may ignore the hang-up: if this server dies first, the next one lists it.
func (c *Client) disown(p *Program) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	p.disowned = !p.answered
	return p.disowned
}

// startedLocked takes the outcome of a start.
func (c *Client) startedLocked(p *Program, pid int, err error) {
	p.answered, p.PID = true, pid
	if !p.disowned {
		p.started <- err
		return
	}
	c.errands.Go(func() {
		for pid != 0 && procs.End(pid) != nil {
			if time.Sleep(retryInterval); c.isClosing() {
				return
			}
		}
		c.Forget(p.ID)
	})
}

// inquireLocked learns from p's terminal whether a keeper started it before dying. It cannot
// start later: until it has the terminal, a child holds its parent's connection open.
func (c *Client) inquireLocked(p *Program) {
	if group, _ := pty.Foreground(p.Master); group > 0 {
		if leader, err := unix.Getsid(group); err == nil {
			c.startedLocked(p, leader, nil)
			return
		}
	}
	c.startedLocked(p, 0, errKeeperDied)
}

// startError explains the Error of a "started" message.
func startError(text string) error {
	switch text {
	case "":
		return nil
	case syscall.EAGAIN.Error():
		return fmt.Errorf("%s: the limit on processes (ulimit -u) is reached", text)
	default:
		return errors.New(text)
	}
}
