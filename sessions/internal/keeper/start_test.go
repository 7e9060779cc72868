package keeper

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/sys/pty"
	"github.com/panemux/panemux/internal/sys/unixsock"
	"github.com/panemux/panemux/sessions/internal/journal"
	"github.com/panemux/panemux/sessions/internal/procs"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func testSetting(t *testing.T) string { return fmt.Sprint("TEST=", t.Name(), os.Getpid()) }

// A puppet is a keeper that does only what the test has it do.
type puppet struct {
	t        *testing.T
	listener *net.UnixListener
	conn     *net.UnixConn
}

func (k *puppet) greet() {
	conn, err := k.listener.AcceptUnix()
	check(k.t, err)
	k.conn = conn
	check(k.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	check(k.t, send(conn, message{Kind: kindReady, Version: protocolVersion, PID: -1}))
}

// expect answers probes until a message comes, which must be of this kind.
func (k *puppet) expect(kind string) message {
	for {
		m, err := receive(k.conn)
		check(k.t, err)
		k.t.Cleanup(func() { closeAll(m.files) })
		switch {
		case m.ID == probeID:
			check(k.t, send(k.conn, message{Kind: kindStarted, ID: m.ID, Error: "no files"}))
		case m.Kind == kindLimits:
		case m.Kind == kind:
			return m
		default:
			k.t.Fatalf("got %+v, not %s", m, kind)
		}
	}
}

// startUnanswered has a puppet start a program for a client, and not say so. The outcome of Start comes on the channel.
func startUnanswered(t *testing.T) (k *puppet, pid int, outcome <-chan error) {
	config := Config{Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler)}
	listener, err := unixsock.Listen(config.socket())
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	master, slave, err := pty.Open(80, 24)
	check(t, err)
	file, err := journal.Create(1 << 20)
	check(t, err)

	failure := make(chan error, 1)
	go func() {
		defer slave.Close()
		c, _, err := Connect(config)
		if err == nil {
			t.Cleanup(func() {
				c.Forget("a")
				c.Close()
			})
			_, err = c.Start("a", launch.Command{Path: "/bin/sh", Args: []string{"sh", "-c", "trap '' HUP; exec sleep 1000"}, Env: append(os.Environ(), testSetting(t))}, master, slave, file)
		}
		failure <- err
	}()
	k = &puppet{t: t, listener: listener}
	k.greet()
	m := k.expect(kindStart)
	pid, err = m.Command.start(m.files[2], m.files[2])
	check(t, err)
	t.Cleanup(func() {
		_ = syscall.Kill(pid, syscall.SIGKILL)
		_, _ = syscall.Wait4(pid, nil, 0, nil)
	})
	return k, pid, failure
}

func TestProgramOfAKeeperThatDiedStartingItIsKept(t *testing.T) {
	k, pid, outcome := startUnanswered(t)
	k.conn.Close()
	k.greet()
	check(t, <-outcome)
	if m := k.expect(kindAdopt); m.PID != pid {
		t.Errorf("process %d was handed over, not %d", m.PID, pid)
	}
}

func TestProgramThatIsStartedTooLateIsEnded(t *testing.T) {
	k, pid, outcome := startUnanswered(t)
	if err := <-outcome; err == nil || !strings.Contains(err.Error(), "has not answered") {
		t.Fatalf("Start gave %v", err)
	}
	check(t, send(k.conn, message{Kind: kindStarted, ID: "a", PID: pid}))
	k.expect(kindForget)
	if procs.AnyHas(testSetting(t)) {
		t.Error("the program was forgotten, and runs")
	}
}
