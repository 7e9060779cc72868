package keys

import (
	"fmt"
	"net/netip"
	"sync"
	"time"
)

const (
	ticketLife = 30 * time.Second
	// maxTickets counts the unused tickets of one credential, so that nobody can use up another's.
	maxTickets = 1000
)

type tickets struct {
	mu     sync.Mutex
	unused map[digest]ticket
}

type ticket struct {
	who     Identity
	expires time.Time
}

// NewTicket returns a secret that logs in as who, once and within life. It carries
// who's rights and no more, and dies with who's credential.
func (s *Store) NewTicket(who Identity) (secret string, life time.Duration, err error) {
	g, err := s.grantOf(who)
	if err != nil {
		return "", 0, err
	}
	if g.any() {
		return "", 0, denied("this key has restrictions")
	}
	if _, lent := who.login.credential.(*vouched); lent { // It would outlast the hub's word.
		return "", 0, denied("tickets come from the hub")
	}
	if secret, shared := s.newSharedTicket(who); shared {
		return secret, ticketLife, nil
	}
	t := &s.tickets
	t.mu.Lock()
	defer t.mu.Unlock()
	held := 0
	for d, other := range t.unused {
		if expired(other.expires) {
			delete(t.unused, d)
		} else if other.who.login.credential == who.login.credential {
			held++
		}
	}
	if held >= maxTickets {
		return "", 0, denied(fmt.Sprintf("%d tickets are still unused", maxTickets))
	}
	if t.unused == nil {
		t.unused = map[digest]ticket{}
	}
	secret = newToken()
	t.unused[digestOf(secret)] = ticket{who, time.Now().Add(ticketLife)}
	return secret, ticketLife, nil
}

// LoginTicket uses up a ticket from [Store.NewTicket].
func (s *Store) LoginTicket(secret string, from netip.Addr) (Identity, error) {
	d := digestOf(secret)
	s.tickets.mu.Lock()
	t, ok := s.tickets.unused[d]
	delete(s.tickets.unused, d)
	s.tickets.mu.Unlock()
	if !ok {
		t, ok = s.takeSharedTicket(secret)
	}
	if !ok || expired(t.expires) {
		return Identity{}, s.failedLogin(from)
	}
	if _, err := s.grantOf(t.who); err != nil {
		return Identity{}, s.failedLogin(from)
	}
	return t.who, nil
}
