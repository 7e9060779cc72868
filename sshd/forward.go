package sshd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/keys"
)

// portChannel is the payload of both the direct-tcpip and the forwarded-tcpip channel.
type portChannel struct {
	Host       string
	Port       uint32
	OriginHost string
	OriginPort uint32
}

// forwardToPort serves ssh -L, -D, -W and -J.
func (c *conn) forwardToPort(offer gossh.NewChannel) error {
	var args portChannel
	if err := gossh.Unmarshal(offer.ExtraData(), &args); err != nil {
		return err
	}
	address, err := hostPort(args.Host, args.Port)
	if err != nil {
		return err
	}
	if host := strings.ToLower(args.Host); args.Port == sshPort && c.service.HasHost(c.caller, host) {
		return c.jumpTo(offer, host, address)
	}
	if err := c.service.Authorize(c.caller, keys.Forward, address); err != nil {
		return err
	}
	return c.connect(offer, "tcp", address)
}

// sshPort stands for a host's SSH door, wherever that listens and even if it does not.
const sshPort = 22

func (c *conn) jumpTo(offer gossh.NewChannel, host, address string) error {
	if err := c.service.AuthorizeForHosts(c.caller, keys.Forward, address); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.ctx, dialTimeout)
	defer cancel()
	socket, err := c.service.Tunnel(ctx, c.caller, host, service.Tunnel{Door: service.DoorSSH, Key: c.key.Marshal()}) // No guest may forward.
	if err != nil {
		return err
	}
	return c.accept(offer, socket, "host "+host)
}

// forwardToSocket serves ssh -L with a path as its target.
func (c *conn) forwardToSocket(offer gossh.NewChannel) error {
	var args struct {
		Path     string
		Reserved []byte `ssh:"rest"`
	}
	if err := gossh.Unmarshal(offer.ExtraData(), &args); err != nil {
		return err
	}
	path, err := c.socketPath(keys.Forward, args.Path)
	if err != nil {
		return err
	}
	return c.connect(offer, "unix", path)
}

func hostPort(host string, port uint32) (string, error) {
	const longestHostName = 255
	if port > math.MaxUint16 || len(host) > longestHostName {
		return "", errors.New("not a host and port")
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port))), nil
}

// socketPath authorizes a forward to or from a Unix socket, and returns the socket's real path.
// Sockets are files, so a forward reaches only those that SFTP could see.
func (c *conn) socketPath(action keys.Action, name string) (string, error) {
	files := c.service.Launcher.Files()
	name = files.Abs(name)
	if err := c.service.Authorize(c.caller, action, name); err != nil {
		return "", err
	}
	existing, base := name, ""
	if action == keys.Listen {
		existing, base = filepath.Split(name)
	}
	resolved, err := files.RealPath(existing)
	if err != nil {
		return "", err
	}
	path := filepath.Join(resolved, base)
	if c.server.inStateDir(path) {
		err := fmt.Errorf("%w: the server's own sockets cannot be forwarded", keys.ErrDenied)
		c.service.Record(c.caller, "refused", "", err.Error())
		return "", err
	}
	return path, nil
}

// inStateDir reports whether path, which holds no symbolic link, lies in the state directory.
func (s *Server) inStateDir(path string) bool {
	state, err := os.Stat(s.config.StateDir)
	if err != nil {
		return false
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, state) {
			return true
		}
	}
	return false
}

func (c *conn) connect(offer gossh.NewChannel, network, address string) error {
	dialer := net.Dialer{Timeout: dialTimeout}
	socket, err := dialer.DialContext(c.ctx, network, address)
	if err != nil {
		return err
	}
	return c.accept(offer, socket, address)
}

// accept joins the channel to a socket, which it closes.
func (c *conn) accept(offer gossh.NewChannel, socket net.Conn, address string) error {
	defer socket.Close()
	channel, requests, err := offer.Accept()
	if err != nil {
		return err
	}
	c.service.Record(c.caller, "forward", "", "to "+address)
	c.relay(channel, requests, socket)
	return nil
}

// relay copies both ways until both have ended. The end of one direction is passed
// on as a half close, since the peer may only answer once it has read everything.
func (c *conn) relay(channel gossh.Channel, requests <-chan *gossh.Request, socket net.Conn) {
	defer context.AfterFunc(c.ctx, func() {
		socket.Close()
		channel.Close()
	})()
	closed := c.tasks.start(func() {
		gossh.DiscardRequests(requests)
		// The client takes nothing more, but what it sent is still to be delivered.
		_ = socket.SetReadDeadline(time.Now())
	})
	delivered := c.tasks.start(func() {
		_, _ = io.Copy(socket, channel)
		_ = socket.(interface{ CloseWrite() error }).CloseWrite()
	})
	if _, err := io.Copy(channel, socket); err == nil {
		_ = channel.CloseWrite()
	} else {
		channel.Close()
	}
	<-delivered
	channel.Close()
	<-closed
}
