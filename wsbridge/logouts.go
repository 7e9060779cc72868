package wsbridge

import (
	"context"
	"sync"

	"github.com/panemux/panemux/keys"
)

// maxLogouts is how many are remembered. A browser drops its cookie as it logs out,
// so forgetting one matters only to a copy of that cookie.
const maxLogouts = 4096

// logouts ends what a browser has open when it logs out, and refuses its cookies from then on.
type logouts struct {
	mu      sync.Mutex
	ended   map[string]bool
	order   []string // of ended, oldest first
	serving map[*context.CancelCauseFunc]string
}

// watch returns a context that ends, with keys.ErrRevoked, when browser logs out.
func (l *logouts) watch(ctx context.Context, browser string) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended[browser] {
		cancel(keys.ErrRevoked)
	}
	if l.serving == nil {
		l.serving = map[*context.CancelCauseFunc]string{}
	}
	l.serving[&cancel] = browser
	return ctx, func() {
		cancel(nil)
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.serving, &cancel)
	}
}

func (l *logouts) add(browser string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended[browser] {
		return
	}
	if l.ended == nil {
		l.ended = map[string]bool{}
	}
	if len(l.order) == maxLogouts {
		delete(l.ended, l.order[0])
		l.order = l.order[1:]
	}
	l.ended[browser], l.order = true, append(l.order, browser)
	for cancel, served := range l.serving {
		if served == browser {
			(*cancel)(keys.ErrRevoked)
		}
	}
}

func (l *logouts) has(browser string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ended[browser]
}
