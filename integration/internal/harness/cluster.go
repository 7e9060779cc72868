package harness

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// Hubs are several that share an SSH host key, and an owner's key.
type Hubs struct {
	HostKey, Key string
	t            testing.TB
}

// NewHubs has none yet.
func NewHubs(t testing.TB) *Hubs {
	dir := TempDir(t)
	hubs := &Hubs{t: t, HostKey: filepath.Join(dir, "host_key"), Key: filepath.Join(dir, "key")}
	NewKey(t, hubs.HostKey)
	NewKey(t, hubs.Key)
	return hubs
}

// Flags make a server one of them.
func (h *Hubs) Flags(name, nats string, more ...string) []string {
	return append([]string{"--hub-name", name, "--nats", nats, "--ssh-host-key", h.HostKey, "--authorized-keys", h.Key + ".pub"}, more...)
}

// Start runs one until the test ends.
func (h *Hubs) Start(name, nats string, flags ...string) *Server {
	h.t.Helper()
	hub := Prepare(h.t)
	hub.Key = h.Key
	hub.Start(h.Flags(name, nats, flags...)...)
	return hub
}

// A Backend is where a balancer reaches one hub's doors.
type Backend struct{ HTTP, SSH string }

// Backend has the addresses of the server's own doors.
func (s *Server) Backend() Backend {
	address, err := url.Parse(s.URL)
	Check(s.t, err)
	return Backend{HTTP: address.Host, SSH: fmt.Sprint("127.0.0.1:", s.SSHPort)}
}

// A Balancer is a real haproxy that takes hubs in turn, for TCP on both doors.
type Balancer struct {
	// Front is for making clients of the balancer. It is no server.
	Front *Server

	t       testing.TB
	config  string
	sockets []*os.File
	process *exec.Cmd
}

// NewBalancer runs one until the test ends. Its clients have the key and the environment of like.
func NewBalancer(t testing.TB, like *Server, backends ...Backend) *Balancer {
	b := &Balancer{t: t, Front: like.For(t), config: filepath.Join(TempDir(t), "haproxy.cfg")}
	var ports []int
	for range 2 {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		Check(t, err)
		socket, err := listener.File()
		Check(t, err)
		t.Cleanup(func() { socket.Close() })
		b.sockets, ports = append(b.sockets, socket), append(ports, listener.Addr().(*net.TCPAddr).Port)
		listener.Close()
	}
	b.Front.URL, b.Front.SSHPort = fmt.Sprintf("http://127.0.0.1:%d/", ports[0]), ports[1]

	web, ssh := []string{"listen web", "bind fd@3", "option httpchk GET /healthz"}, []string{"listen ssh", "bind fd@4"}
	for i, backend := range backends {
		web = append(web, fmt.Sprintf("server hub%d %s check inter 1s fall 2 rise 1 on-marked-down shutdown-sessions", i, backend.HTTP))
		ssh = append(ssh, fmt.Sprintf("server hub%d %s track web/hub%[1]d on-marked-down shutdown-sessions", i, backend.SSH))
	}
	defaults := []string{
		"global", "maxconn 400", "nbthread 1", "defaults", "mode tcp", "balance roundrobin", "retries 3", "option redispatch 1",
		"timeout connect 2s", "timeout check 3s", "timeout client 1h", "timeout server 1h",
	}
	Check(t, os.WriteFile(b.config, []byte(strings.Join(slices.Concat(defaults, web, ssh), "\n")+"\n"), 0o600))
	t.Cleanup(b.Kill)
	b.StartAgain()
	return b
}

// StartAgain is for after Kill.
func (b *Balancer) StartAgain() {
	process := exec.Command(Need(b.t, "haproxy"), "-db", "-f", b.config)
	process.ExtraFiles = b.sockets
	Check(b.t, process.Start())
	b.process = process
}

// Signal sends one that does not end the balancer.
func (b *Balancer) Signal(signal syscall.Signal) { Check(b.t, b.process.Process.Signal(signal)) }

// Kill ends the balancer at once.
func (b *Balancer) Kill() {
	if b.process != nil {
		_ = b.process.Process.Kill()
		_ = b.process.Wait()
		b.process = nil
	}
}
