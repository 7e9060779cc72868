package integration

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/panemux/panemux/integration/internal/harness"
)

// playAgent runs a scenario of the official TypeScript client. It starts the target, if that is a program, as s would.
func playAgent(t *testing.T, s *harness.Server, scenario string, target ...string) {
	t.Helper()
	script, err := filepath.Abs("testdata/mcp-client.js")
	harness.Check(t, err)
	node := exec.CommandContext(t.Context(), harness.Need(t, "node"), append([]string{script, scenario}, target...)...)
	node.Dir, node.Env = s.Home, s.Env
	harness.Output(t, node)
}

func TestTheOfficialMCPClient(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	for door, target := range map[string][]string{
		"stdio": s.Command("mcp").Args,
		"ssh":   s.SSH("mcp").Args,
		"http":  {s.URL + "mcp", harness.Token},
	} {
		t.Run(door, func(t *testing.T) { playAgent(t, s.For(t), "owner", target...) })
	}
	t.Run("watcher", func(t *testing.T) {
		s := s.For(t)
		s.New()
		playAgent(t, s, "watcher", s.URL+"mcp", strings.TrimSpace(s.Do("token", "add", "wall", "--role=watcher")))
	})
	audit, err := os.ReadFile(filepath.Join(s.StateDir, "audit.log"))
	harness.Check(t, err)
	for _, use := range []string{`"detail":"write /`, `"detail":"read /`} {
		if n := strings.Count(string(audit), use); n != 3 {
			t.Errorf("the audit log has %s %d times, want once for each door", use, n)
		}
	}
}

// An mcpAgent is the Go SDK's client, for tests that act on the server between calls.
type mcpAgent struct {
	*sdk.ClientSession
	t *testing.T
}

func newMCPAgent(t *testing.T, transport sdk.Transport) mcpAgent {
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	harness.Check(t, err)
	t.Cleanup(func() { session.Close() })
	return mcpAgent{session, t}
}

// say returns a call's result or its failure, as text.
func (a mcpAgent) say(tool, arguments string) string {
	result, err := a.CallTool(a.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return "no answer: " + err.Error()
	}
	return result.Content[0].(*sdk.TextContent).Text
}

func (a mcpAgent) expect(tool, arguments, want string) {
	a.t.Helper()
	if got := a.say(tool, arguments); !strings.Contains(got, want) {
		a.t.Fatalf("%s %s gave %s, want %s", tool, arguments, got, want)
	}
}

// begin starts a command that waits for a line, and returns once it does. The channel brings the call's answer.
func (a mcpAgent) begin(s *harness.Server, name string) <-chan string {
	a.expect("new", `{"name":"`+name+`"}`, name)
	answer := make(chan string, 1)
	go func() {
		answer <- a.say("run", `{"id":"`+name+`","command":"echo ask$((1+1)); read x; echo got-$x","timeout":"0"}`)
	}()
	s.Await(name, "ask2")
	return answer
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Close = true // so that no connection outlives its server
	withBearer(string(token))(r)
	return http.DefaultTransport.RoundTrip(r)
}

func overHTTP(s *harness.Server, token string) sdk.Transport {
	return &sdk.StreamableClientTransport{Endpoint: s.URL + "mcp", HTTPClient: &http.Client{Transport: bearer(token)}}
}

func TestMCPStartsAServerAndOutlivesIt(t *testing.T) {
	t.Parallel()
	s := unstarted(t)
	expectResult(t, s.Try("--no-start", "mcp"), 125, "no server is running")
	agent := newMCPAgent(t, &sdk.CommandTransport{Command: s.Command("mcp")})
	answer := agent.begin(s, "job")

	s.Do("stop")
	if got := <-answer; strings.Contains(got, "exit_code") || strings.Contains(got, "no answer") {
		t.Errorf("the call that the server left gave %s", got)
	}
	agent.expect("list", `{}`, "no server is running")
	s.Do("serve", "--daemon")
	s.Do("send", "job", "person", "--enter")
	agent.expect("run", `{"id":"job","resume":true}`, "got-person")
}

func TestMCPEndsWithItsToken(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	for name, transport := range map[string]func(token string) sdk.Transport{
		"http": func(token string) sdk.Transport { return overHTTP(s, token) },
		"url": func(token string) sdk.Transport {
			cmd := s.Command("--url", s.URL, "mcp")
			cmd.Env = append(cmd.Env, "PANEMUX_TOKEN="+token)
			return &sdk.CommandTransport{Command: cmd}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := s.For(t)
			agent := newMCPAgent(t, transport(strings.TrimSpace(s.Do("token", "add", name))))
			answer := agent.begin(s, name)
			s.Do("token", "remove", name)
			wantMatch(t, <-answer, "revoked|no answer|lost the connection")
			wantMatch(t, agent.say("list", `{}`), "revoked|no answer|refused")
			if name == "url" {
				_ = agent.Wait() // for the process to exit, however it does
			}
			s.Do("send", name, "person", "--enter", "--await", "got-person")
		})
	}
}
