package keys

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const maxScopePatterns = 64

// A Scope limits a credential to some of a hub's hosts, and gives it nothing on the hub itself.
// It is patterns of their names, with * and ?, between commas. The empty one is no limit.
type Scope string

var validHostPattern = regexp.MustCompile(`^[a-z0-9*?-]{1,64}$`)

// ParseScope reads a list such as "ci-*, web1". It never returns the empty scope, which an unset variable must not give.
func ParseScope(text string) (Scope, error) {
	var patterns []string
	for pattern := range strings.SplitSeq(strings.ToLower(text), ",") {
		switch pattern = strings.TrimSpace(pattern); {
		case !validHostPattern.MatchString(pattern):
			return "", fmt.Errorf("%.70q is not a host's name or a pattern of them; give a list such as 'ci-*,web1'", pattern)
		case len(patterns) == maxScopePatterns:
			return "", fmt.Errorf("a list of hosts has at most %d names and patterns", maxScopePatterns)
		case !slices.Contains(patterns, pattern):
			patterns = append(patterns, pattern)
		}
	}
	return Scope(strings.Join(patterns, ",")), nil
}

// Has reports whether a host is in the scope. The hub itself, "", is only in the empty one.
func (s Scope) Has(host string) bool {
	if s == "" {
		return true
	}
	for pattern := range strings.SplitSeq(string(s), ",") {
		if host != "" && matchWildcard(pattern, host) {
			return true
		}
	}
	return false
}

// Scope returns the hosts that who is limited to.
func (who Identity) Scope() Scope {
	if who.login == nil {
		return ""
	}
	return who.login.rights.hosts
}

// reaches is false for one of several hubs, though that is listed among the hosts: a shell there could read every secret.
func (s *Store) reaches(scope Scope, host string) bool {
	return scope == "" || scope.Has(host) && !s.isHub(host)
}

// checkScope refuses an action unless it is on a session of a host in the scope, or on no machine at all.
func (s *Store) checkScope(scope Scope, action Action, target string) error {
	if scope == "" || onlyWatches(action) && target == "" || action == OwnKeys {
		return nil
	}
	host, _, qualified := strings.Cut(target, "/")
	if qualified && s.reaches(scope, host) && slices.Contains([]Action{View, Type, Manage, Share}, action) {
		return nil
	}
	return scope.refusal()
}

// refusal is the same whatever was asked for, so that it does not tell what exists.
func (s Scope) refusal() error {
	return denied(fmt.Sprintf("your access is limited to the hosts %s; name one, as with --on HOST", s))
}
