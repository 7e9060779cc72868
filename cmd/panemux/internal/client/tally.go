package client

import (
	"sync"

	"github.com/panemux/panemux/sessions"
)

// A tally compares the input that one connection has sent with the server's receipts.
type tally struct {
	mu       sync.Mutex
	promised bool  // the server gives receipts
	sent     int64 // bytes
	lastKey  int64 // where the last input ends that the terminal did not send by itself
	safe     int64
}

func (t *tally) promise(receipts bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.promised = receipts
}

func (t *tally) send(input []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sent += int64(len(input)); sessions.IsTyping(input) {
		t.lastKey = t.sent
	}
}

func (t *tally) receipt(bytes int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.safe = bytes
}

// inDoubt reports whether keys may be lost with the connection.
func (t *tally) inDoubt() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.promised && t.safe < t.lastKey
}
