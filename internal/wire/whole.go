package wire

import (
	"bytes"
	"fmt"
	"io"
	"sync"
)

// pooledFrame is the largest buffer that is kept for another frame.
const pooledFrame = 128 << 10

var frameBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// WholeFrames returns a connection that gives yamux no frame before all of it has come, and none with over most bytes.
// yamux holds a stream's lock while it reads a frame, so a peer that sent one slowly would keep a reader past any deadline.
func WholeFrames(conn io.ReadWriteCloser, most int64) io.ReadWriteCloser {
	return &wholeFrames{ReadWriteCloser: conn, most: most}
}

type wholeFrames struct {
	io.ReadWriteCloser
	most   int64
	header [yamuxHeaderSize]byte
	frame  *bytes.Buffer // what is left of one; nil while the connection is idle
}

func (w *wholeFrames) Read(p []byte) (int, error) {
	if w.frame == nil {
		if err := w.gather(); err != nil {
			return 0, err
		}
	}
	n, _ := w.frame.Read(p) // It is never empty.
	if w.frame.Len() == 0 {
		if w.frame.Reset(); w.frame.Cap() <= pooledFrame {
			frameBuffers.Put(w.frame)
		}
		w.frame = nil
	}
	return n, nil
}

func (w *wholeFrames) gather() error {
	if _, err := io.ReadFull(w.ReadWriteCloser, w.header[:]); err != nil {
		return err
	}
	size := header(w.header[:]).body()
	if size > w.most {
		return fmt.Errorf("%w: its %d bytes are over the window of %d", ErrMalformed, size, w.most)
	}
	frame := frameBuffers.Get().(*bytes.Buffer)
	frame.Write(w.header[:])
	if _, err := io.CopyN(frame, w.ReadWriteCloser, size); err != nil {
		return err
	}
	w.frame = frame
	return nil
}
