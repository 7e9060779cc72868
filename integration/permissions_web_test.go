package integration

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/sys/unixsock"
	"github.com/panemux/panemux/mux"
)

// A visitor is a persona at its door.
type visitor interface {
	verb(args []string) outcome
}

// isEndless reports whether a verb goes on until its caller leaves, so that output means success.
func isEndless(args []string) bool { return args[0] == "attach" || args[0] == "events" }

func outcomeOfVerb(status int, output string) outcome {
	return outcome{worked: status == 0, refused: status == 125 && strings.Contains(output, "permission denied"), output: output}
}

type muxVisitor struct {
	*stage
	client *mux.Client // nil if the door refused it
}

func byLocalSocket(st *stage) visitor {
	conn, err := unixsock.Dial(filepath.Join(st.StateDir, "server.sock"))
	harness.Check(st.t, err)
	return newMuxVisitor(st, conn)
}

func newMuxVisitor(st *stage, conn io.ReadWriteCloser) muxVisitor {
	client, err := mux.NewClient(conn)
	harness.Check(st.t, err)
	st.t.Cleanup(func() { client.Close() })
	return muxVisitor{st, client}
}

func (v muxVisitor) verb(args []string) outcome {
	if v.client == nil {
		return outcome{refused: true, output: "no WebSocket"}
	}
	defer time.AfterFunc(harness.Patience, func() { v.client.Close() }).Stop()
	stream, err := v.client.Open(mux.Request{Args: args})
	harness.Check(v.t, err)
	defer stream.Close()
	if args[0] == "mcp" {
		_ = stream.CloseInput() // the verb may be over already
	}
	for output := ""; ; {
		frame, err := stream.Receive()
		harness.Check(v.t, err)
		output += string(frame.Payload)
		switch {
		case frame.Type == mux.FrameData && isEndless(args):
			return outcomeOfVerb(0, output)
		case frame.Type == mux.FrameExit:
			var exit mux.Exit
			harness.Check(v.t, json.Unmarshal(frame.Payload, &exit))
			return outcomeOfVerb(exit.Status, output)
		}
	}
}

type webVisitor struct {
	muxVisitor
	prove func(*http.Request) // adds the credential
}

func byToken(token func(*stage) string) func(*stage) visitor {
	return func(st *stage) visitor { return newWebVisitor(st, withBearer(token(st))) }
}

func withBearer(token string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token) }
}

func byCookie(token func(*stage) string) func(*stage) visitor {
	return func(st *stage) visitor {
		reply := st.fetch(st.request(http.MethodPost, "/login", `{"token":"`+token(st)+`"}`, withBearer("")))
		cookie, err := http.ParseSetCookie(reply.header.Get("Set-Cookie"))
		harness.Check(st.t, err)
		st.powers = slices.DeleteFunc(st.powers, func(power string) bool { return power == "token" })
		return newWebVisitor(st, func(r *http.Request) { r.AddCookie(cookie) })
	}
}

func byCompanyLogin(address string) func(*stage) visitor {
	return func(st *stage) visitor {
		st.powers = slices.DeleteFunc(st.powers, func(power string) bool { return power == "token" })
		return newWebVisitor(st, st.companyLogin(address))
	}
}

func byTickets(token func(*stage) string) func(*stage) visitor {
	return func(st *stage) visitor {
		bearer := withBearer(token(st))
		st.powers = slices.DeleteFunc(st.powers, func(power string) bool { return power == "ticket" })
		return newWebVisitor(st, func(r *http.Request) {
			var issued struct{ Ticket string }
			harness.Check(st.t, json.Unmarshal([]byte(st.fetch(st.request(http.MethodPost, "/tickets", "", bearer)).body), &issued))
			r.URL.RawQuery += "&ticket=" + issued.Ticket
		})
	}
}

func newWebVisitor(st *stage, prove func(*http.Request)) *webVisitor {
	v := &webVisitor{muxVisitor{stage: st}, prove}
	if conn, _ := st.upgrade(st.request(http.MethodGet, "/v1/mux", "", prove)); conn != nil {
		v.muxVisitor = newMuxVisitor(st, mux.WebSocket(conn))
	}
	return v
}

