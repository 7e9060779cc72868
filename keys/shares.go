package keys

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	maxShareLife  = 365 * 24 * time.Hour
	shareIDLength = 10
	guestPrefix   = "guest-"
)

// ShareRequest asks for guest access to one session.
type ShareRequest struct {
	Session string
	Write   bool
	Life    time.Duration
	// Key, if set, is the public key that the guest must hold. Such a share has no token.
	Key string
	// Name, if set, stands for the share's id in what its guest is called.
	Name string
}

// ShareInfo describes a share.
type ShareInfo struct {
	ID        string    `json:"id"`
	Session   string    `json:"session"`
	Write     bool      `json:"write"`
	ExpiresAt time.Time `json:"expires_at"`
	CreatedBy string    `json:"created_by"`
	// Key is the fingerprint of the key that the share is bound to, if any.
	Key  string `json:"key,omitempty"`
	Name string `json:"name,omitempty"`
}

type shareRecord struct {
	ShareInfo
	Digest digest `json:"sha256,omitempty"`
	// Person is set if a person with a company login has made it.
	Person personID `json:"person,omitempty"`
}

func (r shareRecord) limited() bool { return r.Person != "" }

func (s *Store) stands(share shareRecord) bool {
	_, err := s.inForce(share.grant())
	return err == nil
}

func (r shareRecord) grant() grant {
	return grant{name: guestPrefix + cmp.Or(r.Name, r.ID), expires: r.ExpiresAt, giver: r.Person, rights: rights{role: Guest, session: r.Session, write: r.Write}}
}

func (r shareRecord) identity() Identity { return identify(boundShare(r.ID), r.grant()) }

// boundShare is the credential of a guest who logged in with a key: the share's id.
type boundShare string

func (id boundShare) lookUp(s *Store) (grant, error) {
	if g, ok := s.records.load().byShare[id]; ok {
		return s.inForce(g)
	}
	return grant{}, ErrUnknown
}

func (boundShare) canLapse(grant) bool { return true }

// sharesFor returns the live shares that are bound to key, oldest first.
func (s *Store) sharesFor(key ssh.PublicKey) []shareRecord {
	fingerprint := ssh.FingerprintSHA256(key)
	var shares []shareRecord
	for _, share := range s.records.load().Shares {
		if share.Key == fingerprint && s.stands(share) {
			shares = append(shares, share)
		}
	}
	return shares
}

// Shares lists the shares that are in force, oldest first.
func (s *Store) Shares() []ShareInfo {
	list := []ShareInfo{}
	for _, share := range s.records.load().Shares {
		if s.stands(share) {
			list = append(list, share.ShareInfo)
		}
	}
	return list
}

// AddShare makes a share, which expires no later than the credential of its maker.
// Only the token's hash is kept, so it cannot be shown again.
func (s *Store) AddShare(maker Identity, request ShareRequest) (info ShareInfo, token string, err error) {
	g, err := s.grantOf(maker)
	switch {
	case err != nil:
		return ShareInfo{}, "", err
	case request.Session == "":
		return ShareInfo{}, "", errors.New("a share needs a session")
	case s.checkScope(g.hosts, Share, request.Session) != nil:
		return ShareInfo{}, "", g.hosts.refusal()
	case request.Name != "" && !isName(request.Name):
		return ShareInfo{}, "", errBadName
	case request.Life <= 0 || request.Life > maxShareLife:
		return ShareInfo{}, "", fmt.Errorf("a share must expire in the future, and within %d days", maxShareLife/(24*time.Hour))
	}
	record := shareRecord{Person: g.person, ShareInfo: ShareInfo{
		ID:        strings.ToLower(rand.Text()[:shareIDLength]),
		Session:   request.Session,
		Write:     request.Write,
		ExpiresAt: earliest(wallClock().Add(request.Life), g.expires).UTC(),
		CreatedBy: g.name,
		Name:      request.Name,
	}}
	if request.Key == "" {
		token = newToken()
		record.Digest = digestOf(token)
	} else if record.Key, err = guestFingerprint(request.Key); err != nil {
		return ShareInfo{}, "", err
	}
	return record.ShareInfo, token, s.addRecord(func(r *records) error {
		if err := checkRoom(len(r.Shares), "shares"); err != nil {
			return err
		}
		r.Shares = append(r.Shares, record)
		return nil
	})
}

func guestFingerprint(text string) (string, error) {
	e, err := parsePlainKey(text, "a share's key")
	if err != nil {
		return "", err
	}
	return ssh.FingerprintSHA256(e.key), nil
}

// RemoveShares ends every share for which match returns true.
func (s *Store) RemoveShares(match func(ShareInfo) bool) error {
	if !slices.ContainsFunc(s.Shares(), match) {
		return s.records.flush()
	}
	return s.removeRecord(func(r *records) error {
		r.Shares = slices.DeleteFunc(r.Shares, func(share shareRecord) bool { return match(share.ShareInfo) })
		return nil
	})
}
