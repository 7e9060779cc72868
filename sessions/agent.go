package sessions

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const agentDir = "agents"

// agentPath is a session's SSH_AUTH_SOCK. It is a link, so it outlives connections and
// servers, and with no agent behind it a connection fails at once.
func (st *Store) agentPath(id string) string { return filepath.Join(st.config.Dir, agentDir, id) }

// routeAgentLocked points the session's link at the agent of the latest viewer that has one.
func (s *Session) routeAgentLocked() {
	target := s.facts.Spec.AgentSocket
	for _, v := range slices.Backward(s.viewers) {
		if v.options.AgentSocket != "" {
			target = v.options.AgentSocket
			break
		}
	}
	link := s.store.agentPath(s.id)
	err := os.Remove(link)
	if target != "" && !s.exited() {
		err = os.Symlink(target, link)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.log.Warn("cannot route the SSH agent", "cause", err)
	}
}
