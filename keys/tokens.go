package keys

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// TokenInfo describes a named token.
type TokenInfo struct {
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	CreatedAt time.Time `json:"created_at"`
	// ExpiresAt is zero for a token that lasts until it is removed.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Many is set for a host's token that any number of machines may use.
	Many  bool  `json:"many,omitempty"`
	Hosts Scope `json:"hosts,omitempty"`
	// Hub is set for a host's token that has no secret, and keeps the name of one of several hubs.
	Hub bool `json:"hub,omitempty"`
}

type tokenRecord struct {
	TokenInfo
	Digest digest `json:"sha256"`
	// Person is set for a login, which has no role or hosts of its own.
	Person *Person `json:"person,omitempty"`
}

func (t tokenRecord) grant() grant {
	if t.isLogin() {
		return grant{expires: t.ExpiresAt, rights: rights{person: t.Person.id()}}
	}
	return grant{name: t.Name, expires: t.ExpiresAt, rights: rights{role: t.Role, hosts: t.Hosts}}
}

func (t tokenRecord) limited() bool { return t.Hosts != "" || t.isLogin() }

// Tokens lists the named tokens that have not expired, oldest first.
func (s *Store) Tokens() []TokenInfo {
	list := []TokenInfo{}
	for _, t := range s.records.load().Tokens {
		if !expired(t.ExpiresAt) && !t.isLogin() {
			list = append(list, t.TokenInfo)
		}
	}
	return list
}

// AddToken makes a token that lasts for life, or for ever if that is zero.
// Only its hash is kept, so it cannot be shown again.
func (s *Store) AddToken(name string, role Role, life time.Duration) (info TokenInfo, token string, err error) {
	return s.AddScopedToken(name, role, "", life)
}

// AddScopedToken is [Store.AddToken] for a token that is limited to some hosts.
func (s *Store) AddScopedToken(name string, role Role, hosts Scope, life time.Duration) (info TokenInfo, token string, err error) {
	if err := checkNamed(name, role); err != nil {
		return TokenInfo{}, "", err
	}
	return s.addToken(TokenInfo{Name: name, Role: role, Hosts: hosts}, life)
}

func (s *Store) addToken(info TokenInfo, life time.Duration) (_ TokenInfo, token string, err error) {
	if life < 0 {
		return TokenInfo{}, "", errors.New("a token cannot expire in the past")
	}
	info.CreatedAt = wallClock()
	if life > 0 {
		info.ExpiresAt = info.CreatedAt.Add(life)
	}
	token = newToken()
	return info, token, s.addRecord(func(r *records) error {
		if slices.ContainsFunc(r.Tokens, func(t tokenRecord) bool { return t.Name == info.Name }) {
			return fmt.Errorf("a token is already named %q", info.Name)
		}
		if err := r.checkRoomForToken(info.Role); err != nil {
			return err
		}
		r.Tokens = append(r.Tokens, tokenRecord{TokenInfo: info, Digest: digestOf(token)})
		return nil
	})
}

func (r *records) checkRoomForToken(role Role) error {
	hosts := count(r.Tokens, func(t tokenRecord) bool { return t.Role == Machine })
	switch {
	case role != Machine:
		return checkRoom(len(r.Tokens)-hosts-count(r.Tokens, tokenRecord.isLogin), "named tokens")
	case hosts >= maxHostTokens:
		return fmt.Errorf("there are already %d hosts' tokens, the most allowed; remove one first, or share one with --many", maxHostTokens)
	}
	return nil
}

// RemoveToken removes a named token.
func (s *Store) RemoveToken(name string) error {
	if name == ownerName {
		return fmt.Errorf("to replace the owner's token, change PANEMUX_TOKEN or delete the state directory's %q file, and restart", ownerTokenFile)
	}
	return s.removeRecord(func(r *records) error {
		i := slices.IndexFunc(r.Tokens, func(t tokenRecord) bool { return t.Name == name })
		if i < 0 {
			return fmt.Errorf("no token is named %q", name)
		}
		r.Tokens = slices.Delete(r.Tokens, i, i+1)
		return nil
	})
}

// wallClock has no monotonic reading, which would stand still while the machine sleeps.
func wallClock() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