func (v *webVisitor) route(row routeRow) outcome {
	method, path, ok := strings.Cut(row.pattern, " ")
	if !ok {
		method = http.MethodGet
	}
	request := v.request(method, v.expand(cmp.Or(row.path, path)), v.expand(row.body), v.prove)
	var reply webReply
	switch path {
	case "/v1/mux":
		_, reply = v.upgrade(request)
	case link.Route:
		maps.Copy(request.Header, link.Header(link.Hello{Link: link.Version, Instance: "test"}))
		_, reply = v.upgrade(request)
	case "/v1/shell/ws":
		reply = v.typeOnSocket(request)
	case "/mcp":
		request.Header.Set("Accept", "application/json, text/event-stream")
		reply = v.fetch(request)
	default:
		reply = v.fetch(request)
	}
	return outcome{
		worked:  reply.status < http.StatusBadRequest && !strings.Contains(reply.body, `"success":false`),
		refused: slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}, reply.status),
		output:  fmt.Sprint(reply.status, " ", reply.body),
	}
}

// tryHostsRoutes leaves out those that only the hub serves: the page, and its ways to log in.
func (v *webVisitor) tryHostsRoutes() {
	for _, name := range []string{"ID", "DEAD"} {
		v.values[name] = path.Base(v.values[name])
	}
	for _, row := range routeRows {
		fields := strings.Fields(row.pattern)
		row.path = "/hosts/" + v.host + cmp.Or(row.path, fields[len(fields)-1])
		if row.needs == "ticket" || row.needs == "join" || strings.HasSuffix(row.path, "terminal-url") {
			row.needs = "never"
		}
		if row.needs != "" {
			v.judge(row.pattern+" "+row.path, row.needs, v.route(row))
		}
	}
}

// typeOnSocket types whether or not the visitor may, and returns once the server has dealt with that.
func (v *webVisitor) typeOnSocket(request *http.Request) webReply {
	conn, reply := v.upgrade(request)
	if conn == nil {
		return reply
	}
	defer conn.Close()
	harness.Check(v.t, conn.SetReadDeadline(time.Now().Add(harness.Patience)))
	// If the server has closed, the read says why.
	_ = conn.WriteJSON(map[string]string{"type": "input", "data": ": " + typedText + "\n"})
	_ = conn.WriteJSON(map[string]string{"type": "ping"})
	for !strings.Contains(reply.body, `"pong"`) {
		_, message, err := conn.ReadMessage()
		if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
			return webReply{status: http.StatusNotFound, body: closed.Text}
		}
		harness.Check(v.t, err)
		reply.body += string(message)
	}
	return reply
}

type webReply struct {
	status int
	header http.Header
	body   string
}

func (st *stage) request(method, path, body string, prove func(*http.Request)) *http.Request {
	request, err := http.NewRequestWithContext(st.t.Context(), method, st.URL+path[1:], strings.NewReader(body))
	harness.Check(st.t, err)
	request.Header.Set("Content-Type", "application/json")
	if strings.HasPrefix(body, "--b") {
		request.Header.Set("Content-Type", "multipart/form-data; boundary=b")
	}
	prove(request)
	return request
}

func followNone(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

func (st *stage) fetch(request *http.Request) webReply {
	response, err := (&http.Client{Timeout: harness.Patience, CheckRedirect: followNone}).Do(request)
	harness.Check(st.t, err)
	defer response.Body.Close()
	return st.readReply(response)
}

// upgrade returns a nil connection if the handshake is refused.
func (st *stage) upgrade(request *http.Request) (*websocket.Conn, webReply) {
	request.URL.Scheme = "ws"
	conn, response, err := websocket.DefaultDialer.Dial(request.URL.String(), request.Header)
	if response == nil {
		st.t.Fatal(err)
	}
	defer response.Body.Close()
	if conn != nil {
		st.t.Cleanup(func() { conn.Close() })
	}
	return conn, st.readReply(response)
}

func (st *stage) readReply(response *http.Response) webReply {
	body, err := io.ReadAll(response.Body)
	harness.Check(st.t, err)
	return webReply{response.StatusCode, response.Header, string(body)}
}
