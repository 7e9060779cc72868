package keys

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"
	"unicode"

	"golang.org/x/crypto/ssh"
)

// Role is the most that an identity may do.
type Role string

// The roles.
const (
	Owner   Role = "owner"   // may do everything
	Watcher Role = "watcher" // may see every session
	Guest   Role = "guest"   // holds a share of one session
	Machine Role = "host"    // may join as a host, and do nothing else
)

// Identity is someone who has logged in. Its fields are for display: [Store.Allow] goes by
// the credential inside, so an Identity that this package did not make may do nothing.
type Identity struct {
	Name    string // printable text
	Role    Role
	Session string // the one session of a guest

	login *login
	// obeying is set while the identity runs its forced command.
	obeying bool
}

// A login is a credential and what it granted when it was presented.
type login struct {
	credential credential
	rights     rights
}

// A credential is what someone logged in with.
type credential interface {
	// lookUp returns what the credential grants now.
	lookUp(*Store) (grant, error)
	// canLapse reports whether it may stop granting g with no call to the store.
	canLapse(g grant) bool
}

type grant struct {
	rights
	name    string
	expires time.Time // zero for never
	giver   personID  // of a share that a person has made
}

// rights are the part of a grant that may not change under a live connection.
type rights struct {
	limits
	role    Role
	hosts   Scope
	person  personID // whose login or own key it is
	session string   // a guest's
	write   bool     // a guest's
	// only, unless it is nil, has all the actions that may be allowed.
	only []Action
}

func (r rights) equal(other rights) bool { return reflect.DeepEqual(r, other) }

func identify(c credential, g grant) Identity {
	return Identity{Name: g.name, Role: g.role, Session: g.session, login: &login{c, g.rights}}
}

// Local returns the identity of whoever reaches the server's private Unix socket.
// It is an owner even when the store is read-only.
func Local() Identity { return localDoor.identity() }

// Anonymous returns an owner for a door that was told to ask for no credential.
func Anonymous() Identity { return openDoor.identity() }

// trustedDoor is the credential of those whom a door admits without one.
type trustedDoor string

const (
	localDoor trustedDoor = "local"
	openDoor  trustedDoor = "anonymous"
)

func (d trustedDoor) identity() Identity           { return identify(d, ownerNamed(string(d))) }
func (d trustedDoor) lookUp(*Store) (grant, error) { return ownerNamed(string(d)), nil }
func (trustedDoor) canLapse(grant) bool            { return false }

func ownerNamed(name string) grant { return grant{name: name, rights: rights{role: Owner}} }

// ForcedCommand returns the command line that the identity's key or certificate
// runs in place of whatever the client asks for. It may be empty and yet forced.
func (who Identity) ForcedCommand() (command string, forced bool) {
	if who.login == nil {
		return "", false
	}
	return who.login.rights.command, who.login.rights.forced
}

// InForcedCommand returns the identity with which a door runs who's forced command, and
// nothing else. It may use sessions and files, so that the command can be a verb or SFTP.
func (who Identity) InForcedCommand() Identity {
	who.obeying = true
	return who
}

// grantOf returns what who's credential grants now, which must be what it granted at login.
func (s *Store) grantOf(who Identity) (grant, error) {
	if who.login == nil {
		return grant{}, denied("nobody is logged in")
	}
	g, err := who.login.credential.lookUp(s)
	if err != nil || !g.equal(who.login.rights) {
		return grant{}, s.orCutOff(ErrRevoked)
	}
	return g, nil
}

const maxNameLength = 64

// displayName makes a key's comment or a certificate's id safe to show.
func displayName(text string, key ssh.PublicKey) string {
	return cmp.Or(printableName(text), ssh.FingerprintSHA256(key))
}

func printableName(text string) string {
	text = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text))
	return fmt.Sprintf("%.*s", maxNameLength, text)
}

var (
	validName  = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN@._+-]*$`)
	errBadName = fmt.Errorf("a name is up to %d letters, digits and @._+-, and starts with a letter or digit", maxNameLength)
)

func isName(text string) bool {
	return validName.MatchString(text) && len([]rune(text)) <= maxNameLength
}

// checkNamed checks the name and role of a new key or token.
func checkNamed(name string, role Role) error {
	switch {
	case !isName(name):
		return errBadName
	case name == ownerName, name == string(localDoor), name == string(openDoor), strings.HasPrefix(name, guestPrefix):
		return fmt.Errorf("the name %q is reserved", name)
	case role != Owner && role != Watcher:
		return fmt.Errorf("the role must be %s or %s, not %q", Owner, Watcher, role)
	}
	return nil
}
