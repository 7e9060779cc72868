//go:build slow

package integration

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/sys/porttest"
)

// pastNginxTimeouts is longer than the 60 s after which nginx drops a silent upstream.
const pastNginxTimeouts = 70

const nginxConfig = `
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
	server {
		listen %s ssl;
		ssl_certificate cert.pem;
		ssl_certificate_key key.pem;
		%s
	}
}`

// behindNginx starts a server behind the manual's own nginx block, and returns a client of the public address.
func behindNginx(t *testing.T, stripPrefix bool) (*harness.Server, *httpClient) {
	front, upstream := porttest.Address(t), porttest.Address(t)
	public := "https://" + front + "/terminals/"

	flags, target := []string{"--http=" + upstream}, upstream+"/"
	if !stripPrefix {
		flags = append(flags, "--base-path=/terminals", "--public-url="+public, "--trusted-proxy=127.0.0.1")
		target = upstream
	}
	s := harness.Start(t, flags...)

	manual, err := os.ReadFile("../docs/exposing.md")
	harness.Check(t, err)
	location := string(regexp.MustCompile("(?s)```nginx\n(.*?)```").FindSubmatch(manual)[1])
	if !strings.Contains(location, "127.0.0.1:8080") {
		t.Fatalf("the manual's block has no upstream to replace:\n%s", location)
	}
	dir := harness.TempDir(t)
	config := fmt.Appendf(nil, nginxConfig, front, strings.Replace(location, "127.0.0.1:8080", target, 1))
	harness.Check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), config, 0o600))
	trust := writeTLSPair(t, dir)
	nginx := exec.Command(harness.Need(t, "nginx"), "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr = t.Output()
	harness.Background(t, nginx)
	harness.Eventually(t, func() error {
		conn, err := net.Dial("tcp", front)
		if err == nil {
			conn.Close()
		}
		return err
	})
	return s, ownerHTTPClient(t, public).trusting(trust)
}

func TestIdleBehindNginx(t *testing.T) {
	t.Parallel()
	for name, stripPrefix := range map[string]bool{"base path": false, "stripped prefix and no flags": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, c := behindNginx(t, stripPrefix)
			c.http.Timeout *= 3

			page := exec.Command(harness.Need(t, "node"), "testdata/idle-page.js", c.base+"terminal?session_id="+s.New()+"&token="+harness.Token)
			page.Stderr = t.Output()
			idle, err := page.StdinPipe()
			harness.Check(t, err)
			progress, err := page.StdoutPipe()
			harness.Check(t, err)
			harness.Background(t, page)
			_, err = bufio.NewReader(progress).ReadString('\n')
			harness.Check(t, err)
			terminal := dialAIOTerminal(c, "")

			// The silent command is both a case and the idle time of the other two.
			api := aioClient{c, s}
			api.call(aioExec, "command", fmt.Sprint("sleep ", pastNginxTimeouts)).want("data.exit_code", 0)

			idle.Close()
			harness.Check(t, page.Wait())
			ping := terminal.next()
			for ping.Type != "ping" {
				ping = terminal.next()
			}
			if ping.Data == nil || ping.Data != ping.Timestamp {
				t.Errorf("a heartbeat lacks one of its two shapes: %+v", ping)
			}
			terminal.run("echo $((6*7))", "42")
			api.upload("large", strings.Repeat("x", 5<<20), "").want("data.file_size", 5<<20)
		})
	}
}
