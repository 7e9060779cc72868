//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/integration/internal/mockhost"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/mux"
)

// farName is that of the machine behind the door "hub".
const farName = "far"

// startHost makes the stack's server the host of a new hub.
func (s *stack) startHost() {
	if s.keeper == acrossHubs {
		hubs := startHubs(s.t, 2)
		s.joinHubs(hubs[0], hubs[1])
		return
	}
	hub := harness.Start(s.t)
	s.joinHubs(hub, hub)
}

// joinHubs has the stack's server join one hub, and its clients come in by another, or the same.
func (s *stack) joinHubs(joined, entered *harness.Server) {
	s.Env = append(s.Env, "PANEMUX_JOIN_TOKEN="+joined.HostToken(farName))
	s.Start("--join", joined.URL)
	entered.AwaitHost(farName, true)
	s.Key, s.port, s.admin = entered.Key, entered.SSHPort, s.Dial()
	s.roots = slices.Compact([]int{s.PID(), s.KeeperPID(), joined.PID(), entered.PID()})
}

// jumpingClient is client for farName, by way of port. It spells -J out, which would pass on none of the options.
func (s *stack) jumpingClient(program string, port int, args ...string) *exec.Cmd {
	far := loopback(s.farPort)
	if s.isOurs() {
		far = farName + ":22"
	}
	jump := "ProxyCommand=" + strings.Join(s.client("ssh", port, "-W", far, "127.0.0.1").Args, " ")
	return s.client(program, port, append([]string{"-o", jump}, args...)...)
}

const fleetHosts, fleetSessions = 1000, 10

// startFleet has fleetHosts mock hosts join each of hubs, each with a token of its own, and returns once all are online on all.
func startFleet(t *testing.T, hubs ...*harness.Server) {
	admin, tokens := hubs[0].Dial(), make([]struct{ Token string }, fleetHosts*len(hubs))
	for i := range tokens {
		harness.Check(t, json.Unmarshal([]byte(harness.Verb(t, admin, "token", "add", fmt.Sprint("host", i), "--role=host", "--json")), &tokens[i]))
	}
	for i, made := range tokens {
		(&mockhost.Host{Token: made.Token, Version: "1.0.0", Sessions: mockhost.Sessions(fleetSessions)}).Start(t, hubs[i%len(hubs)].URL)
	}
	for _, hub := range hubs {
		awaitFleet(t, hub.Dial(), len(tokens))
	}
}

func awaitFleet(t *testing.T, hub *mux.Client, count int) {
	harness.Eventually(t, func() error {
		var hosts []roster.Host
		harness.Check(t, json.Unmarshal([]byte(harness.Verb(t, hub, "hosts", "--json")), &hosts))
		if hosts = slices.DeleteFunc(hosts, func(h roster.Host) bool { return !h.Online || h.Sessions != fleetSessions }); len(hosts) < count {
			return fmt.Errorf("%d hosts are online", len(hosts))
		}
		return nil
	})
}

// listTime is the median time of the command line's list, in milliseconds.
func listTime(t *testing.T, hub *harness.Server, flags ...string) float64 {
	times := make([]float64, 9)
	for i := range times {
		start := time.Now()
		list := hub.Do(append([]string{"list"}, flags...)...)
		if times[i] = millisecondsSince(start); strings.Count(list, "job-") < fleetHosts*fleetSessions {
			t.Fatalf("the list has %d sessions", strings.Count(list, "job-"))
		}
	}
	return percentile(times, 50)
}

// peakMemory is the most that a process has had resident, in MB.
func peakMemory(pid int) float64 {
	return float64(numberIn(peakLine, readProc(pid, "status"))) * 1024 / 1e6
}

// TestFleet has no peer, so it takes each figure once.
func TestFleet(t *testing.T) {
	hub := harness.Start(t)
	startFleet(t, hub)
	report := func(measure string, value float64, unit string) {
		fmt.Printf("| %d hosts of %d sessions: %s | hub | %s %s | | | |\n", fleetHosts, fleetSessions, measure, figure(value), unit)
	}
	const idleTime = 10 * time.Second
	usage := &stack{roots: []int{hub.PID()}}
	time.Sleep(3 * settle)
	before := usage.cpu()
	time.Sleep(idleTime)
	report(fmt.Sprint("idle CPU in ", idleTime), usage.cpu()-before, "ms")
	report("`list`", listTime(t, hub), "ms")
	report("`list --json`", listTime(t, hub, "--json"), "ms")
	peak := peakMemory(hub.PID())

	start := time.Now()
	hub.Restart(syscall.SIGKILL)
	awaitFleet(t, hub.Dial(), fleetHosts)
	report("all back after `kill -9`", time.Since(start).Seconds(), "s")
	report("peak memory", max(peak, peakMemory(hub.PID())), "MB")
}
