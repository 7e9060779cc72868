// Package mcp is the door for agents: the Model Context Protocol, on a pair of streams or over HTTP.
//
// A tool is a verb. Its schema comes from the verb's grammar, and using it is a call to a
// verbs.Runner, which decides what the caller may do. To add one, add a row to the table in tools.go.
package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
)

const (
	// maxMessageBytes bounds a message from the client.
	maxMessageBytes = 4 << 20
	// maxCalls is how many tools run at once for a stream, or for an HTTP request. More are refused.
	maxCalls = 32
	// pulseInterval is well within the time after which proxies and clients give up on a silent call.
	pulseInterval = 20 * time.Second
)

const instructions = `panemux keeps terminal sessions that outlive this connection. People can watch them and type in them too.
Start a shell with new, and give it commands with run. Answer prompts, REPLs and full-screen programs with send, and look with capture.
Never sleep: await waits for text, silence or the exit. A time-out is no failure: it returns the screen, and the program goes on.
Long results lose their middle, and then "more" says how to get it. Close the sessions that you started when you are done.`

var errBusy = fmt.Errorf("%d calls are running already; wait for one, or cancel it", maxCalls)

// A Door serves MCP. Do not copy one after its first use.
type Door struct {
	Runner  verbs.Runner
	Version string

	overHTTP cancellers
}

// A conversation is one caller's use of the door: a stream, or one HTTP request.
type conversation struct {
	runner verbs.Runner
	caller service.Caller
	// life ends every call. The SDK's own contexts outlast the one that it is given.
	life context.Context
	// pulse, if set, is called now and then during a slow call.
	pulse func()
	calls chan struct{}
}

func (d *Door) newServer(life context.Context, caller service.Caller, pulse func()) (*sdk.Server, error) {
	all, err := tools()
	if err != nil {
		return nil, err
	}
	c := &conversation{runner: d.Runner, caller: caller, life: life, pulse: pulse, calls: make(chan struct{}, maxCalls)}
	server := sdk.NewServer(&sdk.Implementation{Name: "panemux", Version: d.Version}, &sdk.ServerOptions{
		Instructions: instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		SetCacheable: func(_ context.Context, _ sdk.Request, cache *sdk.Cacheable) { cache.CacheScope = "private" },
	})
	// A tool that is not listed is still served, so that its verb explains and audits the refusal.
	for _, t := range all {
		server.AddTool(t.definition, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return present(c.call(ctx, t, request))
		})
	}
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			reply, err := next(ctx, method, request)
			if list, ok := reply.(*sdk.ListToolsResult); ok && err == nil {
				return c.keepAllowed(ctx, list, all)
			}
			return reply, err
		}
	})
	return server, nil
}

// bind returns a context that also ends with the conversation.
func (c *conversation) bind(ctx context.Context) (context.Context, context.CancelFunc) {
	bound, cancel := context.WithCancel(c.life)
	stop := context.AfterFunc(ctx, cancel)
	return bound, func() { stop(); cancel() }
}

func (c *conversation) keepAllowed(ctx context.Context, list *sdk.ListToolsResult, all map[string]*tool) (sdk.Result, error) {
	ctx, cancel := c.bind(ctx)
	defer cancel()
	var identity struct{ Can map[keys.Action]bool }
	if err := c.decode(ctx, []string{"identity", "--json"}, &identity); err != nil {
		return nil, err
	}
	list.Tools = slices.DeleteFunc(list.Tools, func(t *sdk.Tool) bool {
		needs := all[t.Name].needs
		return needs != keys.View && !identity.Can[needs]
	})
	return list, nil
}

func (c *conversation) call(ctx context.Context, t *tool, request *sdk.CallToolRequest) (result, error) {
	select {
	case c.calls <- struct{}{}:
		defer func() { <-c.calls }()
	default:
		return nil, errBusy
	}
	args, err := t.parse(request.Params.Arguments)
	if err != nil {
		return nil, err
	}
	var pulsing sync.WaitGroup
	defer pulsing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pulsing.Go(func() { c.showLife(ctx, request) })

	bound, unbind := c.bind(ctx)
	defer unbind()
	return t.answer(bound, c, args)
}

// showLife tells the client, until ctx ends, that its call is still running.
func (c *conversation) showLife(ctx context.Context, request *sdk.CallToolRequest) {
	for waited := pulseInterval; ; waited += pulseInterval {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pulseInterval):
		}
		if c.pulse != nil {
			c.pulse()
		}
		if token := request.Params.GetProgressToken(); token != nil {
			progress := &sdk.ProgressNotificationParams{ProgressToken: token, Progress: waited.Seconds()}
			_ = request.Session.NotifyProgress(ctx, progress) // The answer will find that the client has gone.
		}
	}
}

// present gives a result both as structure and as text, since clients show the model one or the other.
func present(r result, failure error) (*sdk.CallToolResult, error) {
	if failure != nil {
		return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: shorten(failure.Error(), maxFieldBytes)}}}, nil
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(r); err != nil {
		return nil, fmt.Errorf("cannot encode the result: %w", err)
	}
	return &sdk.CallToolResult{StructuredContent: r, Content: []sdk.Content{&sdk.TextContent{Text: string(bytes.TrimSpace(text.Bytes()))}}}, nil
}
