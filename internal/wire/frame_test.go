package wire

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
)

func TestOnlyTheLocalSocketIsBelievedAboutTheMachine(t *testing.T) {
	open := Frame{Open, []byte(`{"args":["new"],"env":["LANG=C","PATH=/x","LD_PRELOAD=x"],"cwd":"/d","agent":"/a"}`)}
	remote, err := parseOpen(open, service.Caller{Door: "http"})
	if err != nil || len(remote.Env) != 1 || remote.Dir != "" || remote.AgentSocket != "" {
		t.Errorf("over HTTP the call is %+v, %v", remote, err)
	}
	local, err := parseOpen(open, service.Caller{Door: service.DoorLocal})
	if err != nil || len(local.Env) != 2 || local.Dir != "/d" || local.AgentSocket != "/a" {
		t.Errorf("locally the call is %+v, %v", local, err)
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(Append(Append(nil, Data, []byte("abc")), 99, nil))
	f.Add([]byte{2, 0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, input []byte) {
		var again []byte
		for r := bytes.NewReader(input); ; {
			frame, err := Read(r, nil)
			if err != nil {
				if !bytes.HasPrefix(input, again) || errors.Is(err, io.EOF) != (len(again) == len(input)) {
					t.Fatalf("%q was read as %q and %v", input, again, err)
				}
				return
			}
			again = Append(again, frame.Type, frame.Payload)
		}
	})
}

func FuzzJSONPayloads(f *testing.F) {
	f.Add([]byte(`{"args":["attach","x"],"cols":120,"rows":40,"env":["LANG=C"]}`))
	f.Add([]byte(`{"type":"colors","colors":"#ffffff,#000000"}`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		call, err := parseOpen(Frame{Open, payload}, service.Caller{})
		if err != nil {
			call = &verbs.Call{Args: []string{"none"}}
		}
		c := newCall(Stream{})
		c.terminal = call.Terminal
		_ = c.handle(Frame{Resize, payload})
		_ = c.handle(Frame{Event, payload})
		if len(call.Args) == 0 || call.Terminal != nil && call.Terminal.Size().Validate() != nil {
			t.Fatalf("%q gave the call %+v", payload, call)
		}
	})
}
