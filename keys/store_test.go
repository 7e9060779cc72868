package keys

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestSecretsPersistAndStayPrivate(t *testing.T) {
	f := open(t)
	fingerprint, owner := f.Fingerprint(), f.OwnerToken()
	named := f.token("ci", Watcher, 0)
	_, shared := f.share(ShareRequest{Session: "s1", Life: time.Hour})
	key := newKey(t)
	_, err := f.AddKey("ann", Watcher, keyText(key))
	check(t, err)

	f.start()
	if f.Fingerprint() != fingerprint || f.OwnerToken() != owner {
		t.Error("a restart changed the host key or the token")
	}
	if f.loginToken(named).Role != Watcher || f.loginToken(shared).Session != "s1" || f.login(key).Name != "ann" {
		t.Error("a restart changed a credential")
	}
	for _, name := range []string{hostKeyFile, ownerTokenFile, recordsFile, clientKeyFile, authorizedKeysFile} {
		data, err := readSecret(filepath.Join(f.dir, name))
		check(t, err)
		if strings.Contains(string(data), named) || strings.Contains(string(data), shared) {
			t.Errorf("%s holds a token in the clear", name)
		}
	}
}

func TestOpenRefusesDamagedState(t *testing.T) {
	write := func(text string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(text), 0o600) }
	}
	chmod := func(mode os.FileMode) func(string) error {
		return func(path string) error { return os.Chmod(path, mode) }
	}
	for _, c := range []struct {
		file   string
		damage func(path string) error
		want   string
	}{
		{hostKeyFile, write("junk"), "remove it to get a new one"},
		{hostKeyFile, chmod(0o644), "chmod 600"},
		{ownerTokenFile, write(" \n"), "one line of text"},
		{ownerTokenFile, chmod(0o640), "chmod 600"},
		{recordsFile, write("{"), "restore it"},
		{recordsFile, write(`{"version":3}`), "version 3"},
		{".", chmod(0o777), "writable by other users"},
	} {
		f := open(t)
		check(t, c.damage(filepath.Join(f.dir, c.file)))
		_, err := Open(f.config)
		wantError(t, err, c.want)
	}
}

func TestChosenOwnerToken(t *testing.T) {
	f := open(t)
	old := f.OwnerToken()
	f.config.OwnerToken = "hunter2\n"
	f.start()
	if f.loginToken("hunter2").Role != Owner {
		t.Error("the chosen token is not an owner's")
	}
	if _, err := f.LoginToken(old, here); err == nil {
		t.Error("the token on disk still works")
	}
	if log := f.log(); !strings.Contains(log, "short enough to guess") || strings.Contains(log, "hunter2") {
		t.Errorf("want a warning without the token, got %q", log)
	}
}

func TestClientKeyIsMadeOnceAndOnlyIfNeeded(t *testing.T) {
	f := open(t)
	signer, err := loadPrivateKey(f.ClientKeyPath())
	check(t, err)
	if !f.admits(signer.PublicKey()) {
		t.Fatal("the client key is refused")
	}
	check(t, os.Remove(filepath.Join(f.dir, authorizedKeysFile)))
	if f.start(); f.ClientKeyPath() != "" || f.admits(signer.PublicKey()) {
		t.Error("a restart brought the client key back")
	}

	f = newFixture(t)
	f.authorize(keyText(newKey(t)))
	if path := f.start().ClientKeyPath(); path != "" {
		t.Errorf("made %s although there is a key", path)
	}
}

func TestNamedFileReplacesTheDefaults(t *testing.T) {
	f := newFixture(t)
	usual, chosen := newKey(t), newKey(t)
	f.authorize(keyText(usual))
	f.config.AuthorizedKeys = f.sshPath("chosen")
	_, err := Open(f.config)
	wantError(t, err, "chosen: no such file")

	f.write("chosen", keyText(chosen))
	if f.start(); f.admits(usual) || !f.admits(chosen) {
		t.Error("want the named file's key alone")
	}

	f.config.AuthorizedKeys = f.sshPath("pipe")
	check(t, syscall.Mkfifo(f.config.AuthorizedKeys, 0o600))
	_, err = Open(f.config)
	wantError(t, err, "not a regular file")
}
