package mux

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
)

func TestOnlyTheLocalSocketIsBelievedAboutTheMachine(t *testing.T) {
	open := Frame{FrameOpen, []byte(`{"args":["new"],"env":["LANG=C","PATH=/x","LD_PRELOAD=x"],"cwd":"/d","agent":"/a"}`)}
	remote, err := parseOpen(open, service.Caller{Door: "http"})
	if err != nil || len(remote.Env) != 1 || remote.Dir != "" || remote.AgentSocket != "" {
		t.Errorf("over HTTP the call is %+v, %v", remote, err)
	}
	local, err := parseOpen(open, service.Caller{Door: service.DoorLocal})
	if err != nil || len(local.Env) != 2 || local.Dir != "/d" || local.AgentSocket != "/a" {
		t.Errorf("locally the call is %+v, %v", local, err)
	}
}

func TestMuxURL(t *testing.T) {
	for address, want := range map[string]string{
		"http://h:1":               "ws://h:1/v1/mux",
		"https://h/base/":          "wss://h/base/v1/mux",
		"wss://h/v1/mux":           "wss://h/v1/mux",
		"http://h/b/s/abc?token=t": "ws://h/b/v1/mux?token=t",
	} {
		if got, err := muxURL(address); err != nil || got.String() != want {
			t.Errorf("%s gave %v, %v", address, got, err)
		}
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(appendFrame(appendFrame(nil, FrameData, []byte("abc")), 99, nil))
	f.Add([]byte{2, 0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, input []byte) {
		var again []byte
		for r := bytes.NewReader(input); ; {
			frame, err := readFrame(r, nil)
			if err != nil {
				if !bytes.HasPrefix(input, again) || errors.Is(err, io.EOF) != (len(again) == len(input)) {
					t.Fatalf("%q was read as %q and %v", input, again, err)
				}
				return
			}
			again = appendFrame(again, frame.Type, frame.Payload)
		}
	})
}

func FuzzJSONPayloads(f *testing.F) {
	f.Add([]byte(`{"args":["attach","x"],"cols":120,"rows":40,"env":["LANG=C"]}`))
	f.Add([]byte(`{"type":"colors","colors":"#ffffff,#000000"}`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		call, err := parseOpen(Frame{FrameOpen, payload}, service.Caller{})
		if err != nil {
			call = &verbs.Call{Args: []string{"none"}}
		}
		c := newCall(nil)
		c.terminal = call.Terminal
		_ = c.handle(Frame{FrameResize, payload})
		_ = c.handle(Frame{FrameEvent, payload})
		if len(call.Args) == 0 || call.Terminal != nil && call.Terminal.Size().Validate() != nil {
			t.Fatalf("%q gave the call %+v", payload, call)
		}
	})
}
