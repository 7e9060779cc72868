package console

import (
	"bytes"
	"context"
	"io"
	"sync"
)

const inputChunkSize = 32 << 10

// An input lets a verb wait for standard input beside other things.
type input struct {
	source io.Reader
	start  sync.Once
	queue  chan []byte
	closed chan struct{}
	rest   []byte // of a chunk, for whoever reads next
}

func newInput(source io.Reader) *input {
	return &input{source: source, queue: make(chan []byte), closed: make(chan struct{})}
}

// chunks is closed at the end of input. Nothing is read until it is first called.
func (in *input) chunks() <-chan []byte {
	in.start.Do(func() { go in.read() })
	return in.queue
}

// close lets the reading goroutine go, once the door has ended the read that it may be in.
func (in *input) close() { close(in.closed) }

func (in *input) read() {
	defer close(in.queue)
	buffer := make([]byte, inputChunkSize)
	for {
		n, err := in.source.Read(buffer)
		if n > 0 {
			select {
			case in.queue <- bytes.Clone(buffer[:n]):
			case <-in.closed:
				return
			}
		}
		if err != nil {
			return
		}
	}
}

type inputReader struct {
	ctx   context.Context
	input *input
}

func (r *inputReader) Read(p []byte) (int, error) {
	if len(r.input.rest) == 0 {
		select {
		case r.input.rest = <-r.input.chunks():
		case <-r.ctx.Done():
			return 0, context.Cause(r.ctx)
		}
		if r.input.rest == nil {
			return 0, io.EOF
		}
	}
	n := copy(p, r.input.rest)
	r.input.rest = r.input.rest[n:]
	return n, nil
}
