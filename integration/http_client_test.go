package integration

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/integration/internal/harness"
)

// httpClient makes HTTP requests with fixed headers, and follows no redirect.
type httpClient struct {
	t       *testing.T
	base    string // ends in a slash
	headers []string
	http    *http.Client
}

func newHTTPClient(t *testing.T, base string, headers ...string) *httpClient {
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return &httpClient{t: t, base: base, headers: headers, http: &http.Client{
		Transport:     transport,
		Timeout:       harness.Patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func ownerHTTPClient(t *testing.T, base string) *httpClient {
	return newHTTPClient(t, base, "Authorization: Bearer "+harness.Token)
}

// cookieHTTPClient has a cookie jar, and has logged in with token.
func cookieHTTPClient(t *testing.T, base, token string) *httpClient {
	c := newHTTPClient(t, base)
	c.http.Jar, _ = cookiejar.New(nil)
	c.logIn(token)
	return c
}

func (c *httpClient) logIn(token string) {
	c.t.Helper()
	c.post("login", `{"token":"`+token+`"}`).want(http.StatusNoContent, "")
}

type httpReply struct {
	t      *testing.T
	what   string
	Status int
	Header http.Header
	Body   string
}

func (r httpReply) want(status int, text string) httpReply {
	r.t.Helper()
	if r.Status != status || !strings.Contains(r.Body, text) {
		r.t.Fatalf("%s: got %d %.500q, want %d with %q", r.what, r.Status, r.Body, status, text)
	}
	return r
}

func (c *httpClient) header(extra []string) http.Header {
	h := http.Header{}
	for _, line := range slices.Concat(c.headers, extra) {
		name, value, _ := strings.Cut(line, ": ")
		h.Set(name, value)
	}
	return h
}

// open sends a request to a path below base, or to a whole URL.
func (c *httpClient) open(method, path string, body io.Reader, headers ...string) *http.Response {
	c.t.Helper()
	if !strings.HasPrefix(path, "http") {
		path = c.base + path
	}
	req, err := http.NewRequestWithContext(c.t.Context(), method, path, body)
	harness.Check(c.t, err)
	req.Header = c.header(headers)
	req.Host = req.Header.Get("Host")
	resp, err := c.http.Do(req)
	harness.Check(c.t, err)
	return resp
}

func (c *httpClient) do(method, path string, body io.Reader, headers ...string) httpReply {
	c.t.Helper()
	resp := c.open(method, path, body, headers...)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	harness.Check(c.t, err)
	return httpReply{c.t, method + " " + path + " " + strings.Join(headers, ", "), resp.StatusCode, resp.Header, string(text)}
}

func (c *httpClient) get(path string, headers ...string) httpReply {
	c.t.Helper()
	return c.do(http.MethodGet, path, nil, headers...)
}

func (c *httpClient) post(path, body string, headers ...string) httpReply {
	c.t.Helper()
	return c.do(http.MethodPost, path, strings.NewReader(body), headers...)
}

// dial returns the handshake's status, and the socket if that is 101.
func (c *httpClient) dial(path string, headers ...string) (*websocket.Conn, int) {
	c.t.Helper()
	dialer := websocket.Dialer{Jar: c.http.Jar, TLSClientConfig: c.http.Transport.(*http.Transport).TLSClientConfig}
	ctx, cancel := context.WithTimeout(c.t.Context(), harness.Patience)
	defer cancel()
	conn, resp, err := dialer.DialContext(ctx, "ws"+strings.TrimPrefix(c.base, "http")+path, c.header(headers))
	if !errors.Is(err, websocket.ErrBadHandshake) {
		harness.Check(c.t, err)
		c.t.Cleanup(func() { conn.Close() })
		harness.Check(c.t, conn.SetReadDeadline(time.Now().Add(harness.Patience)))
	}
	defer resp.Body.Close()
	return conn, resp.StatusCode
}

// awaitCloseCode reads a socket to its end.
func awaitCloseCode(t *testing.T, conn *websocket.Conn, want int) {
	t.Helper()
	for {
		if _, _, err := conn.ReadMessage(); websocket.IsCloseError(err, want) {
			return
		} else if err != nil {
			t.Fatalf("the socket ended with %v, not code %d", err, want)
		}
	}
}

type webShare struct{ ID, Token, URL string }

func shareForWeb(t *testing.T, s *harness.Server, args ...string) (share webShare) {
	t.Helper()
	harness.Check(t, json.Unmarshal([]byte(s.Do(append([]string{"share", "--json"}, args...)...)), &share))
	return share
}
