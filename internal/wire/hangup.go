package wire

import (
	"fmt"
	"io"
	"sync"

	"github.com/panemux/panemux/sessions"
)

// hangUps reads along with yamux, to learn when the client closes a stream. yamux says so only
// to a reader that has taken all that came before, which one stuck behind a paste never has.
type hangUps struct {
	io.ReadWriteCloser
	limit   int // of streams that are open
	headers headerScanner

	mu   sync.Mutex
	open map[uint32]chan struct{} // by stream
}

func (h *hangUps) Read(p []byte) (int, error) {
	n, err := h.ReadWriteCloser.Read(p)
	if err := h.headers.scan(p[:n], h.note); err != nil {
		return 0, err
	}
	return n, err
}

func (h *hangUps) note(frame header) error {
	if frame.kind() > yamuxTypeWindow || !frame.has(yamuxOpens|yamuxCloses) {
		return nil
	}
	id := frame.stream()
	h.mu.Lock()
	defer h.mu.Unlock()
	if frame.has(yamuxOpens) && h.open[id] == nil {
		h.open[id] = make(chan struct{})
	}
	if closed := h.open[id]; closed != nil && frame.has(yamuxCloses) {
		close(closed)
		delete(h.open, id)
	}
	if len(h.open) > h.limit {
		return fmt.Errorf("%w: the client left over %d streams unclosed", sessions.ErrLimit, h.limit)
	}
	return nil
}

// of returns a channel that is closed once the client has closed the stream.
func (h *hangUps) of(stream uint32) <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	closed := h.open[stream]
	if closed == nil {
		closed = make(chan struct{})
		close(closed)
	}
	return closed
}

// forget is for a stream that has been served.
func (h *hangUps) forget(stream uint32) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.open, stream)
}
