package keys

import "strings"

const tokenHandle = "token:"

// Handle names who's credential in a form that can be stored, and that lets nobody in. It is empty for an SSH key.
func (who Identity) Handle() string {
	if who.login == nil {
		return ""
	}
	switch c := who.login.credential.(type) {
	case digest:
		return tokenHandle + string(c)
	case trustedDoor:
		return string(c)
	}
	return ""
}

// RoleOf returns the role that the credential with this handle grants now, or "" if it has ended.
func (s *Store) RoleOf(handle string) Role { return s.holderOf(handle).Role }

// Shows reports whether the credential with this handle may see a session now.
func (s *Store) Shows(handle, session string) bool {
	return s.Allow(s.holderOf(handle), View, session) == nil
}

// holderOf returns nobody for a credential that has ended.
func (s *Store) holderOf(handle string) Identity {
	if door := trustedDoor(handle); door == localDoor || door == openDoor {
		return door.identity()
	}
	token, isToken := strings.CutPrefix(handle, tokenHandle)
	if g, err := digest(token).lookUp(s); isToken && err == nil {
		return identify(digest(token), g)
	}
	return Identity{}
}
