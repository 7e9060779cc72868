package keys

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"golang.org/x/crypto/ssh"
)

// The errors of the Login methods wrap one of these. Any text beyond
// theirs is for the log: it may name files and principals.
var (
	ErrUnknown         = errors.New("unknown or expired credential")
	ErrTooManyFailures = errors.New("too many failed logins from this address; try again in a minute")
)

const ownerName = "owner"

// LoginKey returns the identity of whoever holds key, which may be a certificate. It has no
// side effects, so it may be asked about a key before the client has proved to hold it.
//
// The SSH user name matters only if it is the id of a share bound to key, and then picks that share.
func (s *Store) LoginKey(key ssh.PublicKey, user string, from netip.Addr) (Identity, error) {
	return s.lookUpAfresh(func() (Identity, error) { return s.loginKey(key, user, from) })
}

func (s *Store) loginKey(key ssh.PublicKey, user string, from netip.Addr) (Identity, error) {
	cert, _ := key.(*ssh.Certificate)
	if cert != nil {
		key = cert.Key
	}
	shares := s.sharesFor(key)
	if i := slices.IndexFunc(shares, func(r shareRecord) bool { return r.ID == user }); i >= 0 {
		return shares[i].identity(), nil
	}
	who, err := s.loginListedKey(key, cert, from)
	if err != nil && len(shares) > 0 {
		return shares[len(shares)-1].identity(), nil
	}
	return who, err
}

func (s *Store) loginListedKey(key ssh.PublicKey, cert *ssh.Certificate, from netip.Addr) (Identity, error) {
	if cert != nil {
		key = cert.SignatureKey
	}
	c := listedKey{id: keyID(key), cert: cert, from: from.Unmap().WithZone("")}
	s.files.current(0) // a login sees every edit that came before it
	g, err := c.lookUp(s)
	if err != nil {
		return Identity{}, err
	}
	if cert != nil {
		if err := verifyCertificate(cert); err != nil {
			return Identity{}, fmt.Errorf("%w: %w", ErrUnknown, err)
		}
	}
	return identify(c, g), nil
}

// listedKey is the credential of an authorized key, or of a certificate signed by one.
type listedKey struct {
	id   string
	cert *ssh.Certificate
	from netip.Addr
}

// lookUp takes the first entry that admits the login, as sshd does.
func (c listedKey) lookUp(s *Store) (grant, error) {
	failure := ErrUnknown
	for _, e := range s.entriesFor(c.id) {
		g, err := e.admit(c.cert, c.from, s.account)
		if err == nil {
			g, err = s.inForce(g)
		}
		if err == nil {
			return g, nil
		}
		failure = fmt.Errorf("%w: %s: %w", ErrUnknown, e.place(), err)
	}
	return grant{}, failure
}

func (listedKey) canLapse(grant) bool { return true }

// entriesFor returns what is said of a key. That it is one of
// the account's own pairs counts only if nothing else is.
func (s *Store) entriesFor(id string) []*entry {
	files := s.files.current(maxReadingAge)
	if entries := slices.Concat(files.listed.byKey[id], s.records.load().keyring.byKey[id]); len(entries) > 0 {
		return entries
	}
	return files.pairs.byKey[id]
}

// LoginToken returns the identity of whoever holds the owner's token, a named token or a
// share's. A good token is never refused, so that nobody can lock its holder out.
func (s *Store) LoginToken(token string, from netip.Addr) (Identity, error) {
	if token == "" {
		return Identity{}, ErrUnknown
	}
	who, err := s.lookUpAfresh(func() (Identity, error) { return s.holder(digestOf(token)) })
	if err != nil {
		return Identity{}, s.orCutOff(s.failedLogin(from))
	}
	return who, nil
}

func (s *Store) holder(c credential) (Identity, error) {
	g, err := c.lookUp(s)
	if err != nil {
		return Identity{}, err
	}
	return identify(c, g), nil
}

func (d digest) lookUp(s *Store) (grant, error) {
	if d == s.ownerDigest {
		return ownerNamed(ownerName), nil
	}
	if g, ok := s.records.load().byDigest[d]; ok {
		return s.inForce(g)
	}
	return grant{}, ErrUnknown
}

func (digest) canLapse(g grant) bool { return !g.expires.IsZero() }

func (s *Store) failedLogin(from netip.Addr) error {
	if s.Failed(from) {
		return ErrTooManyFailures
	}
	return ErrUnknown
}
