package integration

import (
	"encoding/binary"
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/panemux/panemux/integration/internal/harness"
)

// rawFrame is written apart from package mux, so that the wire format is tested as it is documented.
func rawFrame(kind byte, payload string) string {
	return string(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(payload)))) + payload
}

func TestFramesOnTheWire(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "cat")
	conn, err := net.Dial("unix", filepath.Join(server.StateDir, "server.sock"))
	harness.Check(t, err)
	session, err := yamux.Client(conn, nil)
	harness.Check(t, err)
	defer session.Close()

	attach := rawFrame(1, `{"args":["attach","`+id+`"],"cols":120,"rows":40}`)
	for _, c := range []struct{ send, want, exit string }{
		{rawFrame(1, `{"args":["help"],"later":true}`) + rawFrame(200, "skipped"), "Join a session", `{"status":0}`},
		{rawFrame(1, `{"args":["attach","nope"]}`), "no such session", `{"status":125,"code":4004,"reason":"no_such_session"}`},
		{rawFrame(1, `{"args":["new","--","/dev/null"]}`), "cannot start", `{"status":125,"code":1011,"reason":"attach_spawn_failed"}`},
		{rawFrame(1, `{"args":["new","--","sh","-c","exit 4"]}`), `"attached"`, `{"status":4,"code":4001,"reason":"pty_dead"}`},
		{rawFrame(1, `{"args":["frob"]}`), "not a verb", `{"status":125}`},
		{rawFrame(1, `{"args":`), "malformed frame: OPEN", `{"status":125}`},
		{rawFrame(1, `{}`), "no args", `{"status":125}`},
		{rawFrame(1, `{"args":["list"],"cols":-1,"rows":9}`), "not between", `{"status":125}`},
		{rawFrame(2, "typed"), "starts with OPEN", `{"status":125}`},
		{"\x01\xff\xff\xff\xff", "over the limit", `{"status":125}`},
		{attach + rawFrame(4, "typed"), "malformed frame: RESIZE", `{"status":125}`},
		{attach + rawFrame(4, `{"cols":70000,"rows":1}`), "not between", `{"status":125}`},
		{attach + attach, "second OPEN", `{"status":125}`},
		{attach + "\x02\x7f\x00\x00\x00typed", "over the limit", `{"status":125}`},
	} {
		stream, err := session.OpenStream()
		harness.Check(t, err)
		harness.Check(t, stream.SetDeadline(time.Now().Add(harness.Patience)))
		_, err = io.WriteString(stream, c.send)
		harness.Check(t, err)
		got, err := io.ReadAll(stream)
		if err != nil || !strings.Contains(string(got), c.want) || !strings.HasSuffix(string(got), rawFrame(7, c.exit)) {
			t.Errorf("%q gave %q, %v", c.send, got, err)
		}
		stream.Close()
	}
	if info := server.Info(id); info.Offset != 0 || info.Cols != 120 {
		t.Errorf("afterwards the session is %+v", info)
	}
}

func TestStreamsAreLimited(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	client := server.Dial()
	for range 256 {
		harness.Open(t, client, 0, 0, "events", "--snapshot").Await("snapshot")
	}
	refused := harness.Open(t, client, 0, 0, "list")
	refused.Finish()
	wantMatch(t, refused.Stderr, "has 256 streams open")
	harness.Verb(t, server.Dial(), "list")
}
