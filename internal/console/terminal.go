package console

import (
	"sync"

	"github.com/panemux/panemux/sessions"
)

// A Terminal is the caller's terminal. Its size has been validated or clamped by the door.
type Terminal struct {
	// Mute says that the caller's input does not come from it, so that no answer of its would arrive.
	Mute bool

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
