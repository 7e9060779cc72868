package keys

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsUsersSaveThem(t *testing.T) {
	first, last := newKey(t), newKey(t)
	clean := keyText(first) + " ann\n\n  # a comment\nssh-ed25519 AAAAbroken\n\t" + keyText(last) + "  \n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	check(t, err)
	for name, text := range map[string]string{
		"clean":       clean,
		"CRLF":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":         "\uFEFF" + clean,
		"UTF-16":      utf16,
		"no last end": strings.TrimSpace(clean),
	} {
		f := open(t)
		f.write("authorized_keys", text)
		if !f.admits(last) || f.login(first).Name != "ann" {
			t.Errorf("%s: a good key is misread", name)
		}
		if log := f.log(); strings.Count(log, "\n") != 1 || !strings.Contains(log, "authorized_keys:4: not a public key") {
			t.Errorf("%s: want line 4 named once, got %q", name, log)
		}
	}
}

func TestLinesThatAreRefused(t *testing.T) {
	f, key := open(t), newKey(t)
	for prefix, want := range map[string]string{
		`environment="A=b"`:         "does not enforce",
		`tunnel="0"`:                "does not enforce",
		`verify-required`:           "does not enforce",
		`no-touch-required`:         "does not enforce",
		`no-ptty`:                   "does not enforce",
		`restrict="yes"`:            "does not enforce",
		`command`:                   "does not enforce",
		`command=ls`:                "double quotes",
		`command="a""b"`:            "double quotes",
		`command="a`:                "not a public key",
		`no-pty, no-user-rc`:        "not a public key",
		`command="a",command="b"`:   "only once",
		`from="*",from="*"`:         "only once",
		`from="*.example.com"`:      "host names",
		`from="!cafe.de,*"`:         "host names",
		`from="bad*"`:               "host names",
		`from=""`:                   "not an IP address",
		`from="192.0.2.7/24"`:       "beyond its mask",
		`expiry-time="2099-01-01"`:  "YYYYMMDD",
		`expiry-time="00010101Z"`:   "YYYYMMDD",
		`permitopen="host"`:         "HOST:PORT",
		`permitopen="host:0"`:       "port number",
		`permitlisten="none"`:       "port number",
		`principals="ann"`:          "needs cert-authority",
		"# comment\r":               "CR or NUL",
		keyText(newKey(t)) + " x\r": "CR or NUL",
	} {
		f.authorize("# first", prefix+" "+keyText(key))
		if f.admits(key) {
			t.Errorf("%q: the key is admitted", prefix)
		}
		if problems := strings.Join(f.KeyProblems(), "\n"); !strings.Contains(problems, "authorized_keys:2: ") || !strings.Contains(problems, want) {
			t.Errorf("%q: got %q, want line 2 and %q", prefix, problems, want)
		}
	}
}

func TestWeakKeysAreRefused(t *testing.T) {
	modulus := new(big.Int).Lsh(big.NewInt(1), minRSABits-2)
	key, err := ssh.NewPublicKey(&rsa.PublicKey{N: modulus.SetBit(modulus, 0, 1), E: 65537})
	check(t, err)
	f := open(t)
	f.authorize(keyText(key))
	if f.admits(key) || !strings.Contains(f.log(), "authorized_keys:1") {
		t.Errorf("a 1023-bit key must be refused by name; the log has %q", f.log())
	}
}

func TestEditsApplyAtOnce(t *testing.T) {
	f := open(t)
	previous := newKey(t)
	// Each edit has the same size, and several fall within one tick of the file system's clock.
	for range 50 {
		key := newKey(t)
		f.authorize(keyText(key))
		if !f.admits(key) || f.admits(previous) {
			t.Fatal("a login missed an edit")
		}
		previous = key
	}
}

func TestSettledReadingNoticesChanges(t *testing.T) {
	for name, change := range map[string]func(*fixture) error{
		"removed":   func(f *fixture) error { return os.Remove(f.sshPath("authorized_keys")) },
		"emptied":   func(f *fixture) error { return os.Truncate(f.sshPath("authorized_keys"), 0) },
		"open home": func(f *fixture) error { return os.Chmod(f.config.Home, 0o777) },
	} {
		f := newFixture(t)
		f.authorize(keyText(newKey(t)))
		r := readKeyFiles(f.config)
		r.shaky = false // as it is once the files are a few seconds old
		if !r.holds() {
			t.Fatalf("%s: the reading is stale before any change", name)
		}
		if check(t, change(f)); r.holds() {
			t.Errorf("%s: the change went unnoticed", name)
		}
	}
}

