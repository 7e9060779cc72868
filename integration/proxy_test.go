package integration

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/integration/internal/harness"
)

const navigation = "Sec-Fetch-Mode: navigate"

// startProxiedApp serves an app that shows the request it got, and returns its port.
func startProxiedApp(t *testing.T) string {
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/socket":
			conn, err := new(websocket.Upgrader).Upgrade(w, r, nil) // which wants Origin to match Host
			if err != nil {
				return
			}
			defer conn.Close()
			_, _ = io.Copy(conn.NetConn(), strings.NewReader("\x81\x05hello"))
			_, _, _ = conn.ReadMessage()
		case "/stream":
			fmt.Fprintln(w, "first")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		case "/echo":
			_ = http.NewResponseController(w).EnableFullDuplex()
			for lines := bufio.NewScanner(r.Body); lines.Scan(); w.(http.Flusher).Flush() {
				fmt.Fprintln(w, lines.Text())
			}
		case "/meddle":
			w.Header()["Set-Cookie"] = []string{"app=1; Path=/", r.URL.Query().Get("cookie") + "=x; Path=/"}
			w.Header().Set("Service-Worker-Allowed", "/")
			w.Header().Set("Clear-Site-Data", `"cookies"`)
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		default:
			w.Header().Set("Content-Security-Policy", "default-src *")
			fmt.Fprintf(w, "%s %s\n", r.Method, r.RequestURI)
			_ = r.Header.Write(w)
			_, _ = io.Copy(w, r.Body)
		}
	}))
	t.Cleanup(app.Close)
	return urlPort(app.URL)
}

func urlPort(address string) string {
	u, _ := url.Parse(address)
	return u.Port()
}

// browse follows redirects as a browser's address bar does, and returns where they end.
func (c *httpClient) browse(address string) (*url.URL, httpReply) {
	c.t.Helper()
	at, err := url.Parse(address)
	for range 6 {
		harness.Check(c.t, err)
		reply := c.get(at.String(), navigation)
		if reply.Status != http.StatusTemporaryRedirect {
			return at, reply
		}
		at, err = at.Parse(reply.Header.Get("Location"))
	}
	c.t.Fatalf("%s redirects for ever", address)
	return nil, httpReply{}
}

func (r httpReply) wantNoCredential() httpReply {
	r.t.Helper()
	if strings.Contains(r.Body, harness.Token) || strings.Contains(r.Body, "panemux_") || strings.Contains(r.Body, "pmx_") {
		r.t.Errorf("the app got a credential:\n%s", r.Body)
	}
	return r
}

func TestProxyForPrograms(t *testing.T) {
	t.Parallel()
	port := startProxiedApp(t)
	s := harness.Start(t)
	owner, stranger := ownerHTTPClient(t, s.URL), newHTTPClient(t, s.URL)
	app := "proxy/" + port

	reply := owner.post(app+"/a%2Fb//../c?z=1;2&a=%", "the body").want(200, "POST /a%2Fb//../c?z=1;2&a=%\n").want(200, "the body").wantNoCredential()
	if policy := reply.Header.Values("Content-Security-Policy"); len(policy) != 1 || !strings.HasPrefix(policy[0], "sandbox") {
		t.Errorf("on the workspace's origin, the app's policy is %q", policy)
	}
	owner.get("abs"+app+"/x").want(200, "GET /abs"+app+"/x\n")
	stranger.get(app+"/?b=1&api_key="+harness.Token+"&token=its-own", "Authorization: Bearer its-own").
		want(200, "GET /?b=1&token=its-own\n").want(200, "Bearer its-own").wantNoCredential()
	stranger.get(app+"/", "X-AIO-API-Key: "+harness.Token).want(200, "").wantNoCredential()
	stranger.get(app+"/").want(401, "")
	stranger.get(app+"/?token="+shareForWeb(t, s, s.New(), "--write").Token).want(403, "guest")

	for _, own := range []string{urlPort(s.URL), strconv.Itoa(s.SSHPort)} {
		owner.get("proxy/"+own+"/").want(403, "panemux's own")
	}
	owner.get("proxy/name/").want(404, "port")
	gone := httptest.NewServer(nil)
	gone.Close()
	for range 3 { // on one connection, which an unread body must not upset
		owner.post("proxy/"+urlPort(gone.URL)+"/", "unread").want(502, "no HTTP server answered")
	}

	socket, _ := owner.dial(app+"/socket", "Origin: "+strings.TrimSuffix(s.URL, "/"))
	if _, greeting, err := socket.ReadMessage(); string(greeting) != "hello" {
		t.Errorf("through the WebSocket: %q, %v", greeting, err)
	}
	question, asker := io.Pipe()
	go fmt.Fprintln(asker, "ping")
	echo := owner.open("POST", app+"/echo", question)
	defer echo.Body.Close()
	asker.Close()
	if text, err := io.ReadAll(echo.Body); string(text) != "ping\n" || err != nil {
		t.Errorf("answered while the request was arriving: %q, %v", text, err)
	}
	stream := owner.open("GET", app+"/stream", nil)
	defer stream.Body.Close()
	if line, err := bufio.NewReader(stream.Body).ReadString('\n'); line != "first\n" {
		t.Errorf("from the stream: %q, %v", line, err)
	}
	s.Signal(syscall.SIGTERM) // which must wait for neither
}

