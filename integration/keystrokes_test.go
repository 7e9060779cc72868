package integration

import (
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestAStrayKeyAfterThePrefixSendsNothing(t *testing.T) {
	eachDoor(t, func(_ *testing.T, server *harness.Server, door verbDoor) {
		id := server.New("--", "sh", "-c", "echo ready; cat")
		term := server.Terminal(100, 24)
		term.Start(withTerminal(door("attach", id)))
		term.Await(`^ready$`)
		term.Type(prefixKey + "q")
		term.Await(`Nothing was sent\. .* d detach`)
		term.Enter("alive")
		term.Await(`^ready\nalive\nalive$`)
	})
}

func TestKeysTypedAheadReachTheNextSession(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	first, second := server.New(), server.New()
	viewer := harness.Open(t, server.Dial(), 80, 24, "attach")
	viewer.Type(first + "\recho one-$((0+1))\r" + prefixKey + "necho two-$((1+1))\r" + prefixKey + "cecho three-$((2+1))\r")
	viewer.Await("three-3")
	for id, want := range map[string]string{first: "one-1", second: "two-2", server.List()[2].ID: "three-3"} {
		server.Await(id, want)
	}
}

// deafProgram takes no input, and lines fill its terminal.
var deafProgram, deafening = []string{"--", "sh", "-c", "echo ready; exec sleep 1000"}, strings.Repeat("some text\n", 20_000)

func TestSendGivesUpOnAProgramThatDoesNotRead(t *testing.T) {
	harness.Bulky(t)
	eachDoor(t, func(t *testing.T, server *harness.Server, door verbDoor) {
		id := server.New(deafProgram...)
		server.Await(id, "ready")
		send := door("send", id, "--timeout", "500ms")
		send.Stdin = strings.NewReader(strings.Repeat(deafening, 20))
		wantStatus(t, harness.Run(t, send), 124, "the screen was")
		harness.Output(t, door("send", id, "--key", "C-c"))
		wantStatus(t, server.Try("await", id, "--exit"), 130, "")
	})
}

func TestAViewerThatLeavesBehindItsPasteIsGone(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New(deafProgram...)
	viewer := harness.Open(t, server.Dial(), 80, 24, "attach", id)
	viewer.Await("ready")
	viewer.Type(deafening)
	harness.Check(t, viewer.Close())
	server.AwaitViewers(id, 0)
}
