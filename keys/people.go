package keys

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

const (
	// maxLogins is for everyone together. Past maxOwnLogins, a person's oldest gives way.
	maxLogins    = 10_000
	maxOwnLogins = 20

	// maxSubjectLength is OpenID Connect's own limit.
	maxSubjectLength = 255

	// loginPrefix and an id are the name of a login's token. No other token's name has a slash.
	loginPrefix   = "login/"
	loginIDLength = 10
)

// ErrLoggedOut is wrapped by the error for a person's own key while they have no login.
var ErrLoggedOut = errors.New("the person has no login")

// A Person is someone as an OpenID provider has described them. No rights are stored with
// one: each check applies the [Policy] afresh.
type Person struct {
	Issuer  string   `json:"issuer"`
	Subject string   `json:"subject"`
	Email   string   `json:"email"` // verified
	Groups  []string `json:"groups,omitempty"`
}

// A personID stays with someone whose address changes, and does not pass to the address's next holder.
type personID string

func (p Person) id() personID { return personID(p.Issuer + " " + p.Subject) }

// LoginInfo describes a person's login.
type LoginInfo struct {
	ID        string    `json:"id"`
	Email     string    `json:"email"`
	Role      Role      `json:"role"`
	Hosts     Scope     `json:"hosts,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (t tokenRecord) isLogin() bool { return t.Person != nil }

func (t tokenRecord) isLoginOf(id personID) bool { return t.isLogin() && t.Person.id() == id }

// describe reports false for a login that has expired, or that no rule admits now.
func (s *Store) describe(login tokenRecord) (_ LoginInfo, live bool) {
	rule, admitted := s.policy.ruleFor(*login.Person)
	return LoginInfo{
		ID: strings.TrimPrefix(login.Name, loginPrefix), Email: login.Person.Email, Role: rule.role, Hosts: rule.hosts,
		CreatedAt: login.CreatedAt, ExpiresAt: login.ExpiresAt,
	}, admitted && !expired(login.ExpiresAt)
}

// IsPerson reports whether who has come in by a person's login, or with a person's own key.
func (who Identity) IsPerson() bool { return who.login != nil && who.login.rights.person != "" }

// inForce returns what a stored grant gives now. One that is a person's, or that a person has given, holds only
// while they have a login, and only as far as the rules let them.
func (s *Store) inForce(g grant) (grant, error) {
	switch {
	case expired(g.expires):
		return grant{}, ErrUnknown
	case g.person != "":
		theirs, err := s.grantOfPerson(g.person)
		theirs.expires = earliest(theirs.expires, g.expires)
		return theirs, err
	case g.giver != "":
		theirs, err := s.grantOfPerson(g.giver)
		if err != nil || theirs.role != Owner || s.checkScope(theirs.hosts, Share, g.session) != nil {
			return grant{}, ErrUnknown
		}
	}
	return g, nil
}

// grantOfPerson goes by their latest login.
func (s *Store) grantOfPerson(id personID) (grant, error) {
	for _, record := range slices.Backward(s.records.load().logins[id]) {
		if login, live := s.describe(record); live {
			return grant{name: login.Email, expires: login.ExpiresAt, rights: rights{role: login.Role, hosts: login.Hosts, person: id}}, nil
		}
	}
	return grant{}, ErrLoggedOut
}

// AddLogin admits a person whom the provider has just vouched for, and returns the token that stands for the login.
// That word replaces any earlier one: logins that rest on another address or other groups end, even if this one is refused.
func (s *Store) AddLogin(person Person) (info LoginInfo, token string, err error) {
	switch {
	case s.policy == nil:
		return info, "", denied("this server has no company login")
	case !isAddress(person.Email):
		return info, "", denied(fmt.Sprintf("%.80q is not an e-mail address", person.Email))
	case person.Subject == "" || len(person.Subject) > maxSubjectLength:
		return info, "", denied("the provider has not said who this is")
	}
	person.Email, person.Groups = foldAddress(person.Email), s.policy.relevant(person.Groups)
	if _, err := s.endLogins(func(t tokenRecord) bool { return t.isLoginOf(person.id()) && !reflect.DeepEqual(*t.Person, person) }); err != nil {
		return info, "", err
	}
	now, token := wallClock(), newToken()
	login := tokenRecord{Digest: digestOf(token), Person: &person, TokenInfo: TokenInfo{
		Name: loginPrefix + strings.ToLower(rand.Text()[:loginIDLength]), CreatedAt: now, ExpiresAt: now.Add(s.policy.LoginLife),
	}}
	info, admitted := s.describe(login)
	if !admitted {
		return LoginInfo{}, "", denied("no rule of this server admits " + person.Email)
	}
	return info, token, s.addRecord(func(r *records) error { return r.addLogin(login) })
}

func (r *records) addLogin(login tokenRecord) error {
	id := login.Person.id()
	theirs := func(t tokenRecord) bool { return t.isLoginOf(id) }
	switch own := count(r.Tokens, theirs); {
	case own >= maxOwnLogins:
		oldest := slices.IndexFunc(r.Tokens, theirs)
		r.Tokens = slices.Delete(r.Tokens, oldest, oldest+1)
	case count(r.Tokens, tokenRecord.isLogin) >= maxLogins:
		return fmt.Errorf("there are already %d logins, the most allowed", maxLogins)
	case own == 0: // Shares that ended with their last login must not come back.
		r.Shares = slices.DeleteFunc(r.Shares, func(share shareRecord) bool { return share.Person == id })
	}
	r.Tokens = append(r.Tokens, login)
	return nil
}

// Logins lists people's live logins, oldest first.
func (s *Store) Logins() []LoginInfo {
	list := []LoginInfo{}
	for _, t := range s.records.load().Tokens {
		if !t.isLogin() {
			continue
		}
		if login, live := s.describe(t); live {
			list = append(list, login)
		}
	}
	return list
}

// EndLogins ends the login with this id, or all with this e-mail address, and returns them.
func (s *Store) EndLogins(ref string) ([]LoginInfo, error) {
	ended, err := s.endLogins(func(t tokenRecord) bool { return t.Name == loginPrefix+ref || t.Person.Email == foldAddress(ref) })
	if len(ended) == 0 {
		err = cmp.Or(err, fmt.Errorf("no login has the id or address %.80q", ref))
	}
	return ended, err
}

// LogOut ends the login that token stands for, and returns it. Any other token stays as it is.
func (s *Store) LogOut(token string) ([]LoginInfo, error) {
	d := digestOf(token)
	return s.endLogins(func(t tokenRecord) bool { return t.Digest == d })
}

var errNoneEnded = errors.New("no login matches")

// endLogins looks for them within the change, which also sees those that another hub has just made.
func (s *Store) endLogins(match func(tokenRecord) bool) (ended []LoginInfo, err error) {
	doomed := func(t tokenRecord) bool { return t.isLogin() && match(t) }
	err = s.removeRecord(func(r *records) error {
		ended = nil
		for _, t := range r.Tokens {
			if doomed(t) {
				login, _ := s.describe(t)
				ended = append(ended, login)
			}
		}
		if len(ended) == 0 {
			return errNoneEnded
		}
		r.Tokens = slices.DeleteFunc(r.Tokens, doomed)
		return nil
	})
	if errors.Is(err, errNoneEnded) {
		return nil, s.records.flush()
	}
	return ended, err
}

func count[T any](list []T, match func(T) bool) (n int) {
	for _, item := range list {
		if match(item) {
			n++
		}
	}
	return n
}
