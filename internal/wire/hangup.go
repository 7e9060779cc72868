package wire

import (
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/panemux/panemux/sessions"
)

// hangUps reads along with yamux, to learn when the client closes a stream. yamux says so only
// to a reader that has taken all that came before, which one stuck behind a paste never has.
type hangUps struct {
	io.ReadWriteCloser
	limit  int    // of streams that are open
	header []byte // the start of a frame
	body   int    // bytes still to come of the frame before

	mu   sync.Mutex
	open map[uint32]chan struct{} // by stream
}

func (h *hangUps) Read(p []byte) (int, error) {
	n, err := h.ReadWriteCloser.Read(p)
	for rest := p[:n]; len(rest) > 0; {
		skipped := min(h.body, len(rest))
		h.body, rest = h.body-skipped, rest[skipped:]
		taken := min(yamuxHeaderSize-len(h.header), len(rest))
		if h.header, rest = append(h.header, rest[:taken]...), rest[taken:]; len(h.header) < yamuxHeaderSize {
			break
		}
		if err := h.note(h.header); err != nil {
			return 0, err
		}
		h.header = h.header[:0]
	}
	return n, err
}

func (h *hangUps) note(header []byte) error {
	kind, flags, id := header[1], binary.BigEndian.Uint16(header[2:]), binary.BigEndian.Uint32(header[4:])
	if kind == yamuxTypeData {
		h.body = int(binary.BigEndian.Uint32(header[8:]))
	}
	if kind > yamuxTypeWindow || flags == 0 {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if flags&yamuxOpens != 0 && h.open[id] == nil {
		h.open[id] = make(chan struct{})
	}
	if closed := h.open[id]; closed != nil && flags&yamuxCloses != 0 {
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
