package sshd

import (
	"crypto/rand"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/keys"
)

func TestLoginNeedsACredential(t *testing.T) {
	d := openDoor(t)
	stranger := newKey(t)
	prompted := d.clientConfig("root")
	prompted.Auth = []gossh.AuthMethod{
		gossh.PasswordCallback(func() (string, error) { t.Error("asked for a password"); return "", io.EOF }),
		gossh.KeyboardInteractive(func(string, string, []string, []bool) ([]string, error) { t.Error("prompted"); return nil, io.EOF }),
	}
	for name, config := range map[string]*gossh.ClientConfig{
		"no key":            prompted,
		"a wrong key":       d.clientConfig("root", stranger),
		"the owner's token": d.clientConfig(d.keys.OwnerToken()),
		"a wrong token":     d.clientConfig(keys.TokenPrefix + "WRONG"),
		"a key from afar":   d.clientConfig("root", d.authorize(`from="192.0.2.1"`)),
	} {
		if _, err := d.dial(config); err == nil {
			t.Errorf("logged in with %s", name)
		}
	}
	must(d.dial(d.clientConfig("root", stranger, newKey(t), d.owner)))(t).Close()
	eventually(t, "the refusals are audited", func() bool { return strings.Count(d.read("audit"), `"refused"`) == 5 })
	expectIn(t, d.read("audit"), gossh.FingerprintSHA256(stranger.PublicKey()))
	expectNotIn(t, d.read("log"), keys.TokenPrefix)
}

func TestGuestLogsInByUserName(t *testing.T) {
	d := openDoor(t)
	token := d.shareToken()
	output, status := run(t, must(d.dial(d.clientConfig(token)))(t), "id")
	expect(t, "the status", status, 125)
	expectIn(t, output, "a guest may only")
	d.stop()
	expectIn(t, d.read("audit"), `"event":"login","who":"guest-`)
	expectNotIn(t, d.read("audit")+d.read("log"), token)
}

// unproven offers someone else's public key, and then sends a signature that the server passes over.
type unproven struct{ key gossh.PublicKey }

func (u unproven) PublicKey() gossh.PublicKey { return u.key }
func (unproven) Sign(io.Reader, []byte) (*gossh.Signature, error) {
	return &gossh.Signature{Format: "unknown"}, nil
}

func TestOfferedKeyGrantsNothing(t *testing.T) {
	d := openDoor(t)
	client := must(d.dial(d.clientConfig("root", unproven{d.owner.PublicKey()}, d.addKey("w", keys.Watcher))))(t)
	output, _ := run(t, client, "id")
	expectIn(t, output, "a watcher may only watch")
}

func TestCertificateIsEnforced(t *testing.T) {
	d := openDoor(t)
	authority, key := d.authorize(`cert-authority,principals="deploy"`), newKey(t)
	certified := func(by gossh.Signer) gossh.Signer {
		cert := &gossh.Certificate{
			Key: key.PublicKey(), CertType: gossh.UserCert, ValidPrincipals: []string{"deploy"}, ValidBefore: gossh.CertTimeInfinity,
			Permissions: gossh.Permissions{CriticalOptions: map[string]string{"force-command": "echo forced"}},
		}
		check(t, cert.SignCert(rand.Reader, by))
		return must(gossh.NewCertSigner(cert, key))(t)
	}
	if _, err := d.dial(d.clientConfig("deploy", certified(newKey(t)))); err == nil {
		t.Error("logged in with a certificate of an unknown authority")
	}
	session := must(d.login(certified(authority)).NewSession())(t)
	if session.RequestPty("xterm", 24, 80, nil) == nil {
		t.Error("got a pty without permit-pty")
	}
	output, _ := finish(t, session, "echo asked")
	expect(t, "the output", output, "forced\n")
}

func TestIdleStrangersLockNobodyOut(t *testing.T) {
	d := openDoor(t, func(s *Server) { s.limits.pending = 3 })
	early := d.login(d.owner)
	oldest := d.socket()
	must(oldest.Read(make([]byte, 1)))(t)
	for range 10 {
		must(d.socket().Read(make([]byte, 1)))(t)
	}
	_, err := io.ReadAll(oldest)
	expectDropped(t, err)
	for _, client := range []*gossh.Client{early, d.login(d.owner)} {
		output, _ := run(t, client, "echo in")
		expect(t, "the output", output, "in\n")
	}
}

func TestLoginTimeIsLimited(t *testing.T) {
	d := openDoor(t, func(s *Server) { s.limits.loginTime = time.Millisecond })
	_, err := io.ReadAll(d.socket())
	expectDropped(t, err)
}

func TestFailuresNeitherLockOutNorFillTheLog(t *testing.T) {
	d := openDoor(t)
	const attempts = 30
	for range attempts {
		_, _ = d.dial(d.clientConfig("root", newKey(t)))
	}
	d.login(d.owner)
	must(d.dial(d.clientConfig(d.shareToken())))(t)
	d.stop()
	if n := strings.Count(d.read("audit"), `"refused"`); n == 0 || n >= attempts {
		t.Errorf("%d of %d failures were audited", n, attempts)
	}
}

func TestConnectionsAreLimitedPerIdentity(t *testing.T) {
	d := openDoor(t, func(s *Server) { s.limits.connections = 1 })
	first := d.login(d.owner)
	var banner string
	config := d.clientConfig("root", d.owner)
	config.BannerCallback = func(message string) error { banner = message; return nil }
	if _, err := d.dial(config); err == nil {
		t.Fatal("logged in past the limit")
	}
	expectIn(t, banner, "limit of 1 connections")
	d.login(d.addKey("other", keys.Owner))
	first.Close()
	eventually(t, "there is room again", func() bool { _, err := d.dial(config); return err == nil })
}

func TestRemovingAKeyEndsItsConnections(t *testing.T) {
	d := openDoor(t)
	busy, idle := d.login(d.owner), d.login(d.owner)
	session := must(busy.NewSession())(t)
	must(session.StdinPipe())(t)
	stderr := must(session.StderrPipe())(t)
	check(t, session.Start("echo >&2; cat"))
	must(stderr.Read(make([]byte, 1)))(t)

	check(t, os.WriteFile(d.state+"/authorized_keys", nil, 0o600))
	expectIn(t, string(must(io.ReadAll(stderr))(t)), keys.ErrRevoked.Error())
	expectDropped(t, busy.Wait())
	expectDropped(t, idle.Wait())
}
