package service

import (
	"fmt"
	"time"

	"github.com/panemux/panemux/keys"
)

// An Administrator manages keys and tokens, for a caller who was allowed to.
type Administrator struct {
	service *Service
	caller  Caller
}

// Administer checks that c may manage keys and tokens.
func (sv *Service) Administer(c Caller) (*Administrator, error) {
	if err := sv.Authorize(c, keys.Administer, ""); err != nil {
		return nil, err
	}
	return &Administrator{sv, c}, nil
}

// record audits a change, unless it failed with err, which it returns.
func (a *Administrator) record(err error, event, detail string) error {
	if err == nil {
		a.service.Record(a.caller, event, "", detail)
	}
	return err
}

// Keys lists the SSH keys, and the lines of key files that were ignored.
func (a *Administrator) Keys() (list []keys.KeyInfo, problems []string) {
	return a.service.Keys.Keys(), a.service.Keys.KeyProblems()
}

// AddKey admits the key in line, which is in authorized_keys format.
func (a *Administrator) AddKey(name string, role keys.Role, hosts keys.Scope, line string) (keys.KeyInfo, error) {
	key, err := a.service.Keys.AddScopedKey(name, role, hosts, line)
	return key, a.record(err, "key", fmt.Sprintf("add %s %s %s", key.Name, Rights(role, hosts), key.Fingerprint))
}

// RemoveKey removes the key with this name or fingerprint.
func (a *Administrator) RemoveKey(name string) error {
	return a.record(a.service.Keys.RemoveKey(name), "key", "remove "+name)
}

// Tokens lists the tokens.
func (a *Administrator) Tokens() []keys.TokenInfo { return a.service.Keys.Tokens() }

// AddToken makes a token, which lasts for ever if life is zero.
func (a *Administrator) AddToken(name string, role keys.Role, hosts keys.Scope, life time.Duration) (info keys.TokenInfo, token string, err error) {
	info, token, err = a.service.Keys.AddScopedToken(name, role, hosts, life)
	return info, token, a.record(err, "token", fmt.Sprintf("add %s %s, expires %s", info.Name, Rights(role, hosts), Expiry(info.ExpiresAt)))
}

// AddHostToken makes a token with which a machine joins, or with many, any number.
func (a *Administrator) AddHostToken(name string, many bool, life time.Duration) (info keys.TokenInfo, token string, err error) {
	if _, taken := a.service.Roster.Host(name); taken {
		return info, "", fmt.Errorf("a host is already named %q", name)
	}
	defer a.service.Links.Review()
	info, token, err = a.service.Keys.AddHostToken(name, many, life)
	return info, token, a.record(err, "token", fmt.Sprintf("add %s %s, expires %s", info.Name, info.Role, Expiry(info.ExpiresAt)))
}

// RemoveToken removes the token with this name, and any hosts that have joined with it.
func (a *Administrator) RemoveToken(name string) error {
	if host, _ := a.service.Roster.Host(name); host.Online && host.Hub == name {
		return fmt.Errorf("%s is a hub, and is running; stop it first", name)
	}
	defer a.service.Links.Review()
	return a.record(a.service.Keys.RemoveToken(name), "token", "remove "+name)
}

// Rights shows a role, and any hosts that it is limited to.
func Rights(role keys.Role, hosts keys.Scope) string {
	if hosts == "" {
		return string(role)
	}
	return fmt.Sprintf("%s on %s", role, hosts)
}

// Expiry shows when something ends. It names its zone, since the reader may be in another.
func Expiry(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.Local().Format(time.DateTime + " MST")
}
