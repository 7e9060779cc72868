//go:build slow

package integration

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/ledger/natstest"
	"github.com/panemux/panemux/internal/sys/porttest"
)

// A part is one process of a site, with every line to or from it.
type part struct {
	name        string
	kill, start func()
	signal      func(syscall.Signal)
	lines       []*harness.Line
	hub         *harness.Server // if it is one
}

// A harm lasts until what it returns is called.
type harm struct {
	name string
	do   func(*part) (heal func())
}

var harms = []harm{
	{"killed", func(p *part) func() {
		p.kill()
		return p.start
	}},
	{"frozen", func(p *part) func() {
		p.signal(syscall.SIGSTOP)
		return func() { p.signal(syscall.SIGCONT) }
	}},
	{"partitioned", func(p *part) func() {
		for _, line := range p.lines {
			line.Block(harness.Up | harness.Down)
		}
		return func() {
			for _, line := range p.lines {
				line.Restore()
			}
		}
	}},
}

// A site is three nats-servers, three hubs, a haproxy and three hosts. All that the first seven say to each other goes by lines.
type site struct {
	t         *testing.T
	parts     []*part
	hubs      []*harness.Server
	witnesses []*harness.Witness
	revoked   []string
}

func (s *site) add(name string) *part {
	s.parts = append(s.parts, &part{name: name})
	return s.parts[len(s.parts)-1]
}

func (s *site) line(target string, ends ...*part) (address string) {
	listener := listenOnLoopback(s.t)
	line := harness.NewLine(s.t, listener, target)
	for _, end := range ends {
		end.lines = append(end.lines, line)
	}
	return listener.Addr().String()
}

func (s *site) startNATS() (servers []*natstest.Server) {
	var routed []string
	for i := range 3 {
		routed = append(routed, fmt.Sprintf("127.0.0.%d:%d", 20+i, porttest.Port(s.t)))
		s.add(fmt.Sprint("nats", i))
	}
	nowhere := harness.NewLine(s.t, listenOnLoopback(s.t), "")
	for i, p := range s.parts {
		var routes []string
		for j, other := range s.parts {
			if i != j {
				routes = append(routes, fmt.Sprintf("%q", "nats://"+s.line(routed[j], p, other)))
			}
		}
		// It tells neither clients nor servers where it really is, or they would go round the lines.
		server := natstest.Start(s.t, "server_name: "+p.name, fmt.Sprintf("cluster { name: site, listen: %q, advertise: %q, no_advertise: true, routes: [%s] }",
			routed[i], strings.TrimPrefix(nowhere.URL, "http://"), strings.Join(routes, ",")))
		p.kill, p.start, p.signal, servers = server.Kill, server.StartAgain, server.Signal, append(servers, server)
	}
	return servers
}

func startSite(t *testing.T) *site {
	s, hubs := &site{t: t}, harness.NewHubs(t)
	servers := s.startNATS()
	balancer := s.add("haproxy")
	var backends []harness.Backend
	for i := range 3 {
		p := s.add(fmt.Sprint("hub", i))
		var urls []string
		for j, server := range servers {
			urls = append(urls, "nats://"+s.line(server.Address, p, s.parts[j]))
		}
		hub := hubs.Start(p.name, strings.Join(urls, ","))
		p.hub, p.kill, p.start = hub, func() { hub.Signal(syscall.SIGKILL) }, hub.StartAgain
		p.signal = func(signal syscall.Signal) { harness.Check(t, syscall.Kill(hub.PID(), signal)) }
		own := hub.Backend()
		s.hubs, backends = append(s.hubs, hub), append(backends, harness.Backend{HTTP: s.line(own.HTTP, p, balancer), SSH: s.line(own.SSH, p, balancer)})
	}
	haproxy := harness.NewBalancer(t, s.hubs[0], backends...)
	balancer.kill, balancer.start, balancer.signal = haproxy.Kill, haproxy.StartAgain, haproxy.Signal
	s.awaitReady()
	for front, i := haproxy.Front, 0; i < 3; i++ {
		name, host := fmt.Sprint("host", i), harness.Prepare(t)
		host.Env = append(host.Env, "PANEMUX_JOIN_TOKEN="+s.hubs[i].HostToken(name))
		host.Start("--join", front.URL, "--ssh=off", "--http=off")
		attach := func() *exec.Cmd { return front.Command("--url", front.URL, "attach", name+"/work") }
		if i == 0 {
			attach = func() *exec.Cmd { return front.SSH("-t", "-o", "ServerAliveInterval=3", "attach", name+"/work") }
		}
		s.witnesses = append(s.witnesses, harness.NewWitness(t, host, "work", attach))
	}
	s.catchUp()
	return s
}

func (s *site) awaitReady() {
	for _, hub := range s.hubs {
		awaitStatus(s.t, newHTTPClient(s.t, hub.URL), "readyz", http.StatusOK)
	}
}

func (s *site) catchUp() {
	for _, witness := range s.witnesses {
		witness.CatchUp()
	}
}

// change tries again while NATS is choosing a leader. A try that has timed out may have had its effect.
func (s *site) change(hub *harness.Server, done string, args ...string) (printed string) {
	harness.Eventually(s.t, func() error {
		result := hub.Try(args...)
		if printed = result.Stdout; result.Status != 0 && !strings.Contains(result.Stderr, done) {
			return fmt.Errorf("%q gives %+v", args, result)
		}
		return nil
	})
	return printed
}

// strike revokes a token while a part is harmed. Unless that is the balancer, the witnesses must be served before it is healed.
func (s *site) strike(p *part, h harm) {
	name := fmt.Sprint("token", len(s.revoked))
	healthy := s.hubs[len(s.revoked)%3]
	if healthy == p.hub {
		healthy = s.hubs[(len(s.revoked)+1)%3]
	}
	token := printedField(s.t, s.change(healthy, "\x00", "token", "add", name, "--json"), "token")
	for _, hub := range s.hubs {
		awaitStatus(s.t, tokenHTTPClient(s.t, hub, token), "login", http.StatusNoContent)
	}

	began, heal := time.Now(), sync.OnceFunc(h.do(p))
	defer heal()
	if p.name == "haproxy" {
		time.Sleep(3 * time.Second)
		heal()
	}
	s.catchUp()
	served := time.Since(began)
	s.change(healthy, "no token is named", "token", "remove", name)
	s.t.Logf("%s is %s: all are served after %.1f s, and a token is revoked after %.1f s", p.name, h.name, served.Seconds(), time.Since(began).Seconds())
	s.catchUp()
	heal()

	s.awaitReady()
	for _, hub := range s.hubs {
		harness.Eventually(s.t, func() error {
			if status := tokenHTTPClient(s.t, hub, token).get("login").Status; status != http.StatusUnauthorized && status != http.StatusTooManyRequests {
				return fmt.Errorf("a revoked token gets %d", status)
			}
			return nil
		})
		for _, old := range s.revoked {
			if tokenHTTPClient(s.t, hub, old).get("login").Status == http.StatusNoContent {
				s.t.Fatal("a revoked token has come back")
			}
		}
	}
	s.revoked = append(s.revoked, token)
	s.catchUp()
}

func TestEachProcessOfAClusterIsKilledFrozenAndPartitioned(t *testing.T) {
	t.Parallel()
	for _, h := range harms {
		t.Run(h.name, func(t *testing.T) {
			t.Parallel()
			s := startSite(t)
			for _, p := range s.parts {
				s.strike(p, h)
			}
			for _, witness := range s.witnesses {
				witness.Finish()
			}
		})
	}
}
