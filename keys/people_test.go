package keys

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const issuer = "https://login.example.com"

func person(address string, groups ...string) Person {
	return Person{Issuer: issuer, Subject: "id of " + address, Email: address, Groups: groups}
}

// admitting starts the store, or restarts it, with rules.
func (f *fixture) admitting(rules ...string) *fixture {
	f.config.People = &Policy{Issuer: issuer, LoginLife: time.Hour}
	for _, text := range rules {
		rule, err := ParseRule(text)
		check(f.t, err)
		f.config.People.Rules = append(f.config.People.Rules, rule)
	}
	return f.start()
}

func (f *fixture) logIn(p Person) (who Identity, token string) {
	f.t.Helper()
	_, token, err := f.AddLogin(p)
	check(f.t, err)
	return f.loginToken(token), token
}

func (f *fixture) takes(token string) bool {
	_, err := f.LoginToken(token, here)
	return err == nil
}

func TestTheFirstRuleThatMatchesApplies(t *testing.T) {
	f := newFixture(t).admitting(" Kim@Example.com = watcher:web1", "group:cn=ci,dc=example=owner:ci-*,web1", "@example.com=owner")
	for _, c := range []struct {
		Person
		want string
	}{
		{person("KIM@example.COM", "cn=ci,dc=example"), "watcher web1"},
		{person("bob@example.org", "other", "cn=ci,dc=example"), "owner ci-*,web1"},
		{person("bob@example.com"), "owner "},
		{person("\u212Aim@example.com"), "owner "}, // not kim
		{person("bob@sub.example.com"), " "},
		{person("bob@notexample.com"), " "},
		{person("bob@example.com.example.org"), " "},
		{person("bob@example.org@example.com"), " "},
		{person("bob\n@example.com"), " "},
		{person("@example.com"), " "},
		{Person{Issuer: issuer, Email: "bob@example.com"}, " "},
		{Person{Issuer: "https://example.org", Subject: "1", Email: "bob@example.com"}, " "},
	} {
		login, _, err := f.AddLogin(c.Person)
		if got := fmt.Sprint(login.Role, " ", login.Hosts); got != c.want || errors.Is(err, ErrDenied) != (c.want == " ") {
			t.Errorf("%+v gets %q, %v", c.Person, got, err)
		}
	}
	for _, bad := range []string{"", "ann@example.com", "example.com=owner", "*@example.com=owner", "@=owner", "group:=owner", "@example.com=host", "@example.com=owner:", "a@b,c@d=owner"} {
		if rule, err := ParseRule(bad); err == nil {
			t.Errorf("%q is read as %+v", bad, rule)
		}
	}
}

func TestAllThatAPersonHasMadeEndsWithTheirLogin(t *testing.T) {
	f, key, guestKey := newFixture(t).admitting("@example.com=owner"), newKey(t), newKey(t)
	ann, token := f.logIn(person("ann@example.com"))
	_, err := f.AddOwnKey(ann, "laptop", keyText(key))
	check(t, err)
	byKey := f.login(key)
	share, link, err := f.AddShare(byKey, ShareRequest{Session: "s", Life: 24 * time.Hour})
	check(t, err)
	_, _, err = f.AddShare(ann, ShareRequest{Session: "s", Life: time.Hour, Key: keyText(guestKey)})
	check(t, err)
	ticket, _, err := f.NewTicket(ann)
	check(t, err)
	guest := f.loginToken(link)
	if byKey.Name != "ann@example.com" || !share.ExpiresAt.Equal(f.Logins()[0].ExpiresAt) || len(f.Tokens()) > 0 {
		t.Errorf("the key is %s's, the share is %+v, and the tokens are %v", byKey.Name, share, f.Tokens())
	}
	wantError(t, f.Allow(byKey, Administer, ""), "may not administer")
	wantError(t, f.Allow(guest, OwnKeys, ""), "only a person")
	if can := f.Vouch(byKey, "web1").Can; slices.Contains(can, Share) || slices.Contains(can, Administer) {
		t.Errorf("on a host, a person may %v", can)
	}
	f.wantVersion(2)
	if stored, _ := os.ReadFile(filepath.Join(f.config.Dir, recordsFile)); strings.Contains(string(stored), token) {
		t.Error("the login's token is stored")
	}

	byPage, bySSH, asGuest := f.watch(ann), f.watch(byKey), f.watch(guest)
	_, err = f.EndLogins("ann@example.com")
	check(t, err)
	wantRevoked(byPage, t)
	wantRevoked(bySSH, t)
	wantRevoked(asGuest, t)
	if _, err := f.LoginTicket(ticket, here); err == nil || f.admits(key) || f.admits(guestKey) || f.takes(link) || len(f.Shares()) > 0 {
		t.Error("something has outlasted the login")
	}

	f.logIn(person("ann@example.com"))
	if !f.admits(key) || f.takes(token) || f.takes(link) || f.admits(guestKey) {
		t.Error("a new login should bring back the key, and nothing else")
	}
}

