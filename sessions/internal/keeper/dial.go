package keeper

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/sys/spawn"
	"github.com/panemux/panemux/internal/sys/unixsock"
	"github.com/panemux/panemux/sessions/internal/procs"
)

// A greeting is a new connection to a keeper, and what the keeper said on it.
type greeting struct {
	conn         *net.UnixConn
	pid, version int
	held         []message
	archive      archive.Limits
}

// reach connects to a keeper, and tells it how to stand in for this server.
func reach(config Config) (greeting, error) {
	g, err := findOrStart(config)
	if err == nil {
		_ = send(g.conn, message{Kind: kindLimits, Archive: config.Archive}) // If it has died, the next is told.
	}
	return g, err
}

// findOrStart reaches the state directory's keeper, and starts one if there is none.
func findOrStart(config Config) (greeting, error) {
	socket := config.socket()
	awaitMending(socket)
	conn, err := unixsock.Dial(socket)
	if err == nil {
		var g greeting
		if g, err = readGreeting(conn); err == nil {
			return g, nil
		}
	}
	if !isGone(err) {
		// Replacing a keeper that is merely slow would strand its sessions.
		return greeting{}, err
	}
	if conn, err = start(config, socket); err != nil {
		return greeting{}, fmt.Errorf("start the keeper: %w", err)
	}
	return readGreeting(conn)
}

// awaitMending gives a keeper whose socket has just been deleted the time to make it again.
func awaitMending(socket string) {
	deadline := time.Now().Add(3 * mendInterval)
	for unixsock.Missing(socket) && time.Now().Before(deadline) && procs.AnyHas(socketSetting(socket)) {
		time.Sleep(mendInterval / 10)
	}
}

// socketSetting is the variable that tells a keeper where it listens, and tells it from other keepers.
func socketSetting(socket string) string {
	path, _ := filepath.Abs(socket) // Without a working directory the socket is out of reach anyway.
	return socketVariable + "=" + path
}

// isGone also covers a keeper that was leaving just as we connected.
func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) || errors.Is(err, net.ErrClosed) || errors.Is(err, io.EOF)
}

// start connects before the keeper runs, so that there is nothing to poll for, and so that
// the keeper leaves again if this process dies first.
func start(config Config, socket string) (*net.UnixConn, error) {
	listener, err := unixsock.Listen(socket)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	inherited, err := listener.File()
	if err != nil {
		return nil, err
	}
	defer inherited.Close()
	conn, err := unixsock.Dial(socket)
	if err != nil {
		return nil, err
	}

	cmd := spawn.Orphan(config.Command)
	cmd.Dir = "/"
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PANEMUX_") }) // The token is one.
	cmd.Env = append(cmd.Env, socketSetting(socket))
	cmd.ExtraFiles = []*os.File{inherited}
	if err := cmd.Run(); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func readGreeting(conn *net.UnixConn) (greeting, error) {
	g := greeting{conn: conn}
	for {
		_ = conn.SetReadDeadline(time.Now().Add(answerTimeout))
		m, err := receive(conn)
		switch {
		case err != nil:
		case m.Kind == kindReady:
			g.pid, g.version, g.archive = m.PID, m.Version, m.Archive
			return g, conn.SetReadDeadline(time.Time{})
		case m.Kind != kindHeld:
			closeAll(m.files)
		default:
			g.held = append(g.held, m)
			if len(m.files) != 2 {
				err = fmt.Errorf("%w: raise the limit (ulimit -n)", syscall.EMFILE)
			}
		}
		if err != nil {
			g.closeFiles()
			conn.Close()
			return greeting{}, fmt.Errorf("take the sessions from the keeper: %w", err)
		}
	}
}

func (g greeting) closeFiles() {
	for _, m := range g.held {
		closeAll(m.files)
	}
}
