package mcp

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/service/servicetest"
	"github.com/panemux/panemux/internal/verbs"
)

func TestMain(m *testing.M) { servicetest.Main(m) }

type runnerFunc func(context.Context, *verbs.Call) verbs.Exit

func (f runnerFunc) Run(ctx context.Context, call *verbs.Call) verbs.Exit { return f(ctx, call) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An agent is the SDK's client, on a stream to a door.
type agent struct {
	*sdk.ClientSession
	t *testing.T
}

func newAgent(t *testing.T, runner verbs.Runner) agent {
	stdin, requests := io.Pipe()
	answers, stdout := io.Pipe()
	var serving sync.WaitGroup
	serving.Go(func() {
		defer stdin.Close()
		defer stdout.Close()
		_ = (&Door{Runner: runner}).Serve(t.Context(), &verbs.Call{Caller: servicetest.Owner, Link: console.Link{Stdin: stdin, Stdout: stdout}})
	})
	t.Cleanup(serving.Wait)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: answers, Writer: requests}, nil)
	check(t, err)
	t.Cleanup(func() { session.Close() })
	return agent{session, t}
}

// withShell returns an agent, and a shell's id.
func withShell(t *testing.T) (agent, string) {
	sv := &verbs.Service{Service: servicetest.New(t)}
	return newAgent(t, sv), servicetest.Start(t, sv.Service)
}

type props = map[string]any

// An answer has the fields of every tool's result.
type answer struct {
	ID, Output, Text, Screen, More, Warning string
	ExitCode                                *int `json:"exit_code"`
	TimedOut                                bool `json:"timed_out"`
	Truncated, Matched                      bool
	Total                                   int
	Sessions                                []struct{ ID string }
	Matches                                 []struct{ Line string }

	failure string
}

func (a agent) try(tool string, arguments any) (got answer) {
	a.t.Helper()
	reply, err := a.CallTool(a.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	check(a.t, err)
	text := reply.Content[0].(*sdk.TextContent).Text
	if reply.IsError {
		return answer{failure: text}
	}
	if len(text) > 2*maxResultBytes {
		a.t.Errorf("%s gave %d bytes", tool, len(text))
	}
	structured, err := json.Marshal(reply.StructuredContent)
	check(a.t, err)
	check(a.t, json.Unmarshal(structured, &got))
	return got
}

func (a agent) do(tool string, arguments props) answer {
	a.t.Helper()
	got := a.try(tool, arguments)
	if got.failure != "" {
		a.t.Fatalf("%s %v failed: %s", tool, arguments, got.failure)
	}
	return got
}

func (a agent) refuse(tool string, arguments any, want string) {
	a.t.Helper()
	if got := a.try(tool, arguments); !strings.Contains(got.failure, want) {
		a.t.Errorf("%s %.100v should fail with %q, but gave %+v", tool, arguments, want, got)
	}
}

func TestARunThatIsCutOffSaysThatItMayGoOn(t *testing.T) {
	sv := &verbs.Service{Service: servicetest.New(t)}
	a := newAgent(t, runnerFunc(func(ctx context.Context, call *verbs.Call) verbs.Exit {
		if call.Args[0] != "run" {
			return sv.Run(ctx, call)
		}
		_, _ = io.WriteString(call.Stderr, "panemux: host a is offline\n")
		return verbs.Exit{Status: verbs.StatusFailure, Code: verbs.CodeOffline}
	}))
	if got := a.try("run", props{"id": "a/x", "command": "make"}).failure; !strings.Contains(got, "offline. If") || !strings.Contains(got, "resume=true") {
		t.Errorf("the agent is told %q", got)
	}
}
