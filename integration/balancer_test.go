package integration

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

// balancerSource is the address from which haproxy connects. Every address of 127.0.0.0/8 is loopback.
const balancerSource = "127.0.0.9"

func listenOnLoopback(t *testing.T) *net.TCPListener {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	harness.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// passWithHeader has haproxy pass the connections of front to backend, with option's kind of PROXY header.
func passWithHeader(t *testing.T, front *net.TCPListener, backend, option string) {
	t.Helper()
	socket, err := front.File()
	harness.Check(t, err)
	defer socket.Close()
	path := filepath.Join(t.TempDir(), "haproxy.cfg")
	harness.Check(t, os.WriteFile(path, fmt.Appendf(nil, `global
	maxconn 100
listen door
	bind fd@3
	timeout connect 1m
	timeout client 1m
	timeout server 1m
	server panemux %s source %s %s
`, backend, balancerSource, option), 0o600))
	haproxy := exec.Command(harness.Need(t, "haproxy"), "-db", "-f", path)
	haproxy.ExtraFiles, haproxy.Stderr = []*os.File{socket}, t.Output()
	harness.Background(t, haproxy)
}

func httpAddress(t *testing.T, webURL string) string {
	t.Helper()
	u, err := url.Parse(webURL)
	harness.Check(t, err)
	return u.Host
}

func TestABalancerPassesOnTheRealAddress(t *testing.T) {
	t.Parallel()
	s := harness.Prepare(t)
	limited := filepath.Join(s.Home, "limited")
	harness.Check(t, os.WriteFile(filepath.Join(s.StateDir, "authorized_keys"), []byte(`from="127.0.0.2" `+harness.NewKey(t, limited)), 0o600))
	s.Start("--proxy-protocol", balancerSource)

	for i, option := range []string{"send-proxy", "send-proxy-v2"} {
		sshFront, httpFront := listenOnLoopback(t), listenOnLoopback(t)
		passWithHeader(t, sshFront, fmt.Sprint("127.0.0.1:", s.SSHPort), option)
		passWithHeader(t, httpFront, httpAddress(t, s.URL), option)
		port := fmt.Sprint(sshFront.Addr().(*net.TCPAddr).Port)
		sshFrom := func(source string) harness.Result {
			args := append([]string{"-b", source, "-o", "Port=" + port}, s.SSHOptions(limited)...)
			return harness.Run(t, exec.Command("ssh", append(args, "127.0.0.1", "printenv SSH_CONNECTION")...))
		}
		wantMatch(t, sshFrom("127.0.0.2").Stdout, `^127\.0\.0\.2 \d+ 127\.0\.0\.1 `+port+`$`)
		wantMatch(t, sshFrom("127.0.0.3").Stderr, `Permission denied`)

		httpFrom := func(source string) *httpClient {
			c := newHTTPClient(t, "http://"+httpFront.Addr().String()+"/")
			dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(source)}}
			c.http.Transport = &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}
			return c
		}
		guesser, other := fmt.Sprint("127.0.1.", 1+i), fmt.Sprint("127.0.2.", 1+i)
		for range 10 {
			httpFrom(guesser).get("login?token=wrong").want(http.StatusUnauthorized, "")
		}
		httpFrom(guesser).get("login?token=wrong").want(http.StatusTooManyRequests, "")
		httpFrom(other).get("login?token=wrong").want(http.StatusUnauthorized, "")
		audit, err := os.ReadFile(filepath.Join(s.StateDir, "audit.log"))
		harness.Check(t, err)
		wantMatch(t, string(audit), `(?s)"event":"login"[^\n]*"remote":"127\.0\.0\.2:.*"remote":"`+other)
		if strings.Contains(string(audit), balancerSource) {
			t.Errorf("the audit log names the balancer:\n%s", audit)
		}
	}

	ownerHTTPClient(t, s.URL).get("login").want(http.StatusNoContent, "") // Others come directly, and with no header.
	conn, err := net.Dial("tcp", httpAddress(t, s.URL))
	harness.Check(t, err)
	defer conn.Close()
	fmt.Fprint(conn, "PROXY TCP4 127.0.0.2 127.0.0.1 1 2\r\nGET /healthz HTTP/1.0\r\n\r\n")
	answer, _ := io.ReadAll(conn)
	wantMatch(t, string(answer), `^HTTP/1.1 400`)
}
