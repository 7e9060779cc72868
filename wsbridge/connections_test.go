package wsbridge

import (
	"net"
	"testing"
)

type fakeConn struct {
	net.Conn
	from   string
	closed bool
}

func (c *fakeConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(c.from)} }

func (c *fakeConn) Close() error {
	c.closed = true
	return nil
}

func TestAFloodOfConnectionsPushesOutOnlyItself(t *testing.T) {
	var cs connections
	visitor, member := &fakeConn{from: "192.0.2.1"}, &fakeConn{from: "192.0.2.66"}
	cs.add(visitor)
	c, _ := cs.add(member)
	cs.admit(c, true)

	flood := make([]*fakeConn, 2*maxWaiting)
	for i := range flood {
		flood[i] = &fakeConn{from: member.from}
		cs.add(flood[i])
	}
	if visitor.closed || member.closed {
		t.Errorf("closed: the other address %v, the logged-in connection %v", visitor.closed, member.closed)
	}
	for i, conn := range flood {
		if want := i <= maxWaiting; conn.closed != want {
			t.Fatalf("connection %d of the flood: closed = %v", i, conn.closed)
		}
	}
	if waiting, admitted := cs.counts(); waiting != maxWaiting || admitted != 1 {
		t.Errorf("%d waiting, %d admitted", waiting, admitted)
	}
}

func TestGuestsLeaveRoomForOwners(t *testing.T) {
	var cs connections
	fill := func(owner bool) (n int) {
		for {
			if c, _ := cs.add(&fakeConn{from: "192.0.2.1"}); !cs.admit(c, owner) {
				return n
			}
			n++
		}
	}
	if guests, owners := fill(false), fill(true); guests != maxAdmitted/2 || owners != maxAdmitted/2 {
		t.Errorf("admitted %d guests and then %d owners", guests, owners)
	}
}
