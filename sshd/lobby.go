package sshd

import (
	"net/netip"
	"slices"
	"sync"
)

// The lobby holds the connections that have not logged in yet. When it is full
// it does not turn newcomers away, which would let a stranger lock everyone out
// by idling in it: it drops the oldest connection of the network that has most.
type lobby struct {
	mu      sync.Mutex
	waiting []*conn // oldest first
}

// enter admits c, and returns the connection that has to make room for it, if any.
func (l *lobby) enter(c *conn, capacity int) (evicted *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, c)
	if len(l.waiting) <= capacity {
		return nil
	}
	crowd, largest := map[netip.Prefix]int{}, 0
	for _, waiter := range l.waiting {
		network := networkOf(waiter.from.Addr())
		crowd[network]++
		largest = max(largest, crowd[network])
	}
	i := slices.IndexFunc(l.waiting, func(waiter *conn) bool { return crowd[networkOf(waiter.from.Addr())] == largest })
	evicted = l.waiting[i]
	l.waiting = slices.Delete(l.waiting, i, i+1)
	return evicted
}

func (l *lobby) leave(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = slices.DeleteFunc(l.waiting, func(waiter *conn) bool { return waiter == c })
}

// networkOf returns the addresses that one party is taken to hold: an IPv4 address, or an IPv6 /64.
func networkOf(addr netip.Addr) netip.Prefix {
	return netip.PrefixFrom(addr, min(addr.BitLen(), 64)).Masked()
}
