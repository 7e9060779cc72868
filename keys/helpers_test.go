package keys

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/crypto/ssh"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var here = netip.MustParseAddr("192.0.2.7")

// fixture is a store with a home directory of its own, and its log.
type fixture struct {
	*Store
	t      *testing.T
	config Config

	mu     sync.Mutex
	logged bytes.Buffer
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t}
	f.config = Config{Dir: t.TempDir(), Home: t.TempDir(), Log: slog.New(slog.NewTextHandler(f, nil))}
	check(t, os.Mkdir(f.sshPath(""), 0o700))
	return f
}

func open(t *testing.T) *fixture { return newFixture(t).start() }

// start opens the store; a second call is a restart.
func (f *fixture) start() *fixture {
	f.t.Helper()
	store, err := Open(f.config)
	check(f.t, err)
	f.t.Cleanup(func() { store.Close() })
	f.Store = store
	return f
}

func (f *fixture) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.logged.Write(p)
}

func (f *fixture) log() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.logged.String()
}

func (f *fixture) sshPath(name string) string { return filepath.Join(f.config.Home, ".ssh", name) }

func (f *fixture) write(name, text string) {
	f.t.Helper()
	check(f.t, os.WriteFile(f.sshPath(name), []byte(text), 0o600))
}

func (f *fixture) authorize(lines ...string) {
	f.t.Helper()
	f.write("authorized_keys", strings.Join(lines, "\n")+"\n")
}

func (f *fixture) admits(key ssh.PublicKey) bool {
	_, err := f.LoginKey(key, "anyone", here)
	return err == nil
}

func (f *fixture) login(key ssh.PublicKey) Identity {
	f.t.Helper()
	who, err := f.LoginKey(key, "anyone", here)
	check(f.t, err)
	return who
}

// loginWith logs in with a new key that has the given options.
func (f *fixture) loginWith(options string) Identity {
	f.t.Helper()
	key := newKey(f.t)
	f.authorize(options + " " + keyText(key))
	return f.login(key)
}

func (f *fixture) loginToken(token string) Identity {
	f.t.Helper()
	who, err := f.LoginToken(token, here)
	check(f.t, err)
	return who
}

func (f *fixture) token(name string, role Role, life time.Duration) string {
	f.t.Helper()
	_, token, err := f.AddToken(name, role, life)
	check(f.t, err)
	return token
}

func (f *fixture) share(request ShareRequest) (ShareInfo, string) {
	f.t.Helper()
	info, token, err := f.AddShare(Local(), request)
	check(f.t, err)
	return info, token
}

func (f *fixture) watch(who Identity) context.Context {
	ctx, cancel := f.Watch(f.t.Context(), who)
	f.t.Cleanup(cancel)
	return ctx
}

func newSigner(t *testing.T) ssh.Signer {
	t.Helper()
	_, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	signer, err := ssh.NewSignerFromKey(private)
	check(t, err)
	return signer
}

func newKey(t *testing.T) ssh.PublicKey { return newSigner(t).PublicKey() }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func wantRevoked(ctx context.Context, t *testing.T) {
	t.Helper()
	select {
	case <-ctx.Done():
		if cause := context.Cause(ctx); !errors.Is(cause, ErrRevoked) {
			t.Errorf("the watch ended with %v", cause)
		}
	case <-time.After(30 * time.Second):
		t.Error("the watch did not end")
	}
}
