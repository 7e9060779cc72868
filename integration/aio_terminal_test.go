package integration

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/integration/internal/harness"
)

// aioTerminal is a client of /v1/shell/ws.
type aioTerminal struct {
	t    *testing.T
	conn *websocket.Conn
}

type aioMessage struct {
	Type            string
	Data, Timestamp any
}

func dialAIOTerminal(c *httpClient, id string) aioTerminal {
	c.t.Helper()
	conn, status := c.dial("v1/shell/ws?session_id=" + url.QueryEscape(id))
	if conn == nil {
		c.t.Fatalf("/v1/shell/ws: status %d", status)
	}
	return aioTerminal{c.t, conn}
}

func (a aioTerminal) send(kind string, data any) {
	a.t.Helper()
	harness.Check(a.t, a.conn.WriteJSON(map[string]any{"type": kind, "data": data}))
}

func (a aioTerminal) next() (m aioMessage) {
	a.t.Helper()
	harness.Check(a.t, a.conn.SetReadDeadline(time.Now().Add(harness.Patience)))
	kind, frame, err := a.conn.ReadMessage()
	if err != nil || kind != websocket.TextMessage || json.Unmarshal(frame, &m) != nil {
		a.t.Fatalf("got %.200q, error %v", frame, err)
	}
	return m
}

// expect returns the data of the next message that is not output or a ping.
func (a aioTerminal) expect(kind string) string {
	a.t.Helper()
	for {
		switch m := a.next(); m.Type {
		case kind:
			return fmt.Sprint(m.Data)
		case "output", "ping":
		default:
			a.t.Fatalf("got %+v, want %s", m, kind)
		}
	}
}

// run types a line, and returns the output up to until.
func (a aioTerminal) run(line, until string) string {
	a.t.Helper()
	a.send("input", line+"\n")
	var output strings.Builder
	for searched := 0; !strings.Contains(output.String()[searched:], until); {
		searched = max(0, output.Len()-len(until))
		if m := a.next(); m.Type == "output" {
			output.WriteString(m.Data.(string))
		}
	}
	return output.String()
}

func TestAIOTerminalReconnects(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	c := ownerHTTPClient(t, s.URL)

	first := dialAIOTerminal(c, "null")
	first.send("resize", map[string]int{"cols": 91, "rows": 27})
	id := first.expect("session_id")
	first.expect("ready")
	first.run(`kept=yes; stty size`, "27 91")
	first.conn.Close()
	s.AwaitViewers(id, 0)

	second := dialAIOTerminal(c, id)
	if again := second.expect("session_id"); again != id {
		t.Errorf("reconnected to %s, not %s", again, id)
	}
	second.expect("ready")
	if history := second.expect("restore_output"); !strings.Contains(history, "27 91") {
		t.Errorf("restore_output is %q", history)
	}
	second.expect("terminal_restored")
	second.run(`echo "<$kept>"`, "<yes>")
	second.send("input", "exit\n")
	awaitCloseCode(t, second.conn, 4001)

	lost := dialAIOTerminal(c, "no-such-id")
	if sentence := lost.expect("error"); !strings.Contains(sentence, "no-such-id") {
		t.Errorf("error %q", sentence)
	}
	awaitCloseCode(t, lost.conn, 4004)
}

func TestAIOTerminalGetsEveryCharacterWhole(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	terminal := dialAIOTerminal(ownerHTTPClient(t, harness.Start(t).URL), "")
	terminal.run(`stty -echo; printf '\141\142\342'; read; printf '\224\200c\377d\n'`, "ab")
	if output := terminal.run("", "d\r\n"); !strings.HasPrefix(output, "─c\uFFFDd") {
		t.Errorf("got %q", output)
	}

	output := terminal.run(`seq -f '─%.0f😀' 150000; echo end$((1+1))`, "end2")
	var want strings.Builder
	for i := range 150000 {
		fmt.Fprintf(&want, "─%d😀\r\n", i+1)
	}
	if !strings.Contains(output, want.String()) {
		t.Errorf("%d bytes of output do not hold the %d printed", len(output), want.Len())
	}

	terminal.run(`stty raw; echo go$((1+1)); head -c 1000000 | wc -c`, "go2")
	terminal.run(strings.Repeat("x", 999_999), "1000000")
}

func TestAIOTerminalSurvivesBadMessages(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	terminal := dialAIOTerminal(ownerHTTPClient(t, s.URL), "")
	id := terminal.expect("session_id")
	terminal.expect("ready")
	for _, frame := range []string{
		"typed\n", `["typed"]`, `{"type":"typed"}`, `{"type":"input","data":["typed"]}`, `{"type":"input"}`,
		`{"type":"resize","data":{"cols":99999,"rows":1}}`, `{"type":"resize","data":{"cols":0,"rows":0}}`, `{"type":"resize","data":"typed"}`,
	} {
		harness.Check(t, terminal.conn.WriteMessage(websocket.TextMessage, []byte(frame)))
		terminal.expect("error")
	}
	for _, frame := range []string{`{"type":"pong","timestamp":1}`, `{"type":"pong","data":{"timestamp":1}}`, `{"type":"ping","timestamp":77}`} {
		harness.Check(t, terminal.conn.WriteMessage(websocket.TextMessage, []byte(frame)))
	}
	if stamp := terminal.expect("pong"); stamp != "77" {
		t.Errorf("pong %s", stamp)
	}
	terminal.run("stty size", "40 120")
	if screen := s.Do("capture", id); strings.Contains(screen, "typed") {
		t.Errorf("a bad message was typed:\n%s", screen)
	}

	_ = terminal.conn.WriteMessage(websocket.TextMessage, make([]byte, 17<<20)) // the server may hang up midway
	s.AwaitViewers(id, 0)
	s.Do("run", id, "--", "true")
}

func TestAIOTerminalOfAReadOnlyGuest(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	id := s.New()
	share := shareForWeb(t, s, id)
	guest := dialAIOTerminal(newHTTPClient(t, s.URL, "X-AIO-API-Key: "+share.Token), id)
	for _, kind := range []string{"session_id", "ready", "restore_output", "terminal_restored"} {
		guest.expect(kind)
	}
	guest.send("resize", map[string]int{"cols": 50, "rows": 10})
	guest.send("input", "typed\n")
	if sentence := guest.expect("error"); !strings.Contains(sentence, "read-only") {
		t.Errorf("error %q", sentence)
	}
	s.Do("send", id, "stty size", "--enter")
	for seen := ""; !strings.Contains(seen, "120"); {
		seen += guest.expect("output")
	}
	s.Do("revoke", share.ID)
	awaitCloseCode(t, guest.conn, 4003)
}
