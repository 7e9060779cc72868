package wire

import (
	"io"

	"github.com/hashicorp/yamux"
)

// Config is yamux's default, with no log: whatever matters comes back as an error.
func Config() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	return config
}

// Client returns the end of conn that opens streams, and takes over closing it.
func Client(conn io.ReadWriteCloser, config *yamux.Config) (*yamux.Session, error) {
	return yamux.Client(&pingLimit{ReadWriteCloser: &joiner{ReadWriteCloser: conn}}, config)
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
	if isHeader && header(p).body() > 0 {
		return len(p), nil
	}
	_, err := j.ReadWriteCloser.Write(j.frame)
	j.frame = j.frame[:0]
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

// noResets, beneath a joiner, drops the reset that yamux sends when it forgets a stream that the client has been slow to close.
// The client would throw away what it has yet to read, as one that feeds a pager may have.
type noResets struct{ io.ReadWriteCloser }

func (c noResets) Write(frame []byte) (int, error) {
	if header(frame).has(yamuxResets) {
		return len(frame), nil
	}
	return c.ReadWriteCloser.Write(frame)
}
