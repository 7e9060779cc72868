package sshd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	gossh "golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/keys"
)

type portRequest struct {
	Host string
	Port uint32
}

type socketRequest struct{ Path string }

// The names by which a connection knows its remote forwards.
func (r portRequest) name() string   { return fmt.Sprintf("tcp %s %d", r.Host, r.Port) }
func (r socketRequest) name() string { return "unix " + r.Path }

// listenOnPort serves ssh -R.
func (c *conn) listenOnPort(payload []byte) (reply []byte, err error) {
	var request portRequest
	if err := gossh.Unmarshal(payload, &request); err != nil {
		return nil, err
	}
	address, err := hostPort(request.Host, request.Port)
	if err != nil {
		return nil, err
	}
	if err := c.service.Authorize(c.caller, keys.Listen, address); err != nil {
		return nil, err
	}
	if err := c.checkForwardLimit(); err != nil {
		return nil, err
	}
	listeners, err := c.bind(request)
	if err != nil {
		return nil, err
	}
	if request.Port == 0 {
		request.Port = uint32(addrPort(listeners[0].Addr()).Port())
		reply = gossh.Marshal(struct{ Port uint32 }{request.Port})
	}
	c.addForward(request.name(), listeners, "forwarded-tcpip", func(peer net.Addr) []byte {
		// The client knows its forward by the host it asked for, not by the one that was bound.
		origin := addrPort(peer)
		return gossh.Marshal(portChannel{request.Host, request.Port, origin.Addr().String(), uint32(origin.Port())})
	})
	return reply, nil
}

// bind listens where the request asks if GatewayPorts allows it, and otherwise on loopback.
func (c *conn) bind(request portRequest) ([]net.Listener, error) {
	listen := func(host string, port int) (net.Listener, error) {
		return new(net.ListenConfig).Listen(c.ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	}
	if host := request.Host; c.server.config.GatewayPorts && host != "localhost" {
		if host == "*" {
			host = ""
		}
		listener, err := listen(host, int(request.Port))
		return []net.Listener{listener}, err
	}
	v4, err := listen("127.0.0.1", int(request.Port))
	if err != nil {
		return nil, err
	}
	// "localhost" may resolve to either address, but not every machine has IPv6.
	if v6, err := listen("::1", int(addrPort(v4.Addr()).Port())); err == nil {
		return []net.Listener{v4, v6}, nil
	}
	return []net.Listener{v4}, nil
}

// listenOnSocket serves ssh -R with a path to listen on.
func (c *conn) listenOnSocket(payload []byte) (reply []byte, err error) {
	var request socketRequest
	if err := gossh.Unmarshal(payload, &request); err != nil {
		return nil, err
	}
	path, err := c.socketPath(keys.Listen, request.Path)
	if err != nil {
		return nil, err
	}
	if err := c.checkForwardLimit(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := c.service.Launcher.Files().Chmod(path, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	c.addForward(request.name(), []net.Listener{listener}, "forwarded-streamlocal@openssh.com", func(net.Addr) []byte {
		return gossh.Marshal(struct{ Path, Reserved string }{Path: request.Path})
	})
	return nil, nil
}

func (c *conn) checkForwardLimit() error {
	if limit := c.server.limits.listeners; len(c.forwards) >= limit {
		return fmt.Errorf("a connection may have %d remote forwards", limit)
	}
	return nil
}

func (c *conn) addForward(name string, listeners []net.Listener, channelType string, describe func(peer net.Addr) []byte) {
	c.service.Record(c.caller, "forward", "", "from "+listeners[0].Addr().String())
	if stop, ok := c.forwards[name]; ok {
		stop() // its socket was deleted, or the new one could not have been bound
	}
	for _, listener := range listeners {
		c.tasks.start(func() { c.relayEach(listener, channelType, describe) })
	}
	c.forwards[name] = func() {
		for _, listener := range listeners {
			listener.Close()
		}
	}
}

func (c *conn) cancelPort(payload []byte) (reply []byte, err error) {
	var request portRequest
	if err := gossh.Unmarshal(payload, &request); err != nil {
		return nil, err
	}
	return nil, c.cancelForward(request.name())
}

func (c *conn) cancelSocket(payload []byte) (reply []byte, err error) {
	var request socketRequest
	if err := gossh.Unmarshal(payload, &request); err != nil {
		return nil, err
	}
	return nil, c.cancelForward(request.name())
}

func (c *conn) cancelForward(name string) error {
	stop, ok := c.forwards[name]
	if !ok {
		return errors.New("this connection has no such forward")
	}
	delete(c.forwards, name)
	stop()
	return nil
}

// listenForAgent opens a socket, in a private directory, that leads to the client's agent.
func (c *conn) listenForAgent() (path string, err error) {
	dir, err := os.MkdirTemp("", "panemux-agent-")
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, "agent")
	listener, err := net.Listen("unix", path)
	if err != nil {
		os.Remove(dir)
		return "", err
	}
	c.service.Record(c.caller, "forward", "", "agent")
	c.tasks.start(func() {
		defer os.RemoveAll(dir)
		c.relayEach(listener, "auth-agent@openssh.com", func(net.Addr) []byte { return nil })
	})
	return path, nil
}

// relayEach opens a channel to the client for each connection to listener,
// until the listener is closed or the client's connection ends.
func (c *conn) relayEach(listener net.Listener, channelType string, describe func(peer net.Addr) []byte) {
	defer listener.Close()
	defer context.AfterFunc(c.ctx, func() { listener.Close() })()
	for {
		socket, err := c.server.accept(listener)
		if err != nil {
			return
		}
		if !c.channels.take() {
			socket.Close()
			continue
		}
		c.tasks.start(func() {
			defer c.channels.release()
			defer socket.Close()
			if channel, requests, err := c.client().OpenChannel(channelType, describe(socket.RemoteAddr())); err == nil {
				c.relay(channel, requests, socket)
			}
		})
	}
}
