package mux

import (
	"encoding/binary"
	"io"
	"time"

	"github.com/hashicorp/yamux"
)

const (
	// A peer is dropped if it does not answer a heartbeat, or take a write, in silenceLimit.
	// The interval is well under the 60 s after which proxies drop an idle connection.
	heartbeatInterval = 20 * time.Second
	silenceLimit      = 70 * time.Second

	// See spec.md in hashicorp/yamux.
	yamuxHeaderSize = 12
	yamuxTypeData   = 0
	yamuxTypeWindow = 1
	yamuxOpens      = 1     // the flag SYN
	yamuxCloses     = 4 | 8 // FIN or RST
)

func yamuxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.KeepAliveInterval = heartbeatInterval
	config.ConnectionWriteTimeout = silenceLimit
	config.LogOutput = io.Discard // Whatever matters comes back as an error.
	return config
}

// A joiner makes one write of the header and body that yamux writes apart, which halves the
// system calls, packets and WebSocket messages. yamux writes from one goroutine.
type joiner struct {
	io.ReadWriteCloser
	frame []byte // holds a header while its body is awaited
}

func (j *joiner) Write(p []byte) (int, error) {
	isHeader := len(j.frame) == 0 && len(p) == yamuxHeaderSize
	j.frame = append(j.frame, p...)
	if isHeader && p[1] == yamuxTypeData && binary.BigEndian.Uint32(p[8:]) > 0 {
		return len(p), nil
	}
	_, err := j.ReadWriteCloser.Write(j.frame)
	j.frame = j.frame[:0]
	if err != nil {
		return 0, err
	}
	return len(p), nil
}
