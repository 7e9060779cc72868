package aio

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/websock"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

const (
	maxMessage = 16 << 20

	heartbeatInterval = 20 * time.Second
	// silenceLimit is how long a peer may neither send nor read. Clients answer
	// WebSocket pings by themselves, so one that ignores JSON pings is not dropped.
	silenceLimit = 90 * time.Second
)

// message is a frame of /v1/shell/ws, from the server.
type message struct {
	Type      string `json:"type"`
	Data      any    `json:"data"`
	Timestamp any    `json:"timestamp,omitempty"`
}

// terminal is one connection to /v1/shell/ws.
type terminal struct {
	conn    *websocket.Conn
	writing sync.Mutex // conn takes one writer at a time

	shell  service.Shell
	viewer service.Viewer
	fresh  bool // the session is made for this connection
}

// Terminal serves a session over a WebSocket: a new one, or the one that session_id names.
func (a *API) Terminal(c *Call) (err error) {
	id := c.Request.URL.Query().Get("session_id")
	t := &terminal{fresh: id == "" || id == "null" || id == "undefined"} // The documented sample sends "null" when it has stored no id.
	if t.fresh {
		err = a.service.Authorize(c.Caller, keys.Create, "") // Nothing is started for a handshake that fails.
	} else {
		t.shell, err = a.service.Shell(c.Caller, id)
	}
	if errors.Is(err, keys.ErrDenied) || errors.Is(err, keys.ErrRevoked) {
		return err
	}
	// Any other failure is told on the socket: a browser cannot read a refused handshake.
	var upgradeErr error
	if t.conn, upgradeErr = websock.Upgrade(c.Writer, c.Request); upgradeErr != nil {
		return nil
	}
	t.conn.SetReadLimit(maxMessage)
	if err == nil {
		err = a.attach(c, t)
	}
	if err != nil {
		t.complain(err)
		why := verbs.ExitFor(err)
		websock.Refuse(t.conn, cmp.Or(why.Code, websocket.CloseTryAgainLater), why.Reason) // Without a code, a limit was reached.
		return nil
	}
	defer t.viewer.Leave()
	a.serveTerminal(c.context(), t)
	return nil
}

func (a *API) attach(c *Call, t *terminal) (err error) {
	options := sessions.ViewerOptions{Exact: true}
	if t.fresh {
		if t.shell, _, err = a.service.OpenShell(c.Caller, "", ""); err != nil {
			return err
		}
		options.Since = new(int64(0))
	}
	if !a.service.May(c.Caller, keys.Type, t.shell.ID) {
		options.Size = sessions.Size{Cols: t.shell.Cols, Rows: t.shell.Rows}
	}
	if t.viewer, err = a.service.Attach(c.Caller, t.shell.ID, options); err == nil {
		t.viewer.SetLooking(true)
	}
	return err
}

// survive, deferred in a goroutine, keeps a panic there from ending the server.
func (a *API) survive() {
	if cause := recover(); cause != nil {
		a.service.Log.Error("panic in the AIO API", "cause", cause, "stack", string(debug.Stack()))
	}
}

func (a *API) serveTerminal(parent context.Context, t *terminal) {
	ctx, cancel := context.WithCancel(parent)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer t.conn.Close()
	reading := make(chan struct{})
	workers.Go(func() {
		defer close(reading)
		defer cancel()
		defer a.survive()
		t.receive(ctx)
	})
	workers.Go(func() {
		defer cancel()
		t.beat(ctx)
	})
	err := t.transmit(ctx)
	cancel()

	var why verbs.Exit
	switch {
	case errors.Is(err, io.EOF):
		t.viewer.Dismiss()
		why = verbs.ExitFor(sessions.ErrExited)
	case !errors.Is(err, context.Canceled):
		t.complain(err)
		why = verbs.ExitFor(err)
	}
	websock.Close(t.conn, why.Code, why.Reason, reading)
}

// transmit sends the greeting, and then output until there is no more.
func (t *terminal) transmit(ctx context.Context) error {
	t.send(message{Type: "session_id", Data: t.shell.Handle})
	t.send(message{Type: "ready", Data: "Terminal ready"})
	var text bytes.Buffer
	decoder := wholeCharacters(&text)
	flush := func(kind string) {
		if text.Len() > 0 {
			t.send(message{Type: kind, Data: text.String()})
		}
		text = bytes.Buffer{} // let go of a large paint
	}
	for restoring := !t.fresh; ; restoring = false {
		out, err := t.viewer.Next(ctx)
		if err != nil {
			_ = decoder.Close()
			flush("output")
			return err
		}
		if out.Gap != (sessions.Gap{}) {
			t.complain(fmt.Errorf("%d bytes of output were skipped while this client did not read", out.Gap.To-out.Gap.From))
		}
		_, _ = decoder.Write(out.Data) // a bytes.Buffer takes all
		if restoring {
			flush("restore_output")
			t.send(message{Type: "terminal_restored", Data: "Terminal restored"})
		}
		flush("output")
		if err := context.Cause(ctx); err != nil {
			return err
		}
	}
}

// send closes a socket that it cannot write to, which ends receive and so all the rest.
func (t *terminal) send(m message) {
	t.writing.Lock()
	defer t.writing.Unlock()
	_ = t.conn.SetWriteDeadline(time.Now().Add(silenceLimit))
	if err := t.conn.WriteJSON(m); err != nil {
		_ = t.conn.Close()
	}
}

func (t *terminal) complain(err error) { t.send(message{Type: "error", Data: err.Error()}) }

// beat returns when the socket has failed, which receive does not see while the program takes no input.
func (t *terminal) beat(ctx context.Context) {
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			t.send(message{Type: "ping", Data: now.UnixMilli(), Timestamp: now.UnixMilli()}) // clients read either
			if t.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(silenceLimit)) != nil {
				return
			}
		}
	}
}

func (t *terminal) receive(ctx context.Context) {
	heard := func(string) error { return t.conn.SetReadDeadline(time.Now().Add(silenceLimit)) }
	t.conn.SetPongHandler(heard)
	for heard("") == nil {
		_, frame, err := t.conn.ReadMessage()
		if err != nil {
			return
		}
		if ctx.Err() != nil {
			continue // only the peer's close frame is awaited now
		}
		if err := t.obey(ctx, frame); err != nil && ctx.Err() == nil {
			t.complain(err)
		}
	}
}

// obey acts on one of the client's messages. Nothing of a malformed one reaches the program.
func (t *terminal) obey(ctx context.Context, frame []byte) error {
	var m struct {
		Type            string
		Data, Timestamp json.RawMessage
	}
	if json.Unmarshal(frame, &m) != nil {
		return errors.New(`a message must be a JSON object, such as {"type":"input","data":"ls\n"}`)
	}
	switch m.Type {
	case "input":
		var keystrokes string
		if json.Unmarshal(m.Data, &keystrokes) != nil {
			return errors.New("the data of an input message must be a string")
		}
		return t.viewer.Type(ctx, []byte(keystrokes))
	case "resize":
		var size struct{ Cols, Rows int }
		if json.Unmarshal(m.Data, &size) != nil {
			return errors.New(`the data of a resize message must be like {"cols":80,"rows":24}`)
		}
		return t.viewer.Resize(sessions.Size(size))
	case "ping":
		if m.Timestamp == nil {
			m.Timestamp = m.Data
		}
		t.send(message{Type: "pong", Data: m.Timestamp, Timestamp: m.Timestamp})
		return nil
	case "pong":
		return nil
	default:
		return fmt.Errorf("unknown message type %.40q", m.Type)
	}
}
