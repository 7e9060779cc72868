package integration

import (
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestSessionsCannotBeShownInALoop(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	a, b, c := server.New(), server.New(), server.New()
	enter := func(id, verb string) { server.Do("send", id, "clear; "+server.Binary+" "+verb, "--enter") }
	refused := func(id, verb string) {
		t.Helper()
		enter(id, verb+"; echo "+strings.Fields(verb)[0]+"=$?")
		server.Await(id, `would never end\n`+strings.Fields(verb)[0]+`=125`)
	}
	enter(a, "attach "+b)
	server.AwaitViewers(b, 1)
	enter(b, "attach "+c+" --prefix C-b")
	server.AwaitViewers(c, 1)
	refused(c, "attach "+a)
	refused(c, "logs --follow "+c)

	// B's viewer has nowhere to switch to, and stays.
	server.Do("send", b, "\x02n")
	server.Await(b, "no other running session")

	server.Do("kick", b)
	server.Await(a, "kicked")
	enter(c, "attach "+a)
	server.AwaitViewers(a, 1)
}

func TestAttachWithoutATerminalSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", "seq 100; read x")
	server.Await(id, "^100$")
	term := server.Terminal(80, 24)
	term.Start(server.SSH("attach", id))
	term.Await(`ssh -t`)
	term.Enter("")
	term.Await(`status=0`)

	for _, args := range [][]string{{"attach", id, "--exact"}, {"attach", id, "--since=0"}, {"new", "--", "true"}} {
		if result := harness.Run(t, server.SSH(args...)); result.Status != 0 || result.Stderr != "" {
			t.Errorf("%q, which is for scripts, gave %+v", args, result)
		}
	}
}
