package integration

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hashicorp/yamux"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/sys/websock"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/keys"
)

// joinLaterHub returns today's host, and the end of its link that a hub of a later version has.
func joinLaterHub(t *testing.T) (*harness.Server, *yamux.Session) {
	links := make(chan *yamux.Session, 1)
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := websock.UpgradeWith(w, r, http.Header{"Panemux-Link": {`{"link":99,"name":"old","novelty":true}`}})
		if err != nil {
			return
		}
		session, _ := link.Open(websock.NewStream(conn)) // It fails only for its own settings.
		feed, err := session.OpenStream()
		if err == nil {
			frames := wire.NewWriter(feed)
			_ = frames.Write(link.Greet, []byte(`{"purpose":"feed","as":{"name":"hub","role":"watcher","can":["view"]},"novelty":true}`))
			_ = frames.WriteJSON(wire.Mark, link.Sync{Number: link.FirstSync}) // A failed link fails the test's own streams too.
		}
		links <- session
	}))
	t.Cleanup(hub.Close)
	host := harness.Prepare(t)
	host.Env = append(host.Env, "PANEMUX_JOIN_TOKEN="+keys.TokenPrefix+"any")
	host.Start("--join", hub.URL)
	session := <-links
	t.Cleanup(func() { session.Close() })
	return host, session
}

func TestAHostSaysWhatItLacksOfALaterHub(t *testing.T) {
	t.Parallel()
	host, session := joinLaterHub(t)
	id := host.New("--name=kept", "--", "cat")
	const lacks = `runs panemux \S+ does not take that: .*`
	for _, c := range []struct {
		purpose       link.Purpose
		request, want string
	}{
		{link.Call, `{"args":["teleport"]}`, `host old, which ` + lacks + `"teleport" is not a verb`},
		{link.Call, `{"args":["capture","kept","--hologram"]}`, lacks + `--hologram`},
		{link.Ask, `{"teleport":true}`, `runs panemux \S+ which does not take that: .*"teleport"`},
		{link.Ask, `{"close":{"only_if_idle":true}}`, `which does not take that: .*"only_if_idle"`},
		{"teleport", `{}`, `which does not take that: a stream for "teleport"`},
		{link.Call, `{"args":["list"],"novelty":true}`, id + ` +kept`},
	} {
		stream, err := session.OpenStream()
		harness.Check(t, err)
		frames := wire.NewWriter(stream)
		harness.Check(t, frames.WriteJSON(link.Greet, link.Greeting{Purpose: c.purpose, As: keys.Voucher{Name: "me", Role: keys.Owner, Can: []keys.Action{keys.View, "teleport"}}}))
		harness.Check(t, frames.Write(wire.Open, []byte(c.request)))
		var said strings.Builder
		for frame := (wire.Frame{}); frame.Type != wire.Exit; said.Write(frame.Payload) {
			frame, err = wire.Read(stream, nil)
			harness.Check(t, err)
		}
		wantMatch(t, said.String(), c.want)
		stream.Close()
	}
}
