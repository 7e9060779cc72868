package sessions

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/panemux/panemux/internal/sys/privatedir"
)

const agentDir = "agents"

// agentPath is a session's SSH_AUTH_SOCK. It is a link, so it outlives connections and
// servers, and with no agent behind it a connection fails at once.
func (st *Store) agentPath(id string) string { return filepath.Join(st.agents, id) }

// chooseAgentDir prefers the state directory, unless its path leaves no room in a socket's address.
func chooseAgentDir(config Config) string {
	dir := filepath.Join(config.Dir, agentDir)
	if len(dir)+len("/")+2*idBytes < len(syscall.RawSockaddrUnix{}.Path) {
		return dir
	}
	short := filepath.Join(os.TempDir(), "panemux-agents-"+strconv.Itoa(os.Geteuid()))
	if err := privatedir.Make(short); err != nil {
		config.Log.Error("sessions cannot reach a forwarded SSH agent, as the state directory's path is too long", "cause", err)
		return dir
	}
	return short
}

// LendAgent makes the SSH agent at socket the session's, until takeBack is called or another comes.
// It is for a caller who has work in the session but is not its viewer. The empty path lends nothing.
func (s *Session) LendAgent(socket string) (takeBack func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lendAgentLocked(&socket)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.returnAgentLocked(&socket)
	}
}

// lendAgentLocked knows a loan by the pointer, since one agent may be lent several times.
func (s *Session) lendAgentLocked(socket *string) {
	if *socket != "" && *socket != s.store.agentPath(s.id) { // as it is for a caller inside the session
		s.agentLoans = append(s.agentLoans, socket)
		s.routeAgentLocked()
	}
}

func (s *Session) returnAgentLocked(socket *string) {
	if i := slices.Index(s.agentLoans, socket); i >= 0 {
		s.agentLoans = slices.Delete(s.agentLoans, i, i+1)
		s.routeAgentLocked()
	}
}

// routeAgentLocked points the session's link at the agent that was lent last, or else at its creator's.
func (s *Session) routeAgentLocked() {
	target := s.facts.Spec.AgentSocket
	if n := len(s.agentLoans); n > 0 {
		target = *s.agentLoans[n-1]
	}
	link := s.store.agentPath(s.id)
	err := os.Remove(link)
	if target != "" && !s.exited() {
		if err = privatedir.Make(s.store.agents); err == nil { // It may have been cleared away.
			err = os.Symlink(target, link)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.log.Warn("cannot route the SSH agent", "cause", err)
	}
}
