package sshd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gliderlabs/ssh"
	gossh "golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sshd/internal/handshake"
)

// softwareVersion reads as a version of OpenSSH, since clients go by it. Otherwise OpenSSH's would not say that its
// output has closed, and "ssh host yes | head" never end; libssh would make links backwards; node's would forward no socket.
const softwareVersion = "OpenSSH_9.9_compat_panemux"

// keepaliveRequest asks for nothing but a reply. Clients answer it, with a failure, and say nothing.
const keepaliveRequest = "keepalive@openssh.com"

// Why a connection ends, besides shutdown and revocation.
var (
	errDisconnected = errors.New("the client disconnected")
	errSilent       = errors.New("the client stopped answering")
	errLoginTime    = errors.New("the client took too long to log in")
	errLobbyFull    = errors.New("too many connections are waiting to log in")
	errChannelFlood = errors.New("the client asks for channels faster than it takes refusals")
	errInternal     = errors.New("internal error")
)

// A conn is one client's connection.
type conn struct {
	server    *Server
	service   *service.Service
	transport *transport
	from, to  netip.AddrPort
	vouched   *link.Vouched // nil unless it has come through this server's hub
	tasks     tasks
	surplus   quota // channels that wait to be refused

	// ctx ends, with the reason, when the connection has to.
	ctx context.Context
	end context.CancelCauseFunc

	// These are written during login and fixed from then on. loggedIn is closed at that point.
	caller   service.Caller
	channels quota
	library  ssh.Context
	key      gossh.PublicKey // that it logged in with; nil for a guest
	refusal  string          // why the last attempt to log in failed
	loggedIn chan struct{}

	// forwards holds the function that stops each remote forward. Only the
	// goroutine that handles global requests uses it.
	forwards map[string]func()

	// agentSocket opens the socket for the client's agent on first use.
	agentSocket func() (path string, err error)
}

func newConn(ctx context.Context, server *Server, socket net.Conn) *conn {
	c := &conn{
		server:    server,
		service:   server.config.Service.Service,
		transport: newTransport(socket),
		from:      addrPort(socket.RemoteAddr()),
		to:        addrPort(socket.LocalAddr()),
		surplus:   make(quota, server.limits.surplusChannels),
		loggedIn:  make(chan struct{}),
		forwards:  map[string]func(){},
	}
	c.ctx, c.end = context.WithCancelCause(ctx)
	c.caller = service.Caller{Door: service.DoorSSH, Remote: c.from.String()}
	if c.vouched, _ = socket.(*link.Vouched); c.vouched != nil {
		c.caller = c.vouched.Caller
		c.caller.Identity = keys.Identity{} // until it has logged in
		c.from, _ = netip.ParseAddrPort(c.caller.Remote)
	}
	c.tasks.panicked = c.panicked
	c.agentSocket = sync.OnceValues(c.listenForAgent)
	return c
}

// addrPort returns the zero value for an address that is not TCP's.
func addrPort(addr net.Addr) netip.AddrPort {
	tcp, _ := addr.(*net.TCPAddr)
	return netip.AddrPortFrom(tcp.AddrPort().Addr().Unmap(), tcp.AddrPort().Port())
}

func (c *conn) serve() {
	c.server.lobby.Enter(c, c.from.Addr())
	if evicted, ok := c.server.lobby.Evict(c.server.limits.pending); ok {
		evicted.end(errLobbyFull)
	}
	handled := make(chan struct{})
	c.tasks.run(func() {
		c.tasks.start(func() { c.supervise(handled) })
		c.converse()
	})
	c.end(errDisconnected)
	close(handled)
	c.server.lobby.Leave(c)
	c.tasks.wait()
}

// converse speaks SSH until the connection ends.
func (c *conn) converse() {
	socket, abilities := handshake.Greet(c.transport, "SSH-2.0-"+softwareVersion+"\r\n")
	hostKeys, err := handshake.HostKeys(c.service.Keys.HostKey(), abilities)
	if err != nil {
		c.service.Log.Error("cannot offer a host key", "remote", c.caller.Remote, "error", err)
		return
	}
	protocol := c.protocol(abilities)
	for _, key := range hostKeys {
		protocol.AddHostKey(key)
	}
	protocol.HandleConn(socket)
}

