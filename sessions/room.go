package sessions

import (
	"fmt"
	"slices"
	"syscall"
)

// spareDescriptors are kept from sessions, so that there are always enough to start
// another keeper, and for the next server to take every session and let someone in.
const spareDescriptors = 64

// checkRoomLocked reports whether the store can take one more session, if need be by dropping an exited one.
func (st *Store) checkRoomLocked() error {
	const starting = 3 // a terminal, a journal and perhaps a recording
	running, descriptors := 0, uint64(starting)
	for id := range st.names {
		switch s := st.sessions[id]; {
		case s == nil || s.recorder.active():
			running, descriptors = running+1, descriptors+starting
		case !s.exited():
			running, descriptors = running+1, descriptors+starting-1
		}
	}
	if running >= st.config.MaxSessions {
		return fmt.Errorf("%w: the server holds %d sessions; close one, or raise --max-sessions", ErrLimit, st.config.MaxSessions)
	}
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil && descriptors+min(spareDescriptors, limit.Cur/2) > limit.Cur {
		return fmt.Errorf("%w: %w: %d sessions are all that a limit of %d allows; close one, or raise ulimit -n",
			ErrOpenPTY, syscall.EMFILE, running, limit.Cur)
	}
	return nil
}

// evict drops the sessions that exited first, while the store holds too many.
func (st *Store) evict() {
	st.mu.Lock()
	over := len(st.sessions) > st.config.MaxSessions
	st.mu.Unlock()
	if !over {
		return
	}
	all := st.List()
	excess := max(0, len(all)-st.config.MaxSessions)
	exited := slices.DeleteFunc(all, func(s *Session) bool { return !s.exited() })
	slices.SortFunc(exited, func(a, b *Session) int { return a.exitTime().Compare(b.exitTime()) })
	for _, s := range exited[:min(excess, len(exited))] {
		st.remove(s)
	}
}
