package wsbridge

import (
	"maps"
	"sync"

	"golang.org/x/time/rate"

	"github.com/panemux/panemux/internal/roster"
)

// How often a token may be used to join. Each use is logged, and may make every list and subscriber hear of all the host's sessions again.
// The machines that share a token must all be able to come back at once, twice over.
const (
	joinRate, joinBurst             = 1, 30
	sharedJoinRate, sharedJoinBurst = 10, 2 * roster.MaxHosts
)

// joinAllowances are those of the tokens that have lately been used, by name.
type joinAllowances struct {
	mu      sync.Mutex
	byToken map[string]*rate.Limiter
	pruneAt int
}

func (a *joinAllowances) allow(token string, shared bool) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.byToken) >= a.pruneAt {
		maps.DeleteFunc(a.byToken, func(_ string, l *rate.Limiter) bool { return l.Tokens() >= float64(l.Burst()) })
		a.pruneAt = 2 * (len(a.byToken) + 1)
	}
	if a.byToken == nil {
		a.byToken = map[string]*rate.Limiter{}
	}
	switch {
	case a.byToken[token] != nil:
	case shared:
		a.byToken[token] = rate.NewLimiter(sharedJoinRate, sharedJoinBurst)
	default:
		a.byToken[token] = rate.NewLimiter(joinRate, joinBurst)
	}
	return a.byToken[token].Allow()
}