func TestProxyLeadsBrowsersToAnotherOrigin(t *testing.T) {
	t.Parallel()
	app := "proxy/" + startProxiedApp(t)
	s := harness.Start(t, "--base-path=/base")
	browser := cookieHTTPClient(t, s.URL, harness.Token)

	at, reply := browser.browse(s.URL + app + "/page?q=1&token=" + harness.Token)
	reply.want(200, "GET /page?q=1\n").wantNoCredential()
	origin := "http://" + at.Host
	if at.Port() == urlPort(s.URL) || at.String() != origin+"/"+app+"/page?q=1" {
		t.Fatalf("the browser ended at %s", at)
	}

	// What its scripts can reach.
	browser.get(origin+"/"+app+"/?token=its-own", "Origin: "+origin).want(200, "token=its-own")
	browser.post(origin+"/"+app+"/", "a form", "Origin: null", "Sec-Fetch-Site: same-origin").want(200, "a form")
	browser.get(origin+"/v1/shell/sessions").want(404, "")
	browser.get(origin+"/proxy/"+at.Port()+"/").want(403, "panemux's own")
	browser.post("v1/shell/exec", `{"command":"true"}`, "Origin: "+origin).want(403, "proxied page")
	browser.get(origin+"/"+app+"/", "Origin: http://127.0.0.1:1").want(403, "")
	browser.get(origin+"/"+app+"/", "Sec-Fetch-Site: same-site").want(403, "")

	// The proxy's cookie opens no terminal, under either name.
	proxyCookie := browser.http.Jar.Cookies(at)[0]
	loginName := strings.Replace(proxyCookie.Name, "proxy", "login", 1)
	for _, name := range []string{proxyCookie.Name, loginName} {
		newHTTPClient(t, s.URL).get(listRoute, "Cookie: "+name+"="+proxyCookie.Value).want(401, "")
	}
	h := browser.get(origin+"/"+app+"/meddle?cookie="+loginName).want(302, "").Header
	if len(h["Set-Cookie"]) != 1 || h.Get("Service-Worker-Allowed")+h.Get("Clear-Site-Data") != "" || h.Get("Location") != "/"+app+"/elsewhere" {
		t.Errorf("the app's headers came through as %v", h)
	}
	browser.get(at.String()).want(200, "Cookie: app=1\r\n").wantNoCredential()

	browser.post("logout", "")
	_, reply = browser.browse(at.String())
	reply.want(401, "log in")
	browser.logIn(harness.Token)
	_, reply = browser.browse(at.String())
	reply.want(200, "GET /page?q=1\n")
}

func TestProxyUnderAHostName(t *testing.T) {
	t.Parallel()
	app := "proxy/" + startProxiedApp(t) + "/"
	s := harness.Start(t, "--proxy-url=https://apps.example")
	c := newHTTPClient(t, s.URL)
	entry, ok := strings.CutPrefix(c.get(app+"?token="+harness.Token, navigation).Header.Get("Location"), "https://apps.example/")
	if !ok || strings.Contains(entry, harness.Token) {
		t.Fatalf("the browser is led to %s", entry)
	}
	cookie, _, _ := strings.Cut(c.get(entry, "Host: apps.example").want(307, "").Header.Get("Set-Cookie"), ";")
	c.get(app, "Host: apps.example", "Cookie: "+cookie).want(200, "GET /\n").wantNoCredential()
	c.get("", "Host: apps.example").want(404, "")
	c.get("enter?pass=forged&to=/"+app, "Host: apps.example").want(401, "expired")
}
