package service

import (
	"context"
	"fmt"
	"net/url"

	"github.com/panemux/panemux/internal/openid"
	"github.com/panemux/panemux/keys"
)

// LogIn finishes a login at the provider for c, who is nobody yet, and returns the token that stands for it.
// The door records a refusal, since it knows how many a stranger has caused.
func (sv *Service) LogIn(ctx context.Context, c Caller, flow openid.Flow, answer url.Values) (token string, err error) {
	person, err := sv.Provider.Finish(ctx, flow, answer)
	if err != nil {
		return "", err
	}
	login, token, err := sv.Keys.AddLogin(person)
	if err != nil {
		return "", err
	}
	c.Name, c.Role = login.Email, login.Role
	sv.Record(c, "login", "", fmt.Sprintf("oidc %s, subject %s, %s, expires %s", login.ID, person.Subject, Rights(login.Role, login.Hosts), Expiry(login.ExpiresAt)))
	return token, nil
}

// LogOut ends the person's login that token stands for, if it is one.
func (sv *Service) LogOut(c Caller, token string) {
	ended, err := sv.Keys.LogOut(token)
	if err != nil {
		sv.Log.Warn("cannot save a logout", "cause", err)
	}
	for _, login := range ended {
		c.Name, c.Role = login.Email, login.Role
		sv.Record(c, "logout", "", login.ID)
	}
}

// Logins lists people's logins.
func (a *Administrator) Logins() []keys.LoginInfo { return a.service.Keys.Logins() }

// EndLogins ends the login with this id, or all with this e-mail address.
func (a *Administrator) EndLogins(ref string) error {
	ended, err := a.service.Keys.EndLogins(ref)
	for _, login := range ended {
		a.service.Record(a.caller, "logout", "", login.ID+" of "+login.Email)
	}
	return err
}

// OwnKeys lists the SSH keys that c, a person, has added.
func (sv *Service) OwnKeys(c Caller) ([]keys.KeyInfo, error) {
	if err := sv.Authorize(c, keys.OwnKeys, ""); err != nil {
		return nil, err
	}
	return sv.Keys.OwnKeys(c.Identity)
}

// AddOwnKey lets c, a person, in with the key in line too.
func (sv *Service) AddOwnKey(c Caller, name, line string) (keys.KeyInfo, error) {
	if err := sv.Authorize(c, keys.OwnKeys, ""); err != nil {
		return keys.KeyInfo{}, err
	}
	key, err := sv.Keys.AddOwnKey(c.Identity, name, line)
	if err == nil {
		sv.Record(c, "key", "", fmt.Sprintf("add own %s %s", key.Name, key.Fingerprint))
	}
	return key, err
}

// RemoveOwnKey removes the key of c's that has this name or fingerprint.
func (sv *Service) RemoveOwnKey(c Caller, ref string) error {
	if err := sv.Authorize(c, keys.OwnKeys, ""); err != nil {
		return err
	}
	err := sv.Keys.RemoveOwnKey(c.Identity, ref)
	if err == nil {
		sv.Record(c, "key", "", "remove own "+ref)
	}
	return err
}
