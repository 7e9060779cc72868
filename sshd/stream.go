package sshd

import (
	"io"
	"sync"
	"sync/atomic"

	gossh "golang.org/x/crypto/ssh"
)

// A stream is a channel's input and output, made safe for several goroutines:
// x/crypto allows one writer at a time for each of the two outputs.
type stream struct {
	raw            gossh.Channel
	stdout, stderr output
	closed         bool // guarded by the locks of both outputs, stdout's first
	// unwanted is set once the client says that nobody reads its standard output any more.
	unwanted atomic.Bool
}

type output struct {
	mu sync.Mutex
	w  io.Writer
}

func newStream(raw gossh.Channel) *stream {
	return &stream{raw: raw, stdout: output{w: raw}, stderr: output{w: raw.Stderr()}}
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.w.Write(p)
}

func (s *stream) Read(p []byte) (int, error) { return s.raw.Read(p) }

// Write writes standard output.
func (s *stream) Write(p []byte) (int, error) {
	if s.unwanted.Load() {
		return 0, io.ErrClosedPipe
	}
	return s.stdout.Write(p)
}

// closeOutput tells the client that both outputs are complete. A second call sends nothing.
func (s *stream) closeOutput() {
	s.stdout.mu.Lock()
	defer s.stdout.mu.Unlock()
	s.stderr.mu.Lock()
	defer s.stderr.mu.Unlock()
	if !s.closed {
		s.closed = true
		_ = s.raw.CloseWrite() // fails only if the client is gone
	}
}
