// Package porttest gives tests ports that stay free while a server is down, or has yet to start.
package porttest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"testing"
)

// These are above the ports that browsers refuse, and below those that the kernel gives to a socket that asks for any.
const first, count = 12_000, 20_000

var (
	start = rand.Int64N(count) //nolint:gosec // It only keeps test processes apart.
	given atomic.Int64
)

// Port returns one that is free on loopback, and that this process has not been given lately.
func Port(t testing.TB) int {
	t.Helper()
	var err error
	for range 100 {
		port := int(first + (start+given.Add(1))%count)
		var listener net.Listener
		if listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			listener.Close()
			return port
		}
	}
	t.Fatalf("no free port: %v", err)
	return 0
}

// Address is Port as an address on loopback.
func Address(t testing.TB) string {
	t.Helper()
	return fmt.Sprint("127.0.0.1:", Port(t))
}
