package service

import (
	"sync"
	"time"

	"github.com/panemux/panemux/keys"
)

// summonTime is how soon after a viewer's Enter a command is taken to be the one that it typed.
const summonTime = 5 * time.Second

// typists knows which viewer last entered a line in each session.
type typists struct {
	mu   sync.Mutex
	last map[string]typist
}

type typist struct {
	viewer *localViewer
	at     time.Time
}

func (t *typists) note(v *localViewer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.last == nil {
		t.last = map[string]typist{}
	}
	t.last[v.session.ID()] = typist{v, time.Now()}
}

func (t *typists) forget(v *localViewer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.last[v.session.ID()].viewer == v {
		delete(t.last, v.session.ID())
	}
}

// Summon is for a caller inside one session who asks for another. It sends the viewer who has just
// typed the command there, and reports whether there was one that can go.
func (sv *Service) Summon(c Caller, ref string) (went bool, err error) {
	sv.typists.mu.Lock()
	typist := sv.typists.last[c.Inside]
	sv.typists.mu.Unlock()
	if time.Since(typist.at) > summonTime {
		return false, nil
	}
	session, err := sv.findAnywhere(c, keys.View, ref)
	id := within(sv.Home, session.ID)
	if err != nil || id == c.Inside || sv.Home != "" && session.Host != sv.Home { // A viewer that has come by a link knows only this host.
		return false, err
	}
	select {
	case *typist.viewer.summons.Load() <- id:
		return true, nil
	default:
		return false, nil
	}
}
