package verbs

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/service/servicetest"
	"github.com/panemux/panemux/sessions"
)

func TestMain(m *testing.M) { servicetest.Main(m) }

func TestWaitingVerbsEndWithTheirCall(t *testing.T) {
	sv := &Service{Service: servicetest.New(t)}
	id := servicetest.Start(t, sv.Service)
	for _, line := range []string{
		"attach ID", "new -- cat", "events", "logs ID --follow", "await ID --exit", "await ID --for never", "await ID --idle 1d",
		"send ID", "send ID : --enter --await never", "key add name", "run ID -- sleep 1000",
	} {
		ctx, shutDown := context.WithCancelCause(t.Context())
		stdin, typist := io.Pipe()
		// A verb is cut short at its first event, or at once if it sends none.
		var link console.Link
		link.Stdin, link.Stdout, link.Stderr = stdin, io.Discard, io.Discard
		link.Deliver = func([]byte, ...any) error { shutDown(sessions.ErrShutdown); return nil }
		if verb, _, _ := strings.Cut(line, " "); verb == "send" || verb == "key" || verb == "run" {
			shutDown(sessions.ErrShutdown)
		}
		exit := sv.Run(ctx, &Call{Caller: servicetest.Owner, Link: link, Args: strings.Fields(strings.ReplaceAll(line, "ID", id))})
		if exit.Code != CodeShutdown {
			t.Errorf("%s ended with %+v", line, exit)
		}
		shutDown(nil)
		typist.Close()
	}
}
