package service

import (
	"errors"
	"slices"
	"sync"
)

var errLoop = errors.New("this terminal is shown in that session, so the output would never end")

// nesting knows which sessions are shown in which, so that no output can come round to where it began.
type nesting struct {
	mu    sync.Mutex
	hosts map[string][]string // by session: those that show it, once for each time
}

// Nest records that c's terminal shows the session with this id, until release. It fails if that would make a loop.
func (sv *Service) Nest(c Caller, id string) (release func(), err error) {
	if c.Inside == "" {
		return func() {}, nil
	}
	n := &sv.nesting
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.reachesLocked(c.Inside, id) {
		return nil, errLoop
	}
	if n.hosts == nil {
		n.hosts = map[string][]string{}
	}
	n.hosts[id] = append(n.hosts[id], c.Inside)
	return sync.OnceFunc(func() { n.remove(id, c.Inside) }), nil
}

// WouldLoop reports whether Nest would fail.
func (sv *Service) WouldLoop(c Caller, id string) bool {
	sv.nesting.mu.Lock()
	defer sv.nesting.mu.Unlock()
	return sv.nesting.reachesLocked(c.Inside, id)
}

// reachesLocked reports whether the output of one session becomes that of another.
func (n *nesting) reachesLocked(from, to string) bool {
	reached := []string{from}
	for i := 0; i < len(reached); i++ {
		for _, host := range n.hosts[reached[i]] {
			if !slices.Contains(reached, host) {
				reached = append(reached, host)
			}
		}
	}
	return slices.Contains(reached, to)
}

func (n *nesting) remove(id, host string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	i := slices.Index(n.hosts[id], host)
	if n.hosts[id] = slices.Delete(n.hosts[id], i, i+1); len(n.hosts[id]) == 0 {
		delete(n.hosts, id)
	}
}
