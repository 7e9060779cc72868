// Package admission keeps strangers from using up what others need in order to log in.
package admission

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
)

// NetworkOf returns the addresses that one party is taken to hold: an IPv4 address, or an IPv6 /64.
func NetworkOf(addr netip.Addr) netip.Prefix {
	addr = addr.Unmap()
	return netip.PrefixFrom(addr, min(addr.BitLen(), 64)).Masked()
}

// ParseNetwork reads a network, or one address.
func ParseNetwork(text string) (netip.Prefix, error) {
	text = strings.TrimSpace(text)
	if addr, err := netip.ParseAddr(text); err == nil {
		return addr.Prefix(addr.BitLen())
	}
	network, err := netip.ParsePrefix(text)
	if err != nil {
		return network, fmt.Errorf("%q is not an address or a network, such as 10.0.0.0/8", text)
	}
	return network, nil
}

// A Lobby holds the connections that have not logged in. The zero Lobby is empty.
type Lobby[Conn comparable] struct {
	mu      sync.Mutex
	waiting []waiter[Conn] // oldest first
}

type waiter[Conn any] struct {
	conn    Conn
	network netip.Prefix
}

// Enter adds a connection. None is turned away, or a stranger could lock everyone out by idling here.
func (l *Lobby[Conn]) Enter(conn Conn, from netip.Addr) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, waiter[Conn]{conn, NetworkOf(from)})
}

// Evict removes, if there are more than capacity, the oldest connection of the network that has most.
// The caller closes it.
func (l *Lobby[Conn]) Evict(capacity int) (conn Conn, evicted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) <= capacity {
		return conn, false
	}
	crowd, largest := map[netip.Prefix]int{}, 0
	for _, w := range l.waiting {
		crowd[w.network]++
		largest = max(largest, crowd[w.network])
	}
	i := slices.IndexFunc(l.waiting, func(w waiter[Conn]) bool { return crowd[w.network] == largest })
	conn = l.waiting[i].conn
	l.waiting = slices.Delete(l.waiting, i, i+1)
	return conn, true
}

// Leave removes a connection, if it is here.
func (l *Lobby[Conn]) Leave(conn Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = slices.DeleteFunc(l.waiting, func(w waiter[Conn]) bool { return w.conn == conn })
}

// Len counts the connections.
func (l *Lobby[Conn]) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.waiting)
}
