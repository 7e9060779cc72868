package admission

import (
	"net/netip"
	"testing"
)

func TestLobbyDropsFromTheLargestCrowd(t *testing.T) {
	var l Lobby[string]
	for _, addr := range []string{"192.0.2.1", "2001:db8::1", "2001:db8::2", "192.0.2.2"} {
		l.Enter(addr, netip.MustParseAddr(addr))
	}
	if dropped, _ := l.Evict(3); dropped != "2001:db8::1" {
		t.Errorf("the connection dropped is %q", dropped)
	}
	if dropped, evicted := l.Evict(3); evicted {
		t.Errorf("%q was dropped from a lobby that had room", dropped)
	}
}
