package sshd

import (
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// shout answers each connection, once it has read all of it, with the same in capitals.
func shout(t *testing.T, listener net.Listener) string {
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			text, _ := io.ReadAll(conn)
			_, _ = io.WriteString(conn, strings.ToUpper(string(text)))
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func expectShout(t *testing.T, conn net.Conn) {
	t.Helper()
	defer conn.Close()
	must(io.WriteString(conn, "hello"))(t)
	check(t, conn.(interface{ CloseWrite() error }).CloseWrite())
	expect(t, "the answer", string(must(io.ReadAll(conn))(t)), "HELLO")
}

func TestPermitOpen(t *testing.T) {
	d := openDoor(t)
	permitted := shout(t, must(net.Listen("tcp", "127.0.0.1:0"))(t))
	client := d.login(d.authorize(`permitopen="` + permitted + `"`))
	expectShout(t, must(client.Dial("tcp", permitted))(t))
	for network, address := range map[string]string{"tcp": d.addr, "unix": shout(t, must(net.Listen("unix", d.home+"/s"))(t))} {
		_, err := client.Dial(network, address)
		expectIn(t, err, "administratively prohibited")
	}
	expectIn(t, d.read("audit"), `"detail":"to `+permitted)
}

func TestFailedConnectionSaysWhy(t *testing.T) {
	d := openDoor(t)
	check(t, os.WriteFile(d.home+"/plain", nil, 0o600))
	client := d.login(d.owner)
	for _, path := range []string{"plain", "missing"} {
		_, err := client.Dial("unix", path)
		expectIn(t, err, "connect failed")
	}
}

func TestOwnSocketsCannotBeForwarded(t *testing.T) {
	d := openDoor(t)
	socket := shout(t, must(net.Listen("unix", d.state+"/control"))(t))
	check(t, os.Symlink(socket, d.home+"/link"))
	client := d.login(d.authorize(`command="true"`))
	for _, path := range []string{socket, "link", "../state/control"} {
		_, err := client.Dial("unix", path)
		expectIn(t, err, "own sockets")
	}
	_, err := client.ListenUnix(d.state + "/new")
	expectIn(t, err, "denied")
}

func TestRemoteForwardBindsLoopbackUnlessAllowed(t *testing.T) {
	for gateway, want := range map[bool]string{false: "127.0.0.1", true: "127.0.0.2"} {
		c := &conn{ctx: t.Context(), server: &Server{config: Config{GatewayPorts: gateway}}}
		listeners := must(c.bind(portRequest{Host: "127.0.0.2"}))(t)
		expect(t, "the address", addrPort(listeners[0].Addr()).Addr().String(), want)
		for _, listener := range listeners {
			listener.Close()
		}
	}
}

func TestOnlyItsConnectionCancelsAForward(t *testing.T) {
	d := openDoor(t)
	listener := must(d.login(d.owner).Listen("tcp", "127.0.0.1:0"))(t)
	address := shout(t, listener)
	request := portRequest{"127.0.0.1", uint32(addrPort(listener.Addr()).Port())}
	ok, _, err := d.login(d.owner).SendRequest("cancel-tcpip-forward", true, gossh.Marshal(request))
	check(t, err)
	expect(t, "another connection's success", ok, false)
	expectShout(t, dialSocket(t, "tcp", address))
	check(t, listener.Close())
}

func TestRemoteSocketsArePrivateLimitedAndRemoved(t *testing.T) {
	d := openDoor(t, func(s *Server) { s.limits.listeners = 1 })
	client := d.login(d.owner)
	first, second := d.home+"/first", d.home+"/second"
	listener := must(client.ListenUnix(first))(t)
	expect(t, "the mode", must(os.Stat(first))(t).Mode().Perm(), 0o600)
	_, err := client.ListenUnix(second)
	expectIn(t, err, "denied")

	check(t, listener.Close())
	expect(t, "being gone once cancelled", isGone(first), true)
	must(client.ListenUnix(second))(t)
	client.Close()
	eventually(t, "the socket is gone with its connection", func() bool { return isGone(second) })
}

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func TestAgentSocketIsPrivateAndEndsWithItsConnection(t *testing.T) {
	d := openDoor(t)
	client := d.login(d.owner)
	check(t, agent.ForwardToAgent(client, agent.NewKeyring()))
	session := must(client.NewSession())(t)
	check(t, agent.RequestAgentForwarding(session))
	path, _ := finish(t, session, `printf %s "$SSH_AUTH_SOCK"`)

	expect(t, "the directory's mode", must(os.Stat(filepath.Dir(path)))(t).Mode().Perm(), 0o700)
	must(agent.NewClient(dialSocket(t, "unix", path)).List())(t)
	client.Close()
	eventually(t, "the directory is gone", func() bool { return isGone(filepath.Dir(path)) })
}
