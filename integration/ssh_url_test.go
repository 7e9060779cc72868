package integration

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

// A laptop has an ssh that knows the server as "box", and a network that the test can take away.
type laptop struct {
	t      *testing.T
	server *harness.Server
	dir    string
	held   atomic.Bool // a connection is getting no answer

	mu      sync.Mutex
	port    int             // where connections lead; with 0, nowhere
	network context.Context // ends with the connections made on it
	cut     context.CancelFunc
}

func newLaptop(t *testing.T, server *harness.Server, key string) *laptop {
	l := &laptop{t: t, server: server, dir: harness.TempDir(t), cut: func() {}}
	l.changeNetwork(server.SSHPort)
	_, port, _ := net.SplitHostPort(serveConnections(t, "tcp", "127.0.0.1:0", l.carry))
	// ssh finds its configuration through the account database, and not through HOME.
	wrapper := fmt.Sprintf("#!/bin/sh\nexec %s -F %s/config \"$@\"\n", harness.Need(t, "ssh"), l.dir)
	config := fmt.Sprintf(`Host box
		HostName 127.0.0.1
		Port %s
		IdentityFile %s
		IdentitiesOnly yes
		IdentityAgent none
		UserKnownHostsFile %s/known_hosts
		StrictHostKeyChecking accept-new
		RequestTTY force
		RemoteCommand attach --create habit
`, port, key, l.dir)
	harness.Check(t, os.WriteFile(filepath.Join(l.dir, "config"), []byte(config), 0o600))
	// A descriptor that a parallel test's fork inherited would make the script busy, so another process writes it.
	harness.Output(t, exec.Command("sh", "-c", `printf %s "$1" >"$0" && chmod +x "$0"`, filepath.Join(l.dir, "ssh"), wrapper))
	return l
}

func (l *laptop) changeNetwork(port int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut()
	l.held.Store(false)
	l.port = port
	l.network, l.cut = context.WithCancel(l.t.Context())
}

// goOffline returns once the client is waiting on a connection that leads nowhere.
func (l *laptop) goOffline() {
	l.changeNetwork(0)
	harness.Eventually(l.t, func() error {
		if !l.held.Load() {
			return errors.New("the client has not tried to reconnect")
		}
		return nil
	})
}

func (l *laptop) carry(near net.Conn) {
	l.mu.Lock()
	port, network := l.port, l.network
	l.mu.Unlock()
	context.AfterFunc(network, func() { near.Close() })
	if port == 0 {
		l.held.Store(true)
		<-network.Done()
		return
	}
	defer near.Close()
	far, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(far, near)
		far.Close()
	}()
	_, _ = io.Copy(near, far)
}

// command is `panemux --url ssh://box args`, with no way to the state directory.
func (l *laptop) command(args ...string) *exec.Cmd {
	cmd := exec.Command("env", append([]string{
		"PATH=" + l.dir + ":" + os.Getenv("PATH"), "PANEMUX_STATE_DIR=" + l.dir, l.server.Binary, "--url", "ssh://box",
	}, args...)...)
	cmd.Env = l.server.Env
	return cmd
}

func TestSSHURLResumesWithNothingLostOrDoubled(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	l, term := newLaptop(t, server, server.Key), server.Terminal(100, 24)
	term.Start(l.command("attach", "--create", "work"))
	term.Await(`^\$`)
	term.Enter("seq -f n%g 1 100")
	term.Await(`^n100$`)

	l.goOffline()
	term.Await(`reconnecting`)
	server.Do("send", "work", "seq -f n%g 101 200", "--enter", "--await", "^n200")
	term.Enter("seq -f n%g 201 300")
	server.Signal(syscall.SIGKILL)
	server.Start()
	l.changeNetwork(server.SSHPort)
	term.Await(`^n300$`)
	lines := regexp.MustCompile(`(?m)^n(\d+)$`).FindAllStringSubmatch(term.History(), -1)
	for i, line := range lines {
		if line[1] != strconv.Itoa(i+1) {
			t.Fatalf("line %d is %s, in\n%s", i+1, line[0], term.History())
		}
	}

	l.goOffline()
	term.Type("\x03")
	term.Await(`gave up reconnecting.*\nstatus=125`)
}

