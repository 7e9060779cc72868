package console

import (
	"context"
	"sync"
	"time"
)

// How long a line of ours covers the screen, unless a key is pressed.
const (
	noticeTime   = 4 * time.Second
	greetingTime = time.Second
)

// A notice is a line of ours. The zero one is none.
type notice struct {
	text    string
	lasting time.Duration
}

// A board passes the text of a notice from the keyboard to the goroutine that writes output.
type board struct {
	mu      sync.Mutex
	text    string
	current context.Context
	change  context.CancelFunc
}

func (b *board) post(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.text = text; b.current != nil {
		b.change()
		b.current = nil
	}
}

// read returns the text, and a context that ends when that changes, or with ctx, which is always the same.
func (b *board) read(ctx context.Context) (context.Context, string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.current == nil {
		b.current, b.change = context.WithCancel(ctx)
	}
	return b.current, b.text
}
