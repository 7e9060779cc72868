package integration

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

// connectProxy leads each CONNECT to target, whatever it names, and tells of the request.
func connectProxy(t *testing.T, target string) (address string, requests <-chan *http.Request) {
	seen := make(chan *http.Request, 1)
	return serveConnections(t, "tcp", "127.0.0.1:0", func(near net.Conn) {
		request, err := http.ReadRequest(bufio.NewReader(near))
		if err != nil {
			return
		}
		select {
		case seen <- request:
		default:
		}
		far, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer far.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n") // The copying fails too.
		go func() {
			defer near.Close()
			_, _ = io.Copy(near, far)
		}()
		_, _ = io.Copy(far, near)
	}), seen
}

func TestAHostJoinsThroughAProxyAndVerifiesTheHub(t *testing.T) {
	t.Parallel()
	hub, strangers := harness.Prepare(t), t.TempDir()
	writeTLSPair(t, hub.Home)
	writeTLSPair(t, strangers)
	hub.Start("--tls-cert=cert.pem", "--tls-key=key.pem", "--allow-host=hub.test,other.test")
	proxy, requests := connectProxy(t, "127.0.0.1:"+urlPort(hub.URL))
	token := hub.HostToken("gpu1")
	join := func(address, trusted string) *harness.Server {
		host := harness.Prepare(t)
		host.Env = append(host.Env, "PANEMUX_JOIN_TOKEN="+token, "HTTPS_PROXY=http://me:secret@"+proxy, "SSL_CERT_FILE="+filepath.Join(trusted, "cert.pem"))
		host.Start("--join", address, "--ssh=off", "--http=off")
		return host
	}

	wantMatch(t, join("https://hub.test", strangers).Log(), `cannot reach hub.test: .*certificate signed by unknown authority`)
	wantMatch(t, join("https://other.test", hub.Home).Log(), `cannot reach other.test: .*certificate is valid for hub.test, not other.test`)
	wantMatch(t, hub.Do("hosts"), `^gpu1 +offline .* never$`)
	request := <-requests
	if request.Method != http.MethodConnect || request.Host != "hub.test:443" || request.Header.Get("Proxy-Authorization") == "" || request.Header.Get("Authorization") != "" {
		t.Errorf("the proxy got %s %s with %v", request.Method, request.Host, request.Header)
	}

	host := join("https://hub.test", hub.Home)
	hub.AwaitHost("gpu1", true)
	wantMatch(t, hub.Do("run", hub.New("--on=gpu1"), "--", "pwd"), `^`+host.Home+`$`)
}

func TestMCPToolsWorkAcrossTheHub(t *testing.T) {
	t.Parallel()
	hub := harness.Start(t)
	a := hub.Join("a")
	hub.Join("b")
	agent := newMCPAgent(t, overHTTP(hub, harness.Token))
	agent.expect("hosts", `{}`, `"name":"b"`)
	agent.expect("new", `{"on":"b","name":"work"}`, `"id":"b/`)
	var made struct{ ID string }
	harness.Check(t, json.Unmarshal([]byte(agent.say("new", `{"on":"a","name":"work"}`)), &made))
	id := `"id":"a/` + a.Info("work").ID + `"`
	if `"id":"`+made.ID+`"` != id {
		t.Fatalf("new gave %s, not %s", made.ID, id)
	}

	agent.expect("run", `{"id":"work","command":"true"}`, "name one of a/work, b/work")
	agent.expect("run", `{`+id+`,"command":"pwd; (exit 3)"}`, `"exit_code":3,"output":"`+a.Home)
	agent.expect("run", `{"on":"a","id":"work","command":"seq 20000 | tee numbers; echo needle"}`, `"exit_code":0`)
	for _, tool := range []string{"list", "capture", "search"} {
		agent.expect(tool, map[string]string{"list": `{"on":"a"}`, "capture": `{"id":"a/work"}`, "search": `{"pattern":"^needle$"}`}[tool], id)
	}
	agent.expect("commands", `{"on":"a","id":"work"}`, "tee numbers")
	// These two make further calls, for the end of what is too long.
	agent.expect("logs", `{"on":"a","id":"work"}`, `20000\nneedle`)
	agent.expect("read-file", `{"on":"a","path":"numbers"}`, `19999\n20000\n"`)
	agent.expect("write-file", `{"on":"a","path":"note","text":"hello"}`, `"done":true`)
	if text, err := os.ReadFile(filepath.Join(a.Home, "note")); string(text) != "hello" {
		t.Errorf("the host's file has %q (%v)", text, err)
	}

	agent.expect("run", `{`+id+`,"command":"read -p ask$((1+1)) x; echo got-$x","timeout":"3s"}`, `"timed_out":true`)
	agent.expect("await", `{`+id+`,"for":"ask2"}`, `"timed_out":false`)
	agent.expect("send", `{`+id+`,"text":"it","enter":true}`, `"timed_out":false`)
	agent.expect("run", `{`+id+`,"resume":true}`, "got-it")
	agent.expect("notify", `{`+id+`,"text":"look"}`, `"done":true`)
	agent.expect("list", `{"attention":true}`, id)
	agent.expect("close", `{"on":"a","id":"work"}`, `"done":true`)
	if list := agent.say("list", `{}`); strings.Contains(list, id) || !strings.Contains(list, `"id":"b/`) {
		t.Errorf("after close, list gives %s", list)
	}
}

func TestCopyModeGoesOnIntoAHostsArchive(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	hub := harness.Start(t)
	hub.Join("gpu1")
	browseLongOutput(t, hub, hub.New("--on=gpu1", "--size", "80x24", "--", "sh", "-c", longOutput))
}
