package keys

import (
	"net/netip"
	"sync"
	"time"
)

const (
	maxFailures   = 10 // from one address in one window
	failureWindow = time.Minute
	maxAddresses  = 10_000 // counted in one window; any more are throttled from their first failure
	ipv6SiteBits  = 64     // one machine has a whole /64 to choose from
)

// throttle counts failed logins by address.
type throttle struct {
	mu     sync.Mutex
	since  time.Time
	counts map[netip.Addr]int
}

// Failed counts a failed login, and reports whether its address has had too many of late.
func (s *Store) Failed(from netip.Addr) (throttled bool) {
	if from = from.Unmap(); from.Is6() {
		from = netip.PrefixFrom(from, ipv6SiteBits).Masked().Addr()
	}
	t := &s.failures
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.since) >= failureWindow {
		t.since, t.counts = time.Now(), map[netip.Addr]int{}
	}
	if t.counts[from] == 0 && len(t.counts) >= maxAddresses {
		return true
	}
	t.counts[from]++
	return t.counts[from] > maxFailures
}
