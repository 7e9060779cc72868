package mux

import "testing"

func TestMuxURL(t *testing.T) {
	for address, want := range map[string]string{
		"http://h:1":               "ws://h:1/v1/mux",
		"https://h/base/":          "wss://h/base/v1/mux",
		"wss://h/v1/mux":           "wss://h/v1/mux",
		"http://h/s/gpu1/abc":      "ws://h/v1/mux",
		"http://h/b/s/abc?token=t": "ws://h/b/v1/mux?token=t",
	} {
		if got, err := muxURL(address); err != nil || got.String() != want {
			t.Errorf("%s gave %v, %v", address, got, err)
		}
	}
}
