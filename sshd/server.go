// Package sshd is the SSH door. It logs clients in and turns their channels into
// verbs, and for everything else it stands in for OpenSSH: plain commands, SFTP,
// and the forwarding of ports, sockets and agents.
package sshd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/admission"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/sessions"
	"github.com/panemux/panemux/sshd/internal/handshake"
)

// Config describes a Server.
type Config struct {
	Service *verbs.Service
	// Runner takes the calls of verbs. It defaults to Service.
	Runner verbs.Runner
	// StateDir is closed to socket forwards, since whoever reaches the sockets in it is an owner.
	StateDir string
	// Ciphers are the only ones offered. By default a client is offered AES-GCM, and
	// the others only if it lacks that, since they cost three to five times the CPU.
	Ciphers []string
	// AllowSHA1 admits a client that has nothing better for its signature, key exchange or MAC.
	AllowSHA1 bool
	// GatewayPorts lets a remote forward listen on the address it asks for, not only on loopback.
	GatewayPorts bool
}

// Server serves SSH connections.
type Server struct {
	config Config
	policy handshake.Policy
	limits limits
	lobby  admission.Lobby[*conn]
	logins loginCounts
}

// New checks config and returns a Server for it.
func New(config Config) (*Server, error) {
	policy, err := handshake.NewPolicy(config.Ciphers, config.AllowSHA1)
	if err != nil {
		return nil, err
	}
	config.Runner = cmp.Or[verbs.Runner](config.Runner, config.Service)
	return &Server{config: config, policy: policy, limits: defaultLimits}, nil
}

// Serve serves the connections of listener until ctx ends or the listener is closed. It
// then tells every client why, and returns within a second, having closed them all.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { listener.Close() })()

	var conns sync.WaitGroup
	defer conns.Wait()
	serving, shutDown := context.WithCancelCause(context.WithoutCancel(ctx))
	defer shutDown(sessions.ErrShutdown)

	for {
		socket, err := s.accept(listener)
		if err != nil {
			if ctx.Err() != nil {
				return nil
			}
			return fmt.Errorf("accept SSH connections: %w", err)
		}
		conns.Go(newConn(serving, s, socket).serve)
	}
}

// accept fails only once listener is closed. Other failures, such as a
// shortage of descriptors, pass, and must not shut the door for good.
func (s *Server) accept(listener net.Listener) (net.Conn, error) {
	const longestPause = 400 * time.Millisecond
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		socket, err := listener.Accept()
		if err == nil || errors.Is(err, net.ErrClosed) {
			return socket, err
		}
		s.config.Service.Log.Warn("cannot accept a connection", "address", listener.Addr().String(), "error", err)
		time.Sleep(pause)
	}
}
