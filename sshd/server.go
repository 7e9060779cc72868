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
	"slices"
	"strings"
	"sync"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/internal/admission"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/sessions"
)

// Config describes a Server.
type Config struct {
	Service *verbs.Service
	// Runner takes the calls of verbs. It defaults to Service.
	Runner verbs.Runner
	// StateDir is closed to socket forwards, since whoever reaches the sockets in it is an owner.
	StateDir string
	// Ciphers replaces the default list, which is AES-GCM alone: a client takes its
	// own favourite among those offered, and the others cost three to five times the CPU.
	Ciphers []string
	// GatewayPorts lets a remote forward listen on the address it asks for, not only on loopback.
	GatewayPorts bool
}

// Server serves SSH connections.
type Server struct {
	config Config
	limits limits
	lobby  admission.Lobby[*conn]
	logins loginCounts
}

// New checks config and returns a Server for it.
func New(config Config) (*Server, error) {
	if len(config.Ciphers) == 0 {
		config.Ciphers = []string{gossh.CipherAES128GCM, gossh.CipherAES256GCM}
	}
	supported := gossh.SupportedAlgorithms().Ciphers
	for _, name := range config.Ciphers {
		if !slices.Contains(supported, name) {
			return nil, fmt.Errorf("unknown SSH cipher %q: choose among %s", name, strings.Join(supported, ", "))
		}
	}
	config.Runner = cmp.Or[verbs.Runner](config.Runner, config.Service)
	return &Server{config: config, limits: defaultLimits}, nil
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
