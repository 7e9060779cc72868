package sshd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/gliderlabs/ssh"
	gossh "golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sshd/internal/handshake"
)

// No SSH user name is ever logged: a guest's is a secret.

const sha1Refusal = "the client has nothing better than SHA-1; update it, give it a key that is not RSA, or serve with --ssh-allow-sha1"

// loginConfig offers the algorithms that suit a client with these abilities.
func (c *conn) loginConfig(library ssh.Context, abilities handshake.Abilities) *gossh.ServerConfig {
	c.library = library
	config := c.server.policy.Offer(abilities)
	config.MaxAuthTries = maxAuthTries
	config.NoClientAuth = true // only as far as loginGuest agrees
	config.NoClientAuthCallback = c.loginGuest
	config.VerifiedPublicKeyCallback = c.loginKey
	config.AuthLogCallback = func(_ gossh.ConnMetadata, _ string, err error) {
		if handshake.NeedsSHA1(err) {
			c.refusal = sha1Refusal
		}
	}
	return config
}

// loginGuest admits a client whose user name is a share's token. Every client tries this method first.
func (c *conn) loginGuest(client gossh.ConnMetadata) (*gossh.Permissions, error) {
	c.refusal = "no key was offered"
	if !strings.HasPrefix(client.User(), keys.TokenPrefix) || c.vouched != nil {
		return nil, gossh.ErrNoAuth
	}
	who, err := c.service.Keys.LoginToken(client.User(), c.from.Addr())
	if err != nil || who.Role != keys.Guest {
		c.refusal = "the share is unknown or has ended"
		return nil, &gossh.BannerError{Err: gossh.ErrNoAuth, Message: "panemux: " + c.refusal + "\n"}
	}
	return c.admit(who, "share token")
}

// offerKey says whether a key would do. The client has not proved that it holds
// the key, so nothing that is decided here may outlast the answer.
func (c *conn) offerKey(library ssh.Context, key ssh.PublicKey) bool {
	_, err := c.holderOf(key, library.User())
	if err != nil {
		c.refusal = fmt.Sprintf("key %s: %v", gossh.FingerprintSHA256(key), err)
	}
	return err == nil || errors.Is(err, keys.ErrLoggedOut) // Its holder is told so, after the proof.
}

// loginKey admits a client that has proved it holds key. It looks the key up
// afresh, under the user name that was signed: offerKey only sees the first one tried.
func (c *conn) loginKey(client gossh.ConnMetadata, key gossh.PublicKey, _ *gossh.Permissions, _ string) (*gossh.Permissions, error) {
	who, err := c.holderOf(key, client.User())
	if errors.Is(err, keys.ErrLoggedOut) {
		return nil, &gossh.BannerError{Err: err, Message: "panemux: your key works only while you are logged in; log in at " + cmp.Or(c.service.Addresses.WebURL, "the page") + "\n"}
	}
	if err != nil {
		return nil, err
	}
	c.key = key
	return c.admit(who, "key "+gossh.FingerprintSHA256(key))
}

// holderOf takes no key of this server's own through the hub, since that would be a way round the cap on the hub's users.
func (c *conn) holderOf(key gossh.PublicKey, user string) (keys.Identity, error) {
	switch {
	case c.vouched == nil:
		return c.service.Keys.LoginKey(key, user, c.from.Addr())
	case !bytes.Equal(key.Marshal(), c.vouched.Key):
		return keys.Identity{}, errors.New("it is not the one that the hub admitted")
	}
	return c.vouched.Caller.Identity, nil
}

// admit completes the login: x/crypto tries nothing more once a callback has succeeded.
func (c *conn) admit(who keys.Identity, credential string) (*gossh.Permissions, error) {
	limits := c.server.limits
	release, ok := c.server.logins.take(who, limits.connections)
	if !ok {
		c.refusal = fmt.Sprintf("%s has reached the limit of %d connections", who.Name, limits.connections)
		return nil, &gossh.BannerError{Err: errors.New(c.refusal), Message: "panemux: " + c.refusal + "\n"}
	}
	c.tasks.start(func() {
		<-c.ctx.Done()
		release()
	})
	c.server.lobby.Leave(c)
	c.caller.Identity = who
	c.channels = make(quota, limits.visitorChannels)
	if who.Role == keys.Owner {
		c.channels = make(quota, limits.ownerChannels)
	}
	c.service.Record(c.caller, "login", "", credential)
	c.transport.loggedIn.Store(true)
	close(c.loggedIn)
	return &gossh.Permissions{}, nil
}

// loginFailed reports a connection that never logged in, until its address has
// failed so often that a stranger could fill the logs that way.
func (c *conn) loginFailed(_ net.Conn, err error) {
	log := c.service.Log.With("remote", c.caller.Remote)
	mismatch, isMismatch := errors.AsType[*gossh.AlgorithmNegotiationError](err)
	switch {
	case c.refusal == "" && !isMismatch, c.transport.loggedIn.Load():
		// A health check or a key scan, not an attempt.
		log.Debug("SSH connection ended before login", "reason", context.Cause(c.ctx))
	case c.vouched == nil && c.service.Keys.Failed(c.from.Addr()):
		log.Debug("SSH login refused", "reason", c.refusal)
	case isMismatch:
		log.Warn("no SSH algorithm in common with a client", "kind", mismatch.What, "ours", mismatch.SupportedAlgorithms, "advice", advise(mismatch))
	default:
		log.Info("SSH login refused", "reason", c.refusal)
		c.service.Record(c.caller, "refused", "", "login: "+c.refusal)
	}
}

func advise(mismatch *gossh.AlgorithmNegotiationError) string {
	switch {
	case handshake.NeedsSHA1(mismatch):
		return "only SHA-1 would do: update the client, or serve with --ssh-allow-sha1"
	case strings.Contains(mismatch.What, "cipher"):
		return "update the client, or serve with no --ssh-ciphers"
	}
	return "update the client"
}
