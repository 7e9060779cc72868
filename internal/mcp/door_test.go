package mcp

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
)

const (
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}` + "\n"
	cancelOne  = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}` + "\n"
)

func awaitCall(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"await","arguments":{"id":"x"},"_meta":{"progressToken":"p"}}}`+"\n", id)
}

// waiters is a runner whose verbs wait until they are cancelled.
type waiters struct{ running chan struct{} }

func newWaiters() waiters { return waiters{make(chan struct{}, 10*maxCalls)} }

func (w waiters) Run(ctx context.Context, _ *verbs.Call) verbs.Exit {
	w.running <- struct{}{}
	<-ctx.Done()
	<-w.running
	return verbs.ExitFor(ctx.Err())
}

func (w waiters) expect(t *testing.T, n int, when string) {
	t.Helper()
	if synctest.Wait(); len(w.running) != n {
		t.Errorf("%s, %d verbs are running, want %d", when, len(w.running), n)
	}
}

func serve(ctx context.Context, runner verbs.Runner, stdin io.Reader, stdout io.Writer) error {
	return (&Door{Runner: runner}).Serve(ctx, &verbs.Call{Link: console.Link{Stdin: stdin, Stdout: stdout}})
}

func TestCallsOnAStreamAreBoundedAndEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runner, stdout := newWaiters(), new(strings.Builder)
		stdin, client := io.Pipe()
		var serving sync.WaitGroup
		serving.Go(func() { check(t, serve(t.Context(), runner, stdin, stdout)) })
		fmt.Fprint(client, initialize)
		for id := range maxCalls + 1 {
			fmt.Fprint(client, awaitCall(id+1))
			synctest.Wait()
		}
		runner.expect(t, maxCalls, "after too many calls")
		fmt.Fprint(client, cancelOne)
		runner.expect(t, maxCalls-1, "after a cancellation")
		client.Close()
		serving.Wait()
		runner.expect(t, 0, "after the end of input")
		if strings.Count(stdout.String(), errBusy.Error()) != 1 {
			t.Errorf("the answers are %s", stdout)
		}
	})
}

func TestAClientThatDoesNotReadIsNotReadFrom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newPacedStream(strings.NewReader(strings.Repeat(awaitCall(1), 2*maxUnanswered)), io.Discard)
		conn, err := s.Connect(t.Context())
		check(t, err)
		taken := 0
		go func() {
			for _, err := conn.Read(t.Context()); err == nil; _, err = conn.Read(t.Context()) {
				taken++
			}
		}()
		if synctest.Wait(); taken != maxUnanswered {
			t.Errorf("%d requests were taken", taken)
		}
		conn.Close()
	})
}

func TestAPipeGetsItsAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stdout strings.Builder
		check(t, serve(t.Context(), nil, strings.NewReader(initialize+`{"jsonrpc":"2.0","id":1,"method":"ping"}`), &stdout))
		if strings.Count(stdout.String(), `"result"`) != 2 {
			t.Errorf("the answers are %s", &stdout)
		}
		for _, input := range []string{"hello\n", `"` + strings.Repeat("x", maxMessageBytes)} {
			if err := serve(t.Context(), nil, strings.NewReader(input), io.Discard); err == nil || !strings.Contains(err.Error(), "JSON-RPC") {
				t.Errorf("%.10q gave %v", input, err)
			}
		}
	})
}

func post(ctx context.Context, door *Door, who, session, body string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(ctx, http.MethodPost, "/mcp", strings.NewReader(body))
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, sessionHeader: {session}}
	w := httptest.NewRecorder()
	door.Answer(w, r, service.Caller{Identity: keys.Identity{Name: who}})
	return w
}

func TestOnlyItsOwnSessionCancelsACallOverHTTP(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runner, ctx := newWaiters(), t.Context()
		door := &Door{Runner: runner}
		start := func(who string) string { return post(ctx, door, who, "", initialize).Header().Get(sessionHeader) }
		session, answer := start("ann"), make(chan string)
		go func() { answer <- post(ctx, door, "ann", session, awaitCall(1)).Body.String() }()
		runner.expect(t, 1, "at first")

		if w := post(ctx, door, "bob", session, cancelOne); w.Code != http.StatusNotFound {
			t.Errorf("another's session gave %d", w.Code)
		}
		post(ctx, door, "bob", start("bob"), cancelOne)
		post(ctx, door, "ann", start("ann"), cancelOne)
		post(ctx, door, "ann", "", cancelOne)
		time.Sleep(pulseInterval) // The clock is the bubble's.
		runner.expect(t, 1, "after others' cancellations")

		post(ctx, door, "ann", session, cancelOne)
		if body := <-answer; !strings.HasPrefix(body, ":\n\n") || !strings.Contains(body, "notifications/progress") {
			t.Errorf("a slow call showed no life: %q", body)
		}
	})
}

func TestACallThatIsCutShortOverHTTPSaysWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, revoke := context.WithCancelCause(t.Context())
		time.AfterFunc(time.Second, func() { revoke(keys.ErrRevoked) })
		if w := post(ctx, &Door{Runner: newWaiters()}, "ann", "", awaitCall(1)); !strings.Contains(w.Body.String(), keys.ErrRevoked.Error()) {
			t.Errorf("the answer is %q", w.Body)
		}
	})
}

func TestBadBodies(t *testing.T) {
	for body, want := range map[string]int{
		"": 400, "{": 400, "[" + awaitCall(1) + "]": 400, strings.Repeat(" ", maxMessageBytes+1): 413,
		`{"jsonrpc":"2.0","method":"tools/call"}`: 400,
	} {
		if w := post(t.Context(), &Door{}, "ann", "", body); w.Code != want {
			t.Errorf("%.40q gave %d, want %d", body, w.Code, want)
		}
	}
}
