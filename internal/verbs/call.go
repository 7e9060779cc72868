package verbs

import (
	"context"
	"io"
	"sync"

	"github.com/panemux/panemux/sessions"
)

// A Call is one use of a verb. The door ends reads of Stdin once Run has returned.
type Call struct {
	Caller
	Args []string // empty for what a bare `ssh host` gets

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Terminal       *Terminal // nil if the caller has none

	Env         []string // for a new session
	Dir         string   // the caller's directory, if it is on this machine
	AgentSocket string   // reaches the caller's SSH agent
	Inside      string   // the session that the caller runs in, if any

	// Acknowledge, if set, returns once the peer has taken all that was written before it
	// was called. It is never called twice at once.
	Acknowledge func(context.Context) error
	// Deliver, if set, writes data to Stdout and then events, in one piece.
	Deliver func(data []byte, events ...any) error
	// Colors, if set, brings the colours of the caller's terminal as they change.
	Colors <-chan sessions.Colors
}

// A Terminal is the caller's terminal. Its size has been validated or clamped by the door.
type Terminal struct {
	mu       sync.Mutex
	size     sessions.Size
	listener func(sessions.Size)
}

// NewTerminal returns a terminal of the given size.
func NewTerminal(size sessions.Size) *Terminal { return &Terminal{size: size} }

// Resize takes effect before any input that follows it. It never waits on a peer or a program.
func (t *Terminal) Resize(size sessions.Size) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.size = size
	if t.listener != nil {
		t.listener(size)
	}
}

// Size returns the zero size for a nil Terminal.
func (t *Terminal) Size() sessions.Size {
	if t == nil {
		return sessions.Size{}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.size
}

// listen calls listener with the size, now and at each change, until the next listen.
func (t *Terminal) listen(listener func(sessions.Size)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.listener = listener; listener != nil {
		listener(t.size)
	}
}
