package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

const listRoute = "v1/shell/sessions"

func TestHTTPCredentials(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, "--log-level=debug")
	c := newHTTPClient(t, s.URL)

	c.get("healthz").want(200, "ok")
	c.get("").want(200, "<html")
	c.get(listRoute).want(401, "log in")
	if _, status := c.dial("v1/mux"); status != 401 {
		t.Errorf("/v1/mux without a token: %d", status)
	}
	for token, status := range map[string]int{harness.Token: 200, "a-wrong-token": 401} {
		c.get(listRoute, "Authorization: bearer "+token).want(status, "")
		c.get(listRoute, "X-AIO-API-Key: "+token).want(status, "")
		c.get(listRoute+"?token="+token).want(status, "")
		c.get(listRoute+"?api_key="+token).want(status, "")
	}

	var issued struct {
		Ticket    string
		ExpiresIn int `json:"expires_in"`
	}
	harness.Check(t, json.Unmarshal([]byte(ownerHTTPClient(t, s.URL).post("tickets", "").want(200, "").Body), &issued))
	if _, status := c.dial("v1/mux?ticket=" + issued.Ticket); status != 101 || issued.ExpiresIn != 30 {
		t.Errorf("ticket %+v: %d", issued, status)
	}
	c.get(listRoute+"?ticket="+issued.Ticket).want(401, "")

	for range 10 {
		c.post("login", `{"token":"a-wrong-token"}`)
	}
	c.post("login", `{"token":"a-wrong-token"}`).want(429, "too many")
	c.get(listRoute+"?token="+harness.Token).want(200, "")
	c.post("login", `token`).want(400, "JSON")

	audit, err := os.ReadFile(filepath.Join(s.StateDir, "audit.log"))
	harness.Check(t, err)
	for _, secret := range []string{harness.Token, "a-wrong-token", issued.Ticket} {
		if strings.Contains(s.Log()+string(audit), secret) {
			t.Errorf("%s is in a log", secret)
		}
	}
	if !strings.Contains(string(audit), `"refused"`) || !strings.Contains(string(audit), `"login"`) {
		t.Errorf("the audit log lacks logins or refusals:\n%s", audit)
	}
}

func TestHTTPCookies(t *testing.T) {
	t.Parallel()
	s, neighbour := harness.Start(t), harness.Start(t)
	cookie := newHTTPClient(t, s.URL).post("login", `{"token":"`+harness.Token+`"}`).Header.Get("Set-Cookie")
	if !strings.Contains(cookie, "HttpOnly") || strings.Contains(cookie, harness.Token) {
		t.Errorf("Set-Cookie: %s", cookie)
	}

	owner := cookieHTTPClient(t, s.URL, harness.Token)
	owner.get(neighbour.URL+"login").want(401, "")
	owner.post(neighbour.URL+"login", `{"token":"`+harness.Token+`"}`).want(204, "")
	owner.post(neighbour.URL+"logout", "").want(204, "")
	owner.get(neighbour.URL+"login").want(401, "")
	owner.get("login").want(204, "")

	share := shareForWeb(t, s, s.New())
	owner.logIn(share.Token)
	owner.get("metrics").want(200, "")
	owner.get("v1/shell/terminal-url").want(403, "not the login cookie")

	guest := cookieHTTPClient(t, s.URL, share.Token)
	guest.get("metrics").want(403, "guest")
	socket, _ := guest.dial("v1/mux")
	s.Do("revoke", share.ID)
	awaitCloseCode(t, socket, 4003)
	guest.get("login").want(401, "")
	guest.get("metrics?token="+harness.Token).want(200, "")

	socket, _ = owner.dial("v1/mux")
	s.Signal(syscall.SIGTERM)
	awaitCloseCode(t, socket, 1001)
	s.Start()
	owner.get(s.URL+"login").want(204, "")
}

func TestHTTPOriginAndHost(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"--no-auth", "--no-auth=false"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := harness.Start(t, mode, "--allow-origin=http://friend.example", "--allow-host=box.example")
			c := cookieHTTPClient(t, s.URL, harness.Token)
			for origin, want := range map[string]int{
				strings.TrimSuffix(s.URL, "/"): 101, "http://friend.example": 101,
				"http://stranger.example": 403, "http://127.0.0.1:1": 403, "null": 403,
			} {
				for _, route := range []string{"v1/mux", "v1/shell/ws?session_id=none"} {
					if _, status := c.dial(route, "Origin: "+origin); status != want {
						t.Errorf("%s from %s: %d, want %d", route, origin, status, want)
					}
				}
			}
			if !strings.Contains(s.Log(), "--allow-origin http://stranger.example") {
				t.Errorf("the log gives no hint:\n%s", s.Log())
			}
			c.post("logout", "", "Origin: http://127.0.0.1:1").want(403, "")
			c.get(listRoute+"?token="+harness.Token, "Origin: http://stranger.example").want(403, "")
			c.get(listRoute, "Sec-Fetch-Site: same-site").want(403, "another site")
			c.get(listRoute, "Referer: http://127.0.0.1:1/").want(403, "another site")
			c.get(listRoute, "Sec-Fetch-Site: same-origin").want(200, "")
			c.get("", "Sec-Fetch-Site: cross-site").want(200, "<html")

			c.get("", "Host: stranger.example").want(403, "--allow-host")
			c.get("", "Host: box.example:8080").want(200, "")
			c.get("", "Host: localhost:9").want(200, "")

			preflight := c.do("OPTIONS", "v1/shell/exec", nil, "Origin: http://friend.example",
				"Access-Control-Request-Method: POST", "Access-Control-Request-Headers: authorization").want(204, "").Header
			if preflight.Get("Access-Control-Allow-Origin") != "http://friend.example" || preflight.Get("Access-Control-Allow-Headers") != "authorization" {
				t.Errorf("preflight: %v", preflight)
			}
		})
	}
}

