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
func (s *Store) RoleOf(handle string) Role {
	if handle == string(localDoor) || handle == string(openDoor) {
		return Owner
	}
	token, isToken := strings.CutPrefix(handle, tokenHandle)
	if g, err := digest(token).lookUp(s); isToken && err == nil {
		return g.role
	}
	return ""
}
