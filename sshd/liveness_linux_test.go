package sshd

import (
	"net"
	"strings"
	"testing"
	"time"

	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"
)

func TestAClientThatVanishesIsDropped(t *testing.T) {
	d := openDoor(t, func(s *Server) { s.limits.heartbeat, s.limits.silence = time.Millisecond, 100*time.Millisecond })
	socket := d.socket()
	conn, channels, requests, err := gossh.NewClientConn(socket, d.addr, d.clientConfig("root", d.owner))
	check(t, err)
	session := must(gossh.NewClient(conn, channels, requests).NewSession())(t)
	check(t, session.Start("while echo; do sleep 0.01; done"))

	// The client's kernel drops every packet, as if its cable had been pulled.
	dropAll := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET}}
	controlTCP(socket.(*net.TCPConn), func(fd int) {
		check(t, unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &dropAll))
	})
	eventually(t, "it is dropped", func() bool { return strings.Contains(d.read("log"), errSilent.Error()) })
}
