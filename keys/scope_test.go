package keys

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestParseScope(t *testing.T) {
	scope, err := ParseScope(" CI-* , web?,ci-*\r\n")
	if check(t, err); scope != "ci-*,web?" {
		t.Errorf("the scope is %q", scope)
	}
	for host, want := range map[string]bool{"ci-ab12": true, "web1": true, "web12": false, "ci": false, "aci-1": false, "": false} {
		if scope.Has(host) != want {
			t.Errorf("Has(%q) is not %v", host, want)
		}
	}
	many := []byte("a")
	for i := range maxScopePatterns {
		many = fmt.Append(many, ",h", i)
	}
	for _, bad := range []string{"", " ", "a,", "a b", "a/b", "!a", "[a-z]", "web1.example.com", strings.Repeat("a", 65), string(many)} {
		if scope, err := ParseScope(bad); err == nil {
			t.Errorf("%q is read as %q", bad, scope)
		}
	}
}

func (f *fixture) scopedToken(name string, hosts Scope) Identity {
	_, token, err := f.AddScopedToken(name, Owner, hosts, 0)
	check(f.t, err)
	return f.loginToken(token)
}

func TestAScopeGivesNothingOnTheHub(t *testing.T) {
	f := open(t)
	who := f.scopedToken("all", "*")
	for _, action := range vouchable {
		for _, target := range []string{"", "0123abcd", "/run/x.sock", "localhost:22"} {
			if allowed := f.Allow(who, action, target) == nil; allowed != (target == "" && onlyWatches(action)) {
				t.Errorf("%s %q: allowed is %v", action, target, allowed)
			}
		}
	}
	wantError(t, f.Allow(who, Forward, "web1/x:22"), "limited to the hosts *")
	wantError(t, f.AllowOn(who, "", Create, ""), "limited to the hosts *")
	_, _, err := f.AddShare(who, ShareRequest{Session: "0123abcd", Life: time.Hour})
	wantError(t, err, "limited to the hosts *")
}

func TestAScopeHoldsForKeysTicketsAndVouchers(t *testing.T) {
	f := open(t)
	key := newKey(t)
	_, err := f.AddScopedKey("ann", Owner, "web*", keyText(key))
	check(t, err)
	token := f.scopedToken("ci", "web*")
	ticket, _, err := f.NewTicket(token)
	check(t, err)
	byTicket, err := f.LoginTicket(ticket, here)
	check(t, err)
	f.start()
	for _, who := range []Identity{f.login(key), token, byTicket} {
		check(t, f.Allow(who, Type, "web1/0123"))
		if err := f.Allow(who, View, "db/0123"); !errors.Is(err, ErrDenied) {
			t.Errorf("%s at another host: %v", who.Name, err)
		}
		if can := f.Vouch(who, "web1").Can; !slices.Contains(can, Exec) || slices.Contains(can, Administer) {
			t.Errorf("in its scope, %s is vouched for with %v", who.Name, can)
		}
		if can := f.Vouch(who, "db").Can; len(can) > 0 {
			t.Errorf("outside its scope, %s is vouched for with %v", who.Name, can)
		}
	}
	if handle := token.Handle(); !f.Shows(handle, "web1/0123") || f.Shows(handle, "db/0123") || f.Shows(handle, "0123") {
		t.Error("a handle does not keep to its scope")
	}
}

func (f *fixture) wantVersion(want int) {
	f.t.Helper()
	data, err := os.ReadFile(filepath.Join(f.config.Dir, recordsFile))
	check(f.t, err)
	var file struct{ Version int }
	if check(f.t, json.Unmarshal(data, &file)); file.Version != want {
		f.t.Errorf("the file has version %d, and should have %d", file.Version, want)
	}
}

func TestVersionTwoIsWrittenOnlyWhileItIsNeeded(t *testing.T) {
	f := open(t)
	f.token("plain", Owner, 0)
	f.wantVersion(1)
	f.scopedToken("ci", "ci-*")
	f.wantVersion(2)
	_, err := f.AddScopedKey("ann", Watcher, "web1", keyText(newKey(t)))
	check(t, err)
	check(t, f.start().RemoveToken("ci"))
	f.wantVersion(2)
	check(t, f.RemoveKey("ann"))
	f.wantVersion(1)
}