func TestALoginExpiresAndTakesTheKeyWithIt(t *testing.T) {
	f, key := newFixture(t).admitting("@example.com=watcher"), newKey(t)
	ann, long := f.logIn(person("ann@example.com"))
	_, err := f.AddOwnKey(ann, "laptop", keyText(key))
	check(t, err)
	byKey := f.login(key)
	f.config.People.LoginLife = 50 * time.Millisecond
	_, short, err := f.start().AddLogin(person("ann@example.com"))
	check(t, err)
	_, err = f.LogOut(long)
	check(t, err)
	wantRevoked(f.watch(byKey), t)
	if _, err := f.LoginKey(key, "", here); !errors.Is(err, ErrLoggedOut) || f.takes(short) || len(f.Logins()) > 0 {
		t.Errorf("after the login, the key gets %v", err)
	}
}

func TestAPersonFollowsTheRulesAndTheProviderAsTheyAreNow(t *testing.T) {
	f, key := newFixture(t).admitting("group:ops=owner", "@example.com=watcher"), newKey(t)
	ann, token := f.logIn(person("ann@example.com", "ops"))
	_, err := f.AddOwnKey(ann, "laptop", keyText(key))
	check(t, err)
	_, link, err := f.AddShare(ann, ShareRequest{Session: "db/1", Life: time.Hour})
	check(t, err)

	f.admitting("group:ops=owner:web1", "@example.com=watcher")
	if f.login(key).Scope() != "web1" || f.loginToken(token).Scope() != "web1" || f.takes(link) {
		t.Error("a narrower rule does not apply")
	}
	if f.logIn(person("ann@example.com")); f.login(key).Role != Watcher || f.takes(token) {
		t.Error("a group that she has left still counts")
	}
	f.config.People = nil
	if f.start().admits(key) {
		t.Error("her key works on a server with no company login")
	}
	f.admitting("@example.com=watcher")
	moved := person("ann@example.com")
	moved.Email = "ann@example.org"
	if _, _, err := f.AddLogin(moved); err == nil || f.admits(key) {
		t.Error("her key works after she has been refused")
	}
	successor := person("ann@example.com")
	successor.Subject = "another"
	if f.logIn(successor); f.admits(key) {
		t.Error("her key has passed to the next holder of her address")
	}
}

func TestOwnKeysAreOnesOwn(t *testing.T) {
	f, key := newFixture(t).admitting("@example.com=watcher:web1"), keyText(newKey(t))
	ann, _ := f.logIn(person("ann@example.com"))
	bob, _ := f.logIn(person("bob@example.com"))
	add := func(who Identity, name, line string) error {
		_, err := f.AddOwnKey(who, name, line)
		return err
	}
	check(t, add(ann, "laptop", "\ufeff"+key+" ann@laptop\r\n"))
	wantError(t, add(ann, "other", key), `already, as "laptop"`)
	wantError(t, add(ann, "laptop", keyText(newKey(t))), "already named")
	wantError(t, add(ann, "a/b", keyText(newKey(t))), "a name is")
	wantError(t, add(ann, "ca", "cert-authority "+keyText(newKey(t))), "cannot have options")
	wantError(t, add(bob, "laptop", key), "in use on this server; add another")
	wantError(t, add(Local(), "laptop", keyText(newKey(t))), "only a person")
	wantError(t, f.RemoveOwnKey(bob, "laptop"), "you have no key")
	for i := range maxOwnKeys {
		check(t, add(bob, fmt.Sprint(i), keyText(newKey(t))))
	}
	wantError(t, add(bob, "more", keyText(newKey(t))), "the most allowed")
	check(t, f.RemoveOwnKey(bob, "0"))
	check(t, f.RemoveKey("bob@example.com/1"))
	list, err := f.OwnKeys(ann)
	if check(t, err); len(list) != 1 || list[0].Name != "laptop" || list[0].Role != Watcher || list[0].Hosts != "web1" {
		t.Errorf("her keys are %+v", list)
	}
}

func TestAPersonsOldestLoginGivesWay(t *testing.T) {
	f := newFixture(t).admitting("@example.com=watcher")
	_, first := f.logIn(person("ann@example.com"))
	for range maxOwnLogins {
		f.logIn(person("ann@example.com"))
	}
	if f.takes(first) || len(f.Logins()) != maxOwnLogins {
		t.Errorf("there are %d logins", len(f.Logins()))
	}
}
