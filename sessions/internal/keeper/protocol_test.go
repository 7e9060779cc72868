package keeper

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func packet(body string) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

// What version 1 sends must mean the same for ever, since a keeper outlives upgrades.
func TestVersionOneMessages(t *testing.T) {
	for body, want := range map[string]message{
		`{"kind":"held","id":"a","pid":7,"status":0}`:      {Kind: kindHeld, ID: "a", PID: 7, Status: new(0)},
		`{"kind":"ready","version":1,"pid":7,"later":[1]}`: {Kind: kindReady, Version: 1, PID: 7},
		`{"kind":"started","id":"a","error":"no"}`:         {Kind: kindStarted, ID: "a", Error: "no"},
		`{"kind":"exited","id":"a","status":137}`:          {Kind: kindExited, ID: "a", Status: new(137)},
		`{"kind":"adopt","id":"a","pid":7}`:                {Kind: kindAdopt, ID: "a", PID: 7},
		`{"kind":"forget","id":"a"}`:                       {Kind: kindForget, ID: "a"},
		`{"kind":"start","id":"a","command":{"path":"L3No","args":["c2g="],"env":["QT3/"],"dir":"Lw=="}}`: {
			Kind: kindStart, ID: "a",
			Command: &command{Path: []byte("/sh"), Args: [][]byte{[]byte("sh")}, Env: [][]byte{[]byte("A=\xff")}, Dir: []byte("/")},
		},
	} {
		if got, err := decode(bytes.NewReader(packet(body))); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, %v", body, got, err)
		}
	}
}

func TestBadMessagesAreNamed(t *testing.T) {
	for want, input := range map[string][]byte{
		"over the limit": {0xff, 0xff, 0xff, 0xff},
		"malformed":      packet("{"),
		"incomplete":     packet(`{"kind":"exited"}`),
		"unexpected EOF": packet("{}")[:5],
	} {
		if _, err := decode(bytes.NewReader(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", input, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(packet(`{"kind":"exited","id":"a","status":1}`))
	f.Add(append(packet(`{"kind":"start","command":{"path":"L3No","args":["c2g="]}}`), "rest"...))
	f.Fuzz(func(t *testing.T, input []byte) {
		r := bytes.NewReader(input)
		m, err := decode(r)
		if err != nil {
			return
		}
		if read := len(input) - r.Len(); read != 4+int(binary.BigEndian.Uint32(input)) {
			t.Fatalf("it read %d bytes", read)
		}
		body, _ := json.Marshal(m)
		if again, err := decode(bytes.NewReader(packet(string(body)))); err != nil || !reflect.DeepEqual(again, m) {
			t.Fatalf("%+v came back as %+v, %v", m, again, err)
		}
	})
}