// protocol returns a gliderlabs server for this one connection. Every handler is our own:
// the stock ones alter output, block on resizes, trust their input and lack half close.
func (c *conn) protocol(abilities handshake.Abilities) *ssh.Server {
	return &ssh.Server{
		Version:                  softwareVersion,
		ServerConfigCallback:     func(library ssh.Context) *gossh.ServerConfig { return c.loginConfig(library, abilities) },
		PublicKeyHandler:         c.offerKey,
		ConnectionFailedCallback: c.loginFailed,
		ChannelHandlers: map[string]ssh.ChannelHandler{
			"session":                        c.channelHandler(c.serveSession),
			"direct-tcpip":                   c.channelHandler(c.forwardToPort),
			"direct-streamlocal@openssh.com": c.channelHandler(c.forwardToSocket),
		},
		RequestHandlers: map[string]ssh.RequestHandler{
			"tcpip-forward":                          c.requestHandler(c.listenOnPort),
			"cancel-tcpip-forward":                   c.requestHandler(c.cancelPort),
			"streamlocal-forward@openssh.com":        c.requestHandler(c.listenOnSocket),
			"cancel-streamlocal-forward@openssh.com": c.requestHandler(c.cancelSocket),
		},
	}
}

// channelHandler counts the channel while serve runs, and refuses it if serve returns an error.
func (c *conn) channelHandler(serve func(gossh.NewChannel) error) ssh.ChannelHandler {
	return func(_ *ssh.Server, _ *gossh.ServerConn, offer gossh.NewChannel, _ ssh.Context) {
		c.tasks.run(func() {
			if !c.channels.take() {
				c.refuseSurplus(offer)
				return
			}
			defer c.channels.release()
			if err := serve(offer); err != nil {
				_ = offer.Reject(rejectionReason(err), err.Error())
			}
		})
	}
}

// refuseSurplus refuses a channel past the limit. gliderlabs has started a goroutine for it,
// and these would pile up behind a client that keeps asking and reads no answer.
func (c *conn) refuseSurplus(offer gossh.NewChannel) {
	if !c.surplus.take() {
		c.end(errChannelFlood)
		c.transport.Close()
		return
	}
	defer c.surplus.release()
	_ = offer.Reject(gossh.ResourceShortage, fmt.Sprintf("a connection may have %d channels", cap(c.channels)))
}

func rejectionReason(err error) gossh.RejectionReason {
	if errors.Is(err, keys.ErrDenied) || errors.Is(err, keys.ErrRevoked) {
		return gossh.Prohibited
	}
	return gossh.ConnectionFailed
}

// requestHandler logs why a global request failed, since the reply has no room for a reason.
func (c *conn) requestHandler(serve func(payload []byte) (reply []byte, err error)) ssh.RequestHandler {
	return func(_ ssh.Context, _ *ssh.Server, request *gossh.Request) (ok bool, reply []byte) {
		c.tasks.run(func() {
			var err error
			if reply, err = serve(request.Payload); err != nil {
				c.service.Log.Info("SSH request refused", "type", request.Type, "remote", c.caller.Remote, "error", err)
			}
			ok = err == nil
		})
		return ok, reply
	}
}

// supervise closes the transport when the connection has to end, which unblocks every other task.
func (c *conn) supervise(handled <-chan struct{}) {
	defer c.transport.Close()
	select {
	case <-c.loggedIn:
	case <-time.After(c.server.limits.loginTime):
		c.end(errLoginTime)
		return
	case <-c.ctx.Done():
		return
	}
	c.tasks.start(c.sendHeartbeats)
	c.end(c.watch())
	c.service.Log.Debug("SSH connection ended", "remote", c.caller.Remote, "reason", context.Cause(c.ctx))
	if len(c.channels) > 0 {
		select {
		case <-handled:
		case <-time.After(goodbyeTime):
		}
	}
}

// watch waits until the connection has to end, and returns the reason. Only TCP says whether the
// client is still there: many libraries read nothing, and so answer no heartbeat, until they are next used.
func (c *conn) watch() error {
	ctx, stop := c.service.Keys.Watch(c.ctx, c.caller.Identity)
	defer stop()
	c.transport.probeWhenIdle(c.server.limits.silence)
	for {
		patience := c.server.limits.silence - unacknowledgedFor(c.transport.Conn)
		if patience <= 0 {
			return errSilent
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(patience):
		}
	}
}

// sendHeartbeats keeps proxies from closing an idle connection.
func (c *conn) sendHeartbeats() {
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-time.After(c.server.limits.heartbeat):
		}
		if client := c.client(); client != nil {
			_, _, _ = client.SendRequest(keepaliveRequest, true, nil) // it waits for the reply, so none pile up
		}
	}
}

// client is nil until the login's last packet has been sent.
func (c *conn) client() *gossh.ServerConn {
	client, _ := c.library.Value(ssh.ContextKeyConn).(*gossh.ServerConn)
	return client
}

func (c *conn) panicked(value any) {
	c.service.Log.Error("panic in an SSH connection", "remote", c.from.String(), "panic", value, "stack", string(debug.Stack()))
	c.end(errInternal)
}