func TestALinkThatFailsUnderAnOverlayLosesOnlyTheOverlay(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	server.New("--name", "before", "--", "sh", "-c", "echo been here; exec cat")
	work := server.New("--name", "work", "--", "sh", "-c", "seq 60; exec cat")
	l, term := newLaptop(t, server, server.Key), server.Terminal(100, 24)
	term.Start(l.command("attach", "before"))
	term.Await(`^been here$`)
	term.Type(prefixKey + "n")
	term.Await(`^60$`)
	term.Type(prefixKey + "[")
	term.Await(`\[copy `)

	l.goOffline()
	term.Await(`reconnecting`)
	term.Type("kkq")
	l.goOffline() // By its next try, the client has read the keys.
	l.changeNetwork(server.SSHPort)
	term.Await(`No keys were sent`)
	term.Enter("after")
	term.Await(`^60\nafter\nafter$`)
	awaitSameScreen(t, server, work, term)
	wantOnce(t, term.History(), "\n2\n")

	l.goOffline()
	server.Do("close", work)
	l.changeNetwork(server.SSHPort)
	server.AwaitViewers("before", 1)
}

func TestSSHURLAsksNothingWhileReconnecting(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	l, term := newLaptop(t, server, server.Key), server.Terminal(200, 24)
	harness.Output(t, exec.Command("sed", "-i", "s/accept-new/ask/", filepath.Join(l.dir, "config")))
	term.Start(l.command("new"))
	term.Await(`Are you sure you want to continue`)
	term.Enter("yes")
	term.Await(`^\$`)

	harness.Check(t, os.Remove(filepath.Join(l.dir, "known_hosts")))
	l.changeNetwork(server.SSHPort)
	term.Await(`Host key verification failed.*run the command again.*\nstatus=125`)
}

func TestSSHURLHasOnlyTheRightsOfItsKey(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	server.New("--name", "wall", "--", "cat")
	withKey := func(options string) *laptop {
		key, line := spareKey(t)
		authorizeLine(t, server, options+" "+line)
		return newLaptop(t, server, key)
	}
	expectResult(t, harness.Run(t, withKey(`command="new"`).command("list")), 125, "may only run its forced command")
	expectResult(t, harness.Run(t, withKey("no-pty").command("new", "-d")), 125, "may not have a terminal")
	if all := server.List(); len(all) != 1 {
		t.Errorf("the sessions are %+v", all)
	}

	key, line := spareKey(t)
	var share struct{ ID string }
	harness.Check(t, json.Unmarshal([]byte(server.Do("share", "wall", "--json", "--key", line)), &share))
	guest, term := newLaptop(t, server, key), server.Terminal(100, 24)
	expectResult(t, harness.Run(t, guest.command("send", "wall", "x")), 125, "the share is read-only")
	term.Start(guest.command("attach", "wall"))
	server.AwaitViewers("wall", 1)
	server.Do("revoke", share.ID)
	term.Await(`(?s)revoked.*status=125`)
}

func TestSSHURLThroughOpenSSH(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "cat")
	openSSH := startOpenSSH(t)
	key, line := spareKey(t)
	// This stands for start-up files, which set variables and may well print.
	profile := fmt.Sprintf(`command="printf welcome; PATH=%s PANEMUX_STATE_DIR=%s $SSH_ORIGINAL_COMMAND" `, filepath.Dir(server.Binary), server.StateDir)
	harness.Check(t, os.WriteFile(openSSH.keyFile+".pub", []byte(profile+line), 0o600))
	l := newLaptop(t, server, key)
	port, _ := strconv.Atoi(openSSH.port)
	l.changeNetwork(port)
	if list := harness.Output(t, l.command("list")); !strings.Contains(list, id) {
		t.Errorf("the list is %q", list)
	}
	server.Signal(syscall.SIGTERM)
	expectResult(t, harness.Run(t, l.command("list")), 125, "no server is running")
}
