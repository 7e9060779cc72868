package wsbridge

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/ledger"
	"github.com/panemux/panemux/keys"
)

// maxLogouts is how many are remembered. A browser drops its cookie as it logs out,
// so forgetting one matters only to a copy of that cookie.
const maxLogouts = 4096

// logouts ends what a browser has open when it logs out, and refuses its cookies from then on.
type logouts struct {
	shared *ledger.Table[time.Time] // of each browser's logout on any hub; nil for a server on its own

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

// share is for before the ledger is started.
func (l *logouts) share(with *ledger.Ledger) {
	l.shared = ledger.NewTable(with, "logouts", func(logouts map[string]time.Time) {
		for _, browser := range oldestFirst(logouts) {
			l.end(browser)
		}
	})
}

func oldestFirst(logouts map[string]time.Time) []string {
	return slices.SortedFunc(maps.Keys(logouts), func(a, b string) int { return logouts[a].Compare(logouts[b]) })
}

// add logs a browser out here. Its error says why the other hubs have not heard of that.
func (l *logouts) add(browser string) error {
	if l.end(browser); l.shared == nil {
		return nil
	}
	return l.shared.Edit(func(logouts map[string]time.Time) error {
		logouts[browser] = time.Now().UTC()
		for _, old := range oldestFirst(logouts)[:max(0, len(logouts)-maxLogouts)] {
			delete(logouts, old)
		}
		return nil
	})
}

func (l *logouts) end(browser string) {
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
