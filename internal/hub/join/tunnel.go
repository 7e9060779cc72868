package join

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/internal/wire"
)

// Listener returns the one whose connections, each a *link.Vouched, are the hub's tunnels to a door. It is for before Run.
func (h *Host) Listener(door string) net.Listener {
	h.doors[door] = &listener{conns: make(chan net.Conn), closed: make(chan struct{})}
	return h.doors[door]
}

// tunnel returns when the door has finished with the connection.
func (v *visit) tunnel(ctx context.Context, stream wire.Stream, caller service.Caller, to service.Tunnel) error {
	door := v.doors[to.Door]
	if door == nil {
		return fmt.Errorf("this host has no door %.20q for its hub", to.Door)
	}
	if err := wire.NewWriter(stream).WriteJSON(wire.Exit, verbs.Exit{}); err != nil {
		return err
	}
	conn := &tunnelConn{Conn: link.Conn{Stream: stream.Stream}, closed: make(chan struct{})}
	defer conn.Close()
	caller.Door = to.Door
	select {
	case door.conns <- &link.Vouched{Conn: conn, Caller: caller, Tunnel: to}:
	case <-door.closed:
		return nil
	case <-ctx.Done():
		return nil
	}
	select {
	case <-conn.closed:
	case <-ctx.Done():
	}
	return nil
}

type tunnelConn struct {
	link.Conn
	once   sync.Once
	closed chan struct{}
}

func (c *tunnelConn) Close() error {
	defer c.once.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

type listener struct {
	conns  chan net.Conn
	once   sync.Once
	closed chan struct{}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

// Addr is on loopback, since no network reaches the listener.
func (*listener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv6loopback} }
