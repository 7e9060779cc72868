package sshd

import (
	"sync"
	"time"

	"github.com/panemux/panemux/keys"
)

// limits bound what clients can make the server hold. docs/ssh.md lists them.
type limits struct {
	// pending counts the connections that have not logged in; see admission.Lobby.
	pending int
	// loginTime leaves a person time to check a fingerprint and type a passphrase.
	loginTime time.Duration
	// connections counts those logged in, per identity.
	connections int
	// A channel can hold 2 MiB of unread input, so those who can only watch and type get few.
	ownerChannels, visitorChannels int
	// surplusChannels counts those past the limit whose refusal the client has yet to take.
	surplusChannels int
	// listeners counts a connection's remote forwards.
	listeners int
	// A client is sent a request each heartbeat, and dropped once its TCP has acknowledged nothing for silence.
	heartbeat, silence time.Duration
}

var defaultLimits = limits{
	pending:         512,
	loginTime:       2 * time.Minute,
	connections:     1024,
	ownerChannels:   1024,
	visitorChannels: 16,
	surplusChannels: 1024,
	listeners:       128,
	heartbeat:       20 * time.Second,
	silence:         90 * time.Second,
}

const (
	// maxAuthTries leaves room for an agent that offers many keys.
	maxAuthTries = 20
	// maxEnv and maxEnvSize bound the variables a channel may set, and the bytes of each.
	maxEnv     = 64
	maxEnvSize = 4 << 10
	// maxVerbLine bounds the work of the shell parser, which recurses.
	maxVerbLine = 64 << 10
	// goodbyeTime is how long a connection that must end stays open for its verbs' last words.
	goodbyeTime = 500 * time.Millisecond
	dialTimeout = 30 * time.Second
)

// A quota counts things in use, up to its capacity.
type quota chan struct{}

func (q quota) take() bool {
	select {
	case q <- struct{}{}:
		return true
	default:
		return false
	}
}

func (q quota) release() { <-q }

// loginCounts counts each identity's connections, so that none can use up the others' share.
type loginCounts struct {
	mu     sync.Mutex
	counts map[loginKey]int
}

type loginKey struct {
	name, session string
	role          keys.Role
}

func (l *loginCounts) take(who keys.Identity, limit int) (release func(), ok bool) {
	key := loginKey{who.Name, who.Session, who.Role}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.counts[key] >= limit {
		return nil, false
	}
	if l.counts == nil {
		l.counts = map[loginKey]int{}
	}
	l.counts[key]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.counts[key]--; l.counts[key] == 0 {
			delete(l.counts, key)
		}
	}, true
}
