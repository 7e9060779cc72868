package keys

import (
	"net/netip"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/admission"
)

const (
	maxFailures   = 10 // from one address in one window
	failureWindow = time.Minute
	maxAddresses  = 10_000 // counted in one window; any more are throttled from their first failure
)

// throttle counts failed logins by address.
type throttle struct {
	mu     sync.Mutex
	since  time.Time
	counts map[netip.Prefix]int
}

// Failed counts a failed login, and reports whether its address has had too many of late.
func (s *Store) Failed(from netip.Addr) (throttled bool) {
	network := admission.NetworkOf(from)
	t := &s.failures
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.since) >= failureWindow {
		t.since, t.counts = time.Now(), map[netip.Prefix]int{}
	}
	if t.counts[network] == 0 && len(t.counts) >= maxAddresses {
		return true
	}
	t.counts[network]++
	return t.counts[network] > maxFailures
}
