package console

import (
	"bytes"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/panemux/panemux/internal/service/servicetest"
	"github.com/panemux/panemux/sessions"
)

func TestMain(m *testing.M) { servicetest.Main(m) }

func TestSwitchingLeavesNoViewerBehind(t *testing.T) {
	sv := servicetest.New(t)
	first, second := servicetest.Start(t, sv, "cat"), servicetest.Start(t, sv, "cat")
	var said bytes.Buffer
	peer := NewPeer(Link{
		Stdin: strings.NewReader("\x1c?\x1cn\x1cq\x1cp\x1cn\x1cd"), Stdout: io.Discard, Stderr: &said,
		Terminal:    NewTerminal(sessions.Size{Cols: 80, Rows: 24}),
		Acknowledge: func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, // as a sleeping laptop does
	})
	defer peer.Close()
	options := Options{Prefix: '\\', Bindings: DefaultBindings(), Resume: func(string, []string) []string { return nil }}
	if err := New(sv, servicetest.Owner, peer, options).Show(t.Context(), first); err != nil || !strings.Contains(said.String(), second) {
		t.Errorf("it ended with %v, and said %q", err, &said)
	}
	if _, viewers := sv.Census(); viewers[servicetest.Owner.Door] != 0 {
		t.Errorf("the viewers are %v", viewers)
	}
}