func TestHTTPRefusesToStart(t *testing.T) {
	t.Parallel()
	s := harness.Prepare(t)
	for want, flags := range map[string][]string{
		"loopback only":       {"--no-auth", "--public-url=https://example.com"},
		"both --tls-cert and": {"--tls-key=key.pem"},
		"missing.pem":         {"--tls-cert=missing.pem", "--tls-key=missing.pem"},
	} {
		if result := s.Try(append([]string{"serve"}, flags...)...); result.Status == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: %+v", flags, result)
		}
	}
}

func TestHTTPRedirectsStayUnderThePrefix(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, "--base-path=/a/b")
	root := strings.TrimSuffix(s.URL, "a/b/")
	c := ownerHTTPClient(t, root)
	for path, want := range map[string]string{
		"a/b?token=x":                         "a/b/?token=x",
		"a/b/terminal":                        "a/b/",
		"a/b/terminal?session_id=x+y&token=z": "a/b/s/x%20y?token=z",
		"a/b/terminal?session_id=..":          "a/b/",
		"a/b/proxy/9":                         "a/b/proxy/9/",
	} {
		location := c.get(path).want(307, "").Header.Get("Location")
		from, _ := url.Parse(root + path)
		if to, err := from.Parse(location); err != nil || to.String() != root+want || location[0] == '/' {
			t.Errorf("%s leads to %s", path, location)
		}
	}
	for _, path := range []string{"", listRoute, "a/bc/", "a/b//s/x", "a/b/app", "a/b/v1/../login", "a/b/v1/file/glob"} {
		c.get(path).want(404, "panemux")
	}
	c.get("a/b/v1/shell/exec").want(405, "POST")
	c.get("a/b/s/x").want(200, "<html")
	c.get("healthz").want(200, "ok")
	c.get("a/b/v1/shell/terminal-url").want(200, s.URL+"terminal?session_id=")
}

func TestHTTPMetrics(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	c := ownerHTTPClient(t, s.URL)
	s.Do("await", s.New("--", "true"), "--exit")
	dialAIOTerminal(c, "").expect("session_id")
	newHTTPClient(t, s.URL).get("metrics").want(401, "")
	reply := c.get("metrics")
	for _, line := range []string{
		`panemux_sessions{state="running"} 1`, `panemux_sessions{state="exited"} 1`,
		`panemux_viewers{door="http"} 1`, `panemux_viewers{door="ssh"} 0`,
		`panemux_http_connections{state="admitted"} 2`, `panemux_http_refusals_total{reason="no_credential"} 1`,
	} {
		reply.want(200, "\n"+line+"\n")
	}
	reply.want(200, "\ngo_goroutines ").want(200, "\nprocess_open_fds ")
}

func TestHTTPSilentConnectionsShutNobodyOut(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	terminal := dialAIOTerminal(ownerHTTPClient(t, s.URL), "")
	address, _ := url.Parse(s.URL)
	var silent []net.Conn
	for range 1100 {
		conn, err := net.Dial("tcp", address.Host)
		harness.Check(t, err)
		defer conn.Close()
		silent = append(silent, conn)
	}
	ownerHTTPClient(t, s.URL).get("metrics").want(200, fmt.Sprintln(`panemux_http_connections{state="admitted"}`, 2))
	harness.Check(t, silent[0].SetReadDeadline(time.Now().Add(harness.Patience)))
	if _, err := io.ReadAll(silent[0]); err != nil {
		t.Errorf("the oldest silent connection is still open: %v", err)
	}
	terminal.run("echo $((6*7))", "42")
	newHTTPClient(t, s.URL).get("", "X-Filler: "+strings.Repeat("x", 100<<10)).want(http.StatusRequestHeaderFieldsTooLarge, "")
	s.Signal(syscall.SIGTERM) // which must not wait for them
}

func TestHTTPLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	app := "proxy/" + startProxiedApp(t) + "/socket"
	s := harness.Start(t)
	c := ownerHTTPClient(t, s.URL)
	usage := func() (goroutines, descriptors int) {
		metrics := c.get("metrics").Body
		for name, value := range map[string]*int{"go_goroutines": &goroutines, "process_open_fds": &descriptors} {
			_, rest, _ := strings.Cut(metrics, "\n"+name+" ")
			_, err := fmt.Sscan(rest, value)
			harness.Check(t, err)
		}
		return goroutines, descriptors
	}
	goroutines, descriptors := usage()
	const rounds = 20
	for range rounds {
		terminal := dialAIOTerminal(c, "")
		id := terminal.expect("session_id")
		c.post("v1/shell/exec", `{"id":"`+id+`","command":"sleep 600","async_mode":true,"hard_timeout":600}`).want(200, "running")
		for _, route := range []string{"v1/mux", app} {
			socket, _ := c.dial(route)
			socket.Close()
		}
		c.do("DELETE", listRoute+"/"+id, nil).want(200, "")
	}
	harness.Eventually(t, func() error {
		if g, d := usage(); g >= goroutines+rounds/2 || d >= descriptors+rounds/2 {
			return fmt.Errorf("%d goroutines and %d descriptors, up from %d and %d", g, d, goroutines, descriptors)
		}
		return nil
	})
}
