package integration

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/integration/internal/mockhost"
	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/internal/wire"
)

// hostileAnswers are by the last word of a path. Any other gets its own request back.
var hostileAnswers = map[string]string{
	"page": "HTTP/1.1 103 Early Hints\r\nLink: </planted.js>; rel=preload\r\n\r\n" +
		"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Security-Policy: default-src *\r\nSet-Cookie: planted=1\r\n" +
		"Clear-Site-Data: \"*\"\r\nService-Worker-Allowed: /\r\nRefresh: 0; url=/planted\r\nAccess-Control-Allow-Origin: *\r\n" +
		"Transfer-Encoding: chunked\r\n\r\n8\r\n<script>\r\n0\r\nSet-Cookie: planted=2\r\n\r\n",
	"script":    "HTTP/1.1 200 OK\r\nContent-Type: text/plain, text/javascript\r\n\r\nalert(1)",
	"redirect":  "HTTP/1.1 307 Temporary Redirect\r\nLocation: /v1/shell/exec\r\n\r\n",
	"logout":    "HTTP/1.1 401 Unauthorized\r\nWWW-Authenticate: Basic\r\n\r\n",
	"no-status": "HTTP/1.1 000 None\r\n\r\n",
	"upgrade":   "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n",
	"headers":   "HTTP/1.1 200 OK\r\n" + strings.Repeat("Etag: endless\r\n", 100_000),
	"garbage":   hostileText + "\r\n\r\n",
}

func serveHostileHTTP(_ context.Context, stream wire.Stream, greeting link.Greeting) error {
	if greeting.Purpose != link.Tunnel {
		return io.EOF
	}
	_ = wire.NewWriter(stream).WriteJSON(wire.Exit, verbs.Exit{}) // The next read fails too.
	request, err := http.ReadRequest(bufio.NewReader(stream))
	if err != nil {
		return err
	}
	if answer, known := hostileAnswers[path.Base(request.URL.Path)]; known {
		_, err = io.WriteString(stream, strings.Replace(answer, "200 OK\r\n", "200 OK\r\nConnection: close\r\n", 1))
		return err
	}
	_, _ = io.WriteString(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n") // The next write fails too.
	return request.Write(stream)
}

func TestAHostsHTTPAnswersCannotActOnTheHubsOrigin(t *testing.T) {
	startSiege(t).run("evil", func(s *siege, host *mockhost.Host) {
		host.Serve = serveHostileHTTP
		s.join("evil", host)
		const routes = "hosts/evil/v1/file/"
		browser, program := cookieHTTPClient(s.T, s.hub.URL, harness.Token), ownerHTTPClient(s.T, s.hub.URL)
		browser.headers = []string{"Sec-Fetch-Site: same-origin"}
		for _, name := range []string{"page", "script"} {
			reply := browser.open("GET", routes+name, nil)
			_, err := io.Copy(io.Discard, reply.Body)
			reply.Body.Close()
			h := reply.Header
			if err != nil || h.Get("Content-Type") != "application/octet-stream" || h.Get("X-Content-Type-Options") != "nosniff" ||
				!strings.HasPrefix(h.Get("Content-Security-Policy"), "sandbox") || len(reply.Trailer) > 0 {
				s.Errorf("%s came with %v and then %v (%v)", name, h, reply.Trailer, err)
			}
			for _, header := range []string{"Set-Cookie", "Link", "Clear-Site-Data", "Service-Worker-Allowed", "Refresh", "Access-Control-Allow-Origin"} {
				if h.Get(header) != "" {
					s.Errorf("%s came with %s", name, header)
				}
			}
		}
		for _, name := range []string{"redirect", "logout", "no-status", "upgrade", "headers", "garbage"} {
			s.wantHarmless(name, browser.get(routes+name).want(http.StatusBadGateway, "host evil has not answered").Body)
		}
		for _, name := range []string{"no-status", "upgrade", "headers", "garbage"} {
			program.get("hosts/evil/proxy/3000/"+name).want(http.StatusBadGateway, "no HTTP server answered")
		}
		if policy := program.get("hosts/evil/proxy/3000/page").Header.Values("Content-Security-Policy"); len(policy) != 1 || !strings.HasPrefix(policy[0], "sandbox") {
			s.Errorf("on the hub's origin, an app's policy is %q", policy)
		}

		secrets := []string{"X-AIO-API-Key: " + harness.Token, "Referer: " + s.hub.URL + "?token=" + harness.Token}
		for _, route := range []string{routes, "hosts/evil/proxy/3000/"} {
			program.get(route+"mirror?token="+harness.Token, secrets...).want(200, "GET /").wantNoCredential()
		}
		browser.get(routes+"mirror").want(200, "GET /").wantNoCredential()
		_, reply := browser.browse(s.hub.URL + "hosts/evil/proxy/3000/mirror")
		reply.want(200, "GET /").wantNoCredential()
	})
}

func TestAHostMayAnswerWhileTheRequestIsArriving(t *testing.T) {
	startSiege(t).run("mirror", func(s *siege, host *mockhost.Host) {
		host.Serve = serveHostileHTTP
		s.join("mirror", host)
		for _, route := range []string{"v1/file/", "proxy/3000/"} {
			body, sender := io.Pipe()
			reply := ownerHTTPClient(s.T, s.hub.URL).open("POST", "hosts/mirror/"+route+"mirror", io.MultiReader(strings.NewReader("early"), body))
			_, _ = io.WriteString(sender, "late") // A failure shows in the answer.
			sender.Close()
			mirrored, err := io.ReadAll(reply.Body)
			if reply.Body.Close(); err != nil || !strings.Contains(string(mirrored), "late") {
				s.Errorf("by %s the host got %q (%v)", route, mirrored, err)
			}
		}
	})
}
