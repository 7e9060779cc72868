//go:build bench

package bench

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/gorilla/websocket"
	"golang.org/x/sys/unix"

	"github.com/panemux/panemux/integration/internal/harness"
)

// A viewer takes output as fast as it comes, and draws nothing.
type viewer struct {
	t        *testing.T
	read     func() ([]byte, error)
	write    func([]byte) error
	close    func()
	deadline func(time.Time) error // of reads; only for a viewer in a PTY
	received int
}

func (v *viewer) send(keys string) { harness.Check(v.t, v.write([]byte(keys))) }

// await reads until text has come. It may be called from any goroutine.
func (v *viewer) await(text string) {
	defer time.AfterFunc(harness.Patience, v.close).Stop()
	var recent []byte
	for !bytes.Contains(recent, []byte(text)) {
		data, err := v.read()
		if err != nil {
			v.t.Errorf("no %q after %q: %v", text, recent[max(0, len(recent)-200):], err)
			return
		}
		v.received += len(data)
		recent = append(recent[:copy(recent, recent[max(0, len(recent)-len(text)):])], data...)
	}
}

// drain reads for a while, as a terminal would between keys.
func (v *viewer) drain(d time.Duration) {
	harness.Check(v.t, v.deadline(time.Now().Add(d)))
	for data, err := v.read(); err == nil; data, err = v.read() {
		v.received += len(data)
	}
	harness.Check(v.t, v.deadline(time.Time{}))
}

func viewInPTY(t *testing.T, cmd *exec.Cmd) *viewer {
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: cols, Rows: rows})
	harness.Check(t, err)
	master = pollable(t, master)
	buffer := make([]byte, 64<<10)
	v := &viewer{
		t:     t,
		read:  func() ([]byte, error) { n, err := master.Read(buffer); return buffer[:max(n, 0)], err },
		write: func(p []byte) error { _, err := master.Write(p); return err },
		close: func() { _ = cmd.Process.Kill() },

		deadline: master.SetReadDeadline,
	}
	t.Cleanup(func() {
		v.close()
		master.Close()
		_ = cmd.Wait()
	})
	return v
}

// pollable replaces a file by one whose reads can have a deadline.
func pollable(t *testing.T, file *os.File) *os.File {
	defer file.Close()
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	harness.Check(t, errors.Join(err, unix.SetNonblock(fd, true)))
	return os.NewFile(uintptr(fd), file.Name())
}

// viewByTtyd speaks ttyd's protocol, in which a message that starts with "0" is input or output.
func viewByTtyd(t *testing.T, port int, script string) *viewer {
	dialer := websocket.Dialer{Subprotocols: []string{"tty"}}
	conn, response, err := dialer.Dial("ws://"+loopback(port)+"/ws?arg="+url.PathEscape(script), nil)
	harness.Check(t, err)
	response.Body.Close()
	harness.Check(t, conn.WriteMessage(websocket.BinaryMessage, fmt.Appendf(nil, `{"AuthToken":"","columns":%d,"rows":%d}`, cols, rows)))
	var message bytes.Buffer
	v := &viewer{t: t, close: func() { conn.Close() }}
	v.write = func(p []byte) error { return conn.WriteMessage(websocket.BinaryMessage, append([]byte("0"), p...)) }
	v.read = func() ([]byte, error) {
		_, reader, err := conn.NextReader()
		if message.Reset(); err == nil {
			_, err = message.ReadFrom(reader)
		}
		if output, ok := bytes.CutPrefix(message.Bytes(), []byte("0")); ok {
			return output, err
		}
		return nil, err
	}
	t.Cleanup(v.close)
	return v
}
