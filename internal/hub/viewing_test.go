package hub

import (
	"bytes"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/sessions"
)

func TestAViewerThatLeavesBeforeItIsAttachedTellsTheHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := new(Hub).View(service.Caller{}, sessions.Info{State: sessions.Running}, sessions.ViewerOptions{}).(*viewer)
		attached, ended := make(chan *stream, 1), make(chan error)
		go func() { ended <- v.send(t.Context(), attached) }()
		v.Leave()
		synctest.Wait()

		var sent bytes.Buffer
		attached <- &stream{Writer: wire.NewWriter(&sent)}
		if err := <-ended; !errors.Is(err, errLeft) {
			t.Fatalf("it ended with %v", err)
		}
		var state link.ViewState
		frame, err := wire.Read(&sent, nil)
		if err = errors.Join(err, frame.Decode("EVENT", &state)); err != nil || !state.Done {
			t.Errorf("the host was told %+v: %v", state, err)
		}
	})
}
