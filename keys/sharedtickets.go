package keys

import (
	"encoding/base32"
	"encoding/json"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// ticketLabel is also the version of a sharedTicket.
const ticketLabel = "ticket 1"

// The audit log knows a token by this alphabet.
var ticketEncoding = base32.StdEncoding.WithPadding(base32.NoPadding)

// A sharedTicket is sealed into the secret itself, so that any hub can read it. The ledger only has to say who was first to use it.
type sharedTicket struct {
	Expires time.Time `json:"e"`

	// One of these names the credential.
	Digest digest      `json:"d,omitempty"`
	Door   trustedDoor `json:"o,omitempty"`
	Share  boundShare  `json:"s,omitempty"`
	Key    []byte      `json:"k,omitempty"`

	Cert []byte     `json:"c,omitempty"`
	From netip.Addr `json:"f,omitzero"`
}

// newSharedTicket makes none while the ledger is out of reach: one that only this hub takes is then of more use.
func (s *Store) newSharedTicket(who Identity) (secret string, shared bool) {
	if s.records.shared == nil || s.records.shared.ledger.Ready() != nil {
		return "", false
	}
	t := sharedTicket{Expires: time.Now().Add(ticketLife).UTC()}
	switch c := who.login.credential.(type) {
	case digest:
		t.Digest = c
	case trustedDoor:
		t.Door = c
	case boundShare:
		t.Share = c
	case listedKey:
		if t.Key, t.From = []byte(c.id), c.from; c.cert != nil {
			t.Cert = c.cert.Marshal()
		}
	default:
		return "", false
	}
	plain, _ := json.Marshal(t) // It has nothing that JSON cannot hold.
	return TokenPrefix + ticketEncoding.EncodeToString(s.records.shared.ledger.Key().Seal(plain, ticketLabel)), true
}

func (s *Store) takeSharedTicket(secret string) (_ ticket, ok bool) {
	sealed, err := ticketEncoding.DecodeString(strings.TrimPrefix(secret, TokenPrefix))
	if s.records.shared == nil || err != nil {
		return ticket{}, false
	}
	l := s.records.shared.ledger
	var t sharedTicket
	if plain, err := l.Key().Open(sealed, ticketLabel); err != nil || json.Unmarshal(plain, &t) != nil || expired(t.Expires) {
		return ticket{}, false
	}
	// The bytes are claimed, since more than one text decodes to them.
	if first, _ := l.Claim(string(sealed)); !first {
		return ticket{}, false
	}
	who, err := s.lookUpAfresh(func() (Identity, error) { return s.holder(t.credential()) })
	return ticket{who, t.Expires}, err == nil
}

func (t sharedTicket) credential() credential {
	switch {
	case t.Door != "":
		return t.Door
	case t.Share != "":
		return t.Share
	case t.Key != nil:
		parsed, _ := ssh.ParsePublicKey(t.Cert) // There may be none.
		cert, _ := parsed.(*ssh.Certificate)
		return listedKey{id: string(t.Key), cert: cert, from: t.From}
	}
	return t.Digest
}