func TestFilesThatOthersMayWriteAreRefused(t *testing.T) {
	for _, name := range []string{"authorized_keys", ".", ".."} {
		f, key := open(t), newKey(t)
		f.authorize(keyText(key))
		check(t, os.Chmod(f.sshPath(name), 0o707))
		if f.admits(key) || !strings.Contains(f.log(), "chmod go-w") {
			t.Errorf("%s is writable by all, and the log has %q", name, f.log())
		}
		if check(t, os.Chmod(f.sshPath(name), 0o755)); !f.admits(key) {
			t.Errorf("%s was put right, and the key is still refused", name)
		}
	}

	f, key, elsewhere := open(t), newKey(t), t.TempDir()
	check(t, os.WriteFile(elsewhere+"/keys", []byte(keyText(key)), 0o600))
	check(t, os.Symlink(elsewhere+"/keys", f.sshPath("authorized_keys")))
	if !f.admits(key) {
		t.Error("a link to a safe place is refused")
	}
	if check(t, os.Chmod(elsewhere, 0o777)); f.admits(key) {
		t.Error("a link into a directory that all may write is followed")
	}
}

func TestFilesOfOtherUsersAreRefused(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	f, key := open(t), newKey(t)
	f.authorize(keyText(key))
	path := f.sshPath("authorized_keys")
	if check(t, os.Chown(path, 12345, 0)); f.admits(key) {
		t.Error("another user's file is trusted")
	}
	check(t, os.Chown(path, 0, 12345))
	if check(t, os.Chmod(path, 0o660)); f.admits(key) {
		t.Error("a file that another group may write is trusted")
	}
}

func (f *fixture) writePair(name, passphrase string) ssh.PublicKey {
	public, private, err := ed25519.GenerateKey(nil)
	check(f.t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	if passphrase != "" {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte(passphrase))
	}
	check(f.t, err)
	return f.writeHalves(name, block, public)
}

func (f *fixture) writeHalves(name string, private *pem.Block, public any) ssh.PublicKey {
	key, err := ssh.NewPublicKey(public)
	check(f.t, err)
	f.write(name, string(pem.EncodeToMemory(private)))
	f.write(name+".pub", keyText(key)+" me@laptop\n")
	return key
}

func TestOwnPairsCount(t *testing.T) {
	f := open(t)
	old, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	der, err := x509.MarshalECPrivateKey(old)
	check(t, err)
	for name, key := range map[string]ssh.PublicKey{
		"plain":     f.writePair("id_ed25519", ""),
		"encrypted": f.writePair("id_work", "secret"),
		"PEM":       f.writeHalves("id_ecdsa", &pem.Block{Type: "EC PRIVATE KEY", Bytes: der}, &old.PublicKey),
	} {
		if !f.admits(key) {
			t.Errorf("the %s pair is refused: %s", name, f.log())
		}
	}
}

func TestOwnPairsThatDoNotCount(t *testing.T) {
	for name, spoil := range map[string]func(f *fixture, key string){
		"no private half":    func(f *fixture, _ string) { check(t, os.Remove(f.sshPath("id_x"))) },
		"junk private half":  func(f *fixture, _ string) { f.write("id_x", "junk") },
		"other private half": func(f *fixture, key string) { f.writePair("id_x", ""); f.write("id_x.pub", key) },
		"readable by all":    func(f *fixture, _ string) { check(t, os.Chmod(f.sshPath("id_x"), 0o644)) },
		"limited elsewhere":  func(f *fixture, key string) { f.authorize(`from="10.0.0.1" ` + key) },
		"on a refused line":  func(f *fixture, key string) { f.authorize(`command="x ` + key) },
		"commented out":      func(f *fixture, key string) { f.authorize("# " + key) },
		"an authority":       func(f *fixture, key string) { f.authorize("cert-authority " + key) },
		"list is untrusted": func(f *fixture, key string) {
			f.authorize("restrict " + key)
			check(t, os.Chmod(f.sshPath("authorized_keys"), 0o666))
		},
	} {
		f := open(t)
		key := f.writePair("id_x", "")
		f.login(key)
		if spoil(f, keyText(key)); f.admits(key) {
			t.Errorf("%s: the pair is admitted", name)
		}
	}
}

func TestOwnPairDoesNotOverrideANamedKey(t *testing.T) {
	f := open(t)
	key := f.writePair("id_x", "")
	f.authorize("# " + keyText(key))
	_, err := f.AddKey("ann", Watcher, keyText(key))
	check(t, err)
	f.authorize()
	if role := f.login(key).Role; role != Watcher {
		t.Errorf("the watcher became %s", role)
	}
}

func FuzzParseLine(f *testing.F) {
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
	f.Add(`restrict,command="a \"b\"",from="10.*,!::1",permitopen="[::1]:*" ` + key + " \x1b[2Jname")
	f.Fuzz(func(t *testing.T, line string) {
		if e, _ := parseLine(line); e != nil && strings.ContainsFunc(e.name, func(r rune) bool { return r < ' ' }) {
			t.Errorf("the name %q holds a control character", e.name)
		}
	})
}
