//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/ledger/natstest"
)

// acrossHubs is the keeper of a kind whose host has joined one hub, and whose clients come by another.
const acrossHubs = "panemux, two hubs"

// startHubs returns some that share one nats-server, once each has met the others.
func startHubs(t *testing.T, count int) (hubs []*harness.Server) {
	bus, shared := natstest.Start(t), harness.NewHubs(t)
	for i := range count {
		hubs = append(hubs, shared.Start(fmt.Sprint("hub", i), bus.URL()))
	}
	for _, hub := range hubs {
		for i := range count {
			hub.AwaitHost(fmt.Sprint("hub", i), true)
		}
	}
	return hubs
}

// TestFleetOnThreeHubs compares one of three hubs with one that has only its third of the hosts.
func TestFleetOnThreeHubs(t *testing.T) {
	const idleTime = 10 * time.Second
	measures := [][2]string{{"goroutines", ""}, {"descriptors", ""}, {fmt.Sprint("idle CPU in ", idleTime), " ms"}, {"memory", " MB"}, {"`list`", " ms"}}
	figures := map[int][]float64{}
	for _, count := range []int{1, 3} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			hubs := startHubs(t, count)
			startFleet(t, hubs...)
			hub := hubs[count-1]
			server := &stack{roots: []int{hub.PID()}}
			time.Sleep(idleTime)
			before := server.cpu()
			time.Sleep(idleTime)
			cpu, usage := server.cpu()-before, hub.Usage()
			figures[count] = []float64{float64(usage.Goroutines), float64(usage.Descriptors), cpu, server.memory() / 1000, listTime(t, hub)}
		})
	}
	for i := 0; i < len(measures) && !t.Failed(); i++ {
		name, unit, ours, alone := measures[i][0], measures[i][1], figures[3][i], figures[1][i]
		fmt.Printf("| One of three hubs with %d hosts: %s | hub | %s%s | one hub with %d: %s%s | %.2fx | |\n", 3*fleetHosts, name, figure(ours), unit, fleetHosts, figure(alone), unit, ours/alone)
	}
}
