package harness

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/panemux/panemux/internal/roster"
)

// HostToken makes a token with which a machine joins this server as name.
func (s *Server) HostToken(name string, flags ...string) string {
	s.t.Helper()
	var made struct{ Token string }
	Check(s.t, json.Unmarshal([]byte(s.Do(append([]string{"token", "add", name, "--role=host", "--json"}, flags...)...)), &made))
	return made.Token
}

// Join starts another server, with its own doors off, and returns once it is online as this one's host.
func (s *Server) Join(name string, flags ...string) *Server {
	s.t.Helper()
	host := Prepare(s.t)
	host.Env = append(host.Env, "PANEMUX_JOIN_TOKEN="+s.HostToken(name))
	host.Start(append([]string{"--join", s.URL, "--ssh=off", "--http=off"}, flags...)...)
	s.AwaitHost(name, true)
	return host
}

// Hosts returns those of a hub.
func (s *Server) Hosts() (hosts []roster.Host) {
	s.t.Helper()
	Check(s.t, json.Unmarshal([]byte(s.Do("hosts", "--json")), &hosts))
	return hosts
}

// AwaitHost waits until a host is listed as online, or as offline.
func (s *Server) AwaitHost(name string, online bool) {
	s.t.Helper()
	Eventually(s.t, func() error {
		hosts := s.Hosts()
		if !slices.ContainsFunc(hosts, func(host roster.Host) bool { return host.Name == name && host.Online == online }) {
			return fmt.Errorf("the hosts are %+v", hosts)
		}
		return nil
	})
}

// Restart ends the server with sig, and starts it again at the same addresses.
func (s *Server) Restart(sig syscall.Signal) {
	s.t.Helper()
	s.Signal(sig)
	s.StartAgain()
}

// StartAgain is Start at the addresses of the last run.
func (s *Server) StartAgain() {
	s.t.Helper()
	address, err := url.Parse(s.URL)
	Check(s.t, err)
	s.Env = append(s.Env, "PANEMUX_HTTP="+address.Host, "PANEMUX_SSH=127.0.0.1:"+strconv.Itoa(s.SSHPort))
	s.Start()
}

// JumpOptions make ssh, scp or sftp reach a host of this server with key, as -J does, which would pass on none of these options.
func (s *Server) JumpOptions(key string) []string {
	jump := "ProxyCommand=ssh " + strings.Join(s.SSHOptions(key), " ") + " -W %h:%p 127.0.0.1"
	return append([]string{"-o", jump, "-o", "Port=22"}, s.SSHOptions(key)...)
}
