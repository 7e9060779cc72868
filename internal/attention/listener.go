package attention

import (
	"slices"
	"sync"

	"github.com/panemux/panemux/internal/sys/wake"
)

// maxUnheard is how many sessions a listener is kept waiting with. The marks of any more go untold.
const maxUnheard = 100

// A Listener hears which sessions get a new mark, and of nothing else that they do.
type Listener struct {
	of   *listeners
	news chan struct{}
	ids  []string // guarded by of.mu
}

type listeners struct {
	mu  sync.Mutex
	all []*Listener
}

// Listen returns a listener, which the caller must close.
func (b *Board) Listen() *Listener {
	l := &Listener{of: &b.listeners, news: make(chan struct{}, 1)}
	l.of.mu.Lock()
	defer l.of.mu.Unlock()
	l.of.all = append(l.of.all, l)
	return l
}

// News is ready when there may be something to take.
func (l *Listener) News() <-chan struct{} { return l.news }

// Take returns the ids of the sessions that have been marked since the last time.
func (l *Listener) Take() (ids []string) {
	l.of.mu.Lock()
	defer l.of.mu.Unlock()
	select {
	case <-l.news:
	default:
	}
	ids, l.ids = l.ids, nil
	return ids
}

// Close stops the listening.
func (l *Listener) Close() {
	l.of.mu.Lock()
	defer l.of.mu.Unlock()
	l.of.all = slices.DeleteFunc(l.of.all, func(other *Listener) bool { return other == l })
}

func (ls *listeners) tell(id string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, l := range ls.all {
		if len(l.ids) < maxUnheard && !slices.Contains(l.ids, id) {
			l.ids = append(l.ids, id)
		}
		wake.Up(l.news)
	}
}

// Tell has the listeners hear of a mark that another machine has set.
func (b *Board) Tell(id string) { b.listeners.tell(id) }
