package keys

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

func TestNamedKeys(t *testing.T) {
	f, key, listed := open(t), newKey(t), newKey(t)
	f.authorize(keyText(listed) + " laptop")
	_, err := f.AddKey("ann", Owner, "\uFEFFrestrict "+keyText(key)+" a comment\r\n")
	check(t, err)
	if got := f.allowed(f.login(key), "s1"); got != "view exec files metrics" {
		t.Errorf("the key's options are lost: it may %q", got)
	}
	other := keyText(newKey(t))
	for _, c := range []struct{ name, role, line, want string }{
		{"ann", "owner", other, "already named"},
		{"bob", "owner", keyText(key), `the key named "ann"`},
		{"bob", "watcher", keyText(listed), "authorized_keys:1"},
		{"bob", "guest", other, "role must be"},
		{"", "owner", other, "a name is"},
		{"b\x1bob", "owner", other, "a name is"},
		{"local", "watcher", other, "reserved"},
		{"bob", "owner", other + "\n" + other, "found 2"},
		{"bob", "owner", "", "found 0"},
		{"bob", "owner", "-----BEGIN OPENSSH PRIVATE KEY-----\n", "private key"},
		{"bob", "owner", other + " " + strings.Repeat("x", maxKeyLine), "longer than"},
	} {
		_, err := f.AddKey(c.name, Role(c.role), c.line)
		wantError(t, err, c.want)
	}
	wantError(t, f.RemoveKey("laptop"), "authorized_keys:1; remove it there")
	wantError(t, f.RemoveKey("bob"), "no key has")
	check(t, f.RemoveKey(ssh.FingerprintSHA256(key)))
	if f.admits(key) || f.start().admits(key) {
		t.Error("the removed key is admitted")
	}
}

func TestNamedTokens(t *testing.T) {
	f := open(t)
	token := f.token("ci", Owner, 0)
	_, _, err := f.AddToken("ci", Watcher, 0)
	wantError(t, err, "already named")
	_, _, err = f.AddToken("old", Watcher, -time.Second)
	wantError(t, err, "in the past")
	wantError(t, f.RemoveToken("owner"), "restart")
	wantError(t, f.RemoveToken("nope"), "no token")

	if _, err := f.LoginToken(string(digestOf(token)), here); err == nil {
		t.Error("the stored hash works as a token")
	}
	who := f.loginToken(token)
	check(t, f.RemoveToken("ci"))
	f.token("ci", Owner, 0)
	wantError(t, f.Allow(who, View, ""), "revoked")
}

func TestShareBoundToAKey(t *testing.T) {
	f, key := open(t), newKey(t)
	first, token := f.share(ShareRequest{Session: "s1", Life: time.Hour, Key: keyText(key)})
	f.share(ShareRequest{Session: "s2", Life: time.Hour, Key: keyText(key)})
	if token != "" {
		t.Error("a bound share has a token")
	}
	for _, guess := range []string{"", first.ID, first.Key} {
		if _, err := f.LoginToken(guess, here); err == nil {
			t.Errorf("%q works as its token", guess)
		}
	}
	if _, err := f.LoginKey(newKey(t), first.ID, here); err == nil {
		t.Error("another key gets in with the share's id")
	}
	if who, _ := f.LoginKey(key, first.ID, here); who.Session != "s1" || f.login(key).Session != "s2" {
		t.Error("want the share that the user name picks, or else the newest")
	}
	if f.authorize(keyText(key)); f.login(key).Role != Owner {
		t.Error("a share demoted an owner")
	}
}

func TestBadShares(t *testing.T) {
	f := open(t)
	for want, request := range map[string]ShareRequest{
		"needs a session":     {Life: time.Hour},
		"in the future":       {Session: "s1"},
		"within 365 days":     {Session: "s1", Life: maxShareLife + 1},
		"not a public key":    {Session: "s1", Life: time.Hour, Key: "id_ed25519.pub"},
		"cannot have options": {Session: "s1", Life: time.Hour, Key: `from="10.0.0.1" ` + keyText(newKey(t))},
	} {
		_, _, err := f.AddShare(Local(), request)
		wantError(t, err, want)
	}
}

func TestShareDoesNotOutliveItsMaker(t *testing.T) {
	f := open(t)
	maker, token, err := f.AddToken("temp", Owner, time.Hour)
	check(t, err)
	share, _, err := f.AddShare(f.loginToken(token), ShareRequest{Session: "s1", Life: 48 * time.Hour})
	check(t, err)
	if !share.ExpiresAt.Equal(maker.ExpiresAt) {
		t.Errorf("the share lasts until %v, its maker until %v", share.ExpiresAt, maker.ExpiresAt)
	}
}

func TestRecordsAreBounded(t *testing.T) {
	f := open(t)
	check(t, f.addRecord(func(r *records) error {
		for i := range maxRecords {
			name := fmt.Sprint("n", i)
			r.Keys = append(r.Keys, keyRecord{Name: name, Role: Watcher, Line: keyText(f.HostKey().PublicKey())})
			r.Tokens = append(r.Tokens, tokenRecord{TokenInfo: TokenInfo{Name: name}, Digest: digestOf(name)})
			r.Shares = append(r.Shares, shareRecord{ShareInfo: ShareInfo{ID: name}, Digest: digestOf(name)})
		}
		return nil
	}))
	_, err := f.AddKey("more", Owner, keyText(newKey(t)))
	wantError(t, err, "1000 named keys")
	_, _, err = f.AddToken("more", Owner, 0)
	wantError(t, err, "1000 named tokens")
	_, _, err = f.AddShare(Local(), ShareRequest{Session: "s1", Life: time.Hour})
	wantError(t, err, "1000 shares")
}

func TestFailedSaveGivesNothingAndStillRevokes(t *testing.T) {
	f := open(t)
	token := f.token("ci", Owner, 0)
	path := filepath.Join(f.dir, recordsFile)
	check(t, os.Remove(path))
	check(t, os.Mkdir(path, 0o700)) // nothing can be renamed over it

	_, _, err := f.AddToken("new", Owner, 0)
	wantError(t, err, "cannot save")
	wantError(t, f.RemoveToken("ci"), "access has ended")
	if _, err := f.LoginToken(token, here); err == nil || len(f.Tokens()) > 0 {
		t.Errorf("tokens remain: %v", f.Tokens())
	}
}
