package integration

import (
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestAHostsPortsAreReachedThroughTheHub(t *testing.T) {
	t.Parallel()
	app := "proxy/" + startProxiedApp(t)
	hub := harness.Start(t, "--base-path=/base")
	a := hub.Join("a")
	hub.Join("b", "--join-role=watcher")

	program := ownerHTTPClient(t, hub.URL)
	program.post("hosts/a/"+app+"/a%2Fb?z=1;2", "the body").want(200, "POST /a%2Fb?z=1;2\n").want(200, "the body").wantNoCredential()
	program.get("hosts/a/abs"+app+"/x").want(200, "GET /abs"+app+"/x\n")
	awaitAudit(t, a, "proxy to port") // All share one loopback here, so only this shows who has dialled it.
	if to := program.get("hosts/a/"+app+"/meddle?cookie=other").want(302, "").Header.Get("Location"); to != "/base/hosts/a/"+app+"/elsewhere" {
		t.Errorf("the app's redirect leads to %s", to)
	}
	socket, status := program.dial("hosts/a/"+app+"/socket", "Origin: "+strings.TrimSuffix(hub.URL, "/base/"))
	if socket == nil {
		t.Fatalf("the WebSocket got %d", status)
	}
	if _, greeting, err := socket.ReadMessage(); string(greeting) != "hello" {
		t.Errorf("through the WebSocket: %q, %v", greeting, err)
	}
	program.get("hosts/b/"+app+"/").want(403, "")
	program.get("hosts/c/"+app+"/").want(404, "no host is named")

	browser := cookieHTTPClient(t, hub.URL, harness.Token)
	at, reply := browser.browse(hub.URL + "hosts/a/" + app + "/page?q=1")
	reply.want(200, "GET /page?q=1\n").wantNoCredential()
	atB, _ := browser.browse(hub.URL + "hosts/b/" + app + "/")
	atHub, _ := browser.browse(hub.URL + app + "/")
	if ports := map[string]bool{at.Port(): true, atB.Port(): true, atHub.Port(): true, urlPort(hub.URL): true}; len(ports) != 4 || at.Path != "/"+app+"/page" {
		t.Fatalf("the apps of a, b and the hub are at %s, %s and %s", at, atB, atHub)
	}
	origin := "http://" + at.Host
	browser.post(at.String(), "a form", "Origin: "+origin, "Sec-Fetch-Site: same-origin").want(200, "a form")
	for _, elsewhere := range []string{atB.String(), atHub.String(), hub.URL + "v1/shell/exec", hub.URL + "hosts/a/v1/shell/exec"} {
		browser.post(elsewhere, `{"command":"true"}`, "Origin: "+origin, "Sec-Fetch-Site: same-site").want(403, "may not")
	}
	browser.post(at.String(), "", "Origin: http://"+atHub.Host, "Sec-Fetch-Site: same-site").want(403, "may not")
	browser.get(origin+"/v1/shell/sessions").want(404, "")

	browser.post("logout", "")
	_, reply = browser.browse(at.String())
	reply.want(401, "log in")
	a.Signal(syscall.SIGTERM)
	hub.AwaitHost("a", false)
	program.get("hosts/a/"+app+"/").want(503, "host a is offline")
}

func TestAHostsPortsHaveANameBelowTheProxys(t *testing.T) {
	t.Parallel()
	app := "proxy/" + startProxiedApp(t) + "/"
	hub := harness.Start(t, "--proxy-url=https://apps.example")
	address := hub.URL
	hub.Env = append(hub.Env, "PANEMUX_PUBLIC_URL=https://hub.example")
	hub.Restart(syscall.SIGTERM) // With that from the start, it would not say where it listens.
	hub.URL = address
	a := hub.Join("a")
	c := newHTTPClient(t, hub.URL)
	entry, ok := strings.CutPrefix(c.get("hosts/a/"+app+"?token="+harness.Token, navigation).Header.Get("Location"), "https://a.apps.example/")
	if !ok || strings.Contains(entry, harness.Token) {
		t.Fatalf("the browser is led to %s", entry)
	}
	set := c.get(entry, "Host: a.apps.example").want(307, "").Header.Get("Set-Cookie")
	cookie, attributes, _ := strings.Cut("Cookie: "+set, ";")
	if strings.Contains(attributes, "Domain") {
		t.Errorf("other hosts' origins get the cookie: %s", set)
	}
	c.get(app, "Host: a.apps.example", cookie).want(200, "GET /\n").wantNoCredential()
	awaitAudit(t, a, "proxy to port")
	c.get("", "Host: a.apps.example", cookie).want(404, "")
	c.get(app, "Host: nobody.apps.example", cookie).want(502, "no host is named")
	c.post(app, "", "Host: a.apps.example", cookie, "Origin: https://apps.example").want(403, "may not")
	c.post(app, "", "Host: apps.example", cookie, "Origin: https://a.apps.example").want(403, "may not")

	back, err := url.Parse(c.get(app+"?q=1", "Host: a.apps.example", navigation).want(307, "").Header.Get("Location"))
	if err != nil || back.String() != "https://hub.example/hosts/a/"+app+"?q=1" {
		t.Errorf("a link that is followed with no cookie leads to %s (%v)", back, err)
	}
}
