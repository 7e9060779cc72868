package sshd

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	gossh "golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/internal/audit"
	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
)

// These tests send what only a library client can. Package integration has the
// stock clients, and everything that needs a session.

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience only bounds failures.
const patience = 60 * time.Second

// A door is a Server on loopback with one owner's key.
type door struct {
	*Server
	t                 *testing.T
	addr, state, home string
	keys              *keys.Store
	owner             gossh.Signer
	stop              func()
}

func openDoor(t *testing.T, adjust ...func(*Server)) *door {
	t.Helper()
	// t.TempDir's names can be too long for a socket.
	root := must(filepath.EvalSymlinks(must(os.MkdirTemp("", "sshd"))(t)))(t)
	t.Cleanup(func() { os.RemoveAll(root) })
	d := &door{t: t, state: root + "/state", home: root + "/home"}
	check(t, errors.Join(os.Mkdir(d.state, 0o700), os.Mkdir(d.home, 0o700)))
	d.owner = d.authorize("")

	logFile := must(os.Create(d.state + "/log"))(t)
	log := slog.New(slog.NewTextHandler(logFile, &slog.HandlerOptions{Level: slog.LevelDebug}))
	d.keys = must(keys.Open(keys.Config{Dir: d.state, Log: log}))(t)
	sv := &service.Service{
		Keys:     d.keys,
		Launcher: must(launch.New(launch.Config{Shell: "/bin/sh", StateDir: d.state, Workspace: d.home}))(t),
		Audit:    must(audit.Open(d.state+"/audit", log))(t),
		Log:      log,
	}
	d.Server = must(New(Config{Service: &verbs.Service{Service: sv}, StateDir: d.state}))(t)
	for _, f := range adjust {
		f(d.Server)
	}

	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	d.addr = listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- d.Serve(ctx, listener) }()
	d.stop = sync.OnceFunc(func() {
		cancel()
		check(t, receive(t, served))
	})
	t.Cleanup(func() {
		d.stop()
		if text := d.read("log"); strings.Contains(text, "panic") {
			t.Errorf("the server panicked:\n%s", text)
		}
		check(t, errors.Join(d.keys.Close(), sv.Audit.Close(), logFile.Close()))
	})
	return d
}

func newKey(t *testing.T) gossh.Signer {
	t.Helper()
	_, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	return must(gossh.NewSignerFromKey(private))(t)
}

// authorize adds a new key to authorized_keys, with options.
func (d *door) authorize(options string) gossh.Signer {
	key := newKey(d.t)
	file := must(os.OpenFile(d.state+"/authorized_keys", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))(d.t)
	must(fmt.Fprintf(file, "%s %s", options, gossh.MarshalAuthorizedKey(key.PublicKey())))(d.t)
	check(d.t, file.Close())
	return key
}

func (d *door) addKey(name string, role keys.Role) gossh.Signer {
	key := newKey(d.t)
	must(d.keys.AddKey(name, role, string(gossh.MarshalAuthorizedKey(key.PublicKey()))))(d.t)
	return key
}

func (d *door) shareToken() string {
	_, token, err := d.keys.AddShare(keys.Local(), keys.ShareRequest{Session: "shared", Write: true, Life: time.Hour})
	check(d.t, err)
	return token
}

func (d *door) read(stateFile string) string {
	return string(must(os.ReadFile(filepath.Join(d.state, stateFile)))(d.t))
}

func (d *door) clientConfig(user string, signers ...gossh.Signer) *gossh.ClientConfig {
	return &gossh.ClientConfig{
		User:            user,
		Auth:            []gossh.AuthMethod{gossh.PublicKeys(signers...)},
		HostKeyCallback: gossh.FixedHostKey(d.keys.HostKey().PublicKey()),
	}
}

func (d *door) dial(config *gossh.ClientConfig) (*gossh.Client, error) {
	socket := d.socket()
	conn, channels, requests, err := gossh.NewClientConn(socket, d.addr, config)
	if err != nil {
		return nil, err
	}
	return gossh.NewClient(conn, channels, requests), nil
}

// socket connects to the door, with a deadline that turns a hang into a failure.
func (d *door) socket() net.Conn { return dialSocket(d.t, "tcp", d.addr) }

func dialSocket(t *testing.T, network, address string) net.Conn {
	t.Helper()
	socket := must(net.Dial(network, address))(t)
	t.Cleanup(func() { socket.Close() })
	check(t, socket.SetDeadline(time.Now().Add(patience)))
	return socket
}

func (d *door) login(key gossh.Signer) *gossh.Client {
	d.t.Helper()
	return must(d.dial(d.clientConfig("anyone", key)))(d.t)
}

// run returns both outputs of a command, and its status.
func run(t *testing.T, client *gossh.Client, line string) (string, int) {
	t.Helper()
	return finish(t, must(client.NewSession())(t), line)
}

func finish(t *testing.T, session *gossh.Session, line string) (string, int) {
	t.Helper()
	output, err := session.CombinedOutput(line)
	if exit, ok := errors.AsType[*gossh.ExitError](err); ok {
		return string(output), exit.ExitStatus()
	}
	check(t, err)
	return string(output), 0
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func receive[T any](t *testing.T, values <-chan T) T {
	t.Helper()
	select {
	case value := <-values:
		return value
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

// eventually is for the server's clean-up, of which a client hears nothing.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}

func expectIn(t *testing.T, text any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(text), want) {
		t.Errorf("%q is missing from: %v", want, text)
	}
}

func expectNotIn(t *testing.T, text, secret string) {
	t.Helper()
	if strings.Contains(text, secret) {
		t.Errorf("%q is in: %s", secret, text)
	}
}

// expectDropped waits until the server, not the test's deadline, ends the connection.
func expectDropped(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the server kept the connection")
	}
}
