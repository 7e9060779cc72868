package keys

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"
)

const everything = "view type create manage share administer exec files terminal forward listen agent proxy metrics host"

// allowed names the actions that who may do, with session as the target of those that take one.
func (f *fixture) allowed(who Identity, session string) string {
	targets := map[Action]string{View: session, Type: session, Manage: session, Share: session, Forward: "db:5432", Listen: "localhost:9000"}
	var names []string
	for name := range strings.FieldsSeq(everything + " unheard-of") {
		err := f.Allow(who, Action(name), targets[Action(name)])
		if err == nil {
			names = append(names, name)
		} else if !errors.Is(err, ErrDenied) {
			f.t.Errorf("%s: %v", name, err)
		}
	}
	return strings.Join(names, " ")
}

func TestRoles(t *testing.T) {
	f := open(t)
	_, reader := f.share(ShareRequest{Session: "s1", Life: time.Hour})
	_, writer := f.share(ShareRequest{Session: "s1", Life: time.Hour, Write: true})
	promoted := f.loginToken(reader)
	promoted.Role, promoted.Session = Owner, "s2"
	cases := []struct {
		name                    string
		who                     Identity
		session, want, readOnly string
	}{
		{"local", Local(), "s1", everything, everything},
		{"anonymous", Anonymous(), "s1", everything, "view terminal metrics"},
		{"owner", f.loginToken(f.OwnerToken()), "s1", everything, "view terminal metrics"},
		{"watcher", f.loginToken(f.token("w", Watcher, 0)), "s1", "view terminal", "view terminal"},
		{"guest", f.loginToken(reader), "s1", "view terminal", "view terminal"},
		{"writing guest", f.loginToken(writer), "s1", "view type terminal", "view terminal"},
		{"guest elsewhere", f.loginToken(writer), "s2", "terminal", "terminal"},
		{"guest listing", f.loginToken(writer), "", "view terminal", "view terminal"},
		{"edited fields", promoted, "s2", "terminal", "terminal"},
		{"made up", Identity{Name: "owner", Role: Owner}, "s1", "", ""},
	}
	for _, c := range cases {
		if got := f.allowed(c.who, c.session); got != c.want {
			t.Errorf("%s may %q, want %q", c.name, got, c.want)
		}
	}
	f.config.ReadOnly = true
	f.start()
	for _, c := range cases {
		if got := f.allowed(c.who, c.session); got != c.readOnly {
			t.Errorf("on a read-only server %s may %q, want %q", c.name, got, c.readOnly)
		}
	}
}

func TestOptions(t *testing.T) {
	f := open(t)
	for options, want := range map[string]string{
		``:                             everything,
		`no-X11-forwarding,no-user-rc`: everything,
		`restrict,pty,port-forwarding,agent-forwarding`: everything,
		`command="date"`:          "exec terminal forward listen agent",
		`command=""`:              "exec terminal forward listen agent",
		`restrict,command="date"`: "exec",
		`RESTRICT`:                "view exec files metrics",
		`pty,restrict`:            "view exec files metrics",
		`restrict,pty`:            "view type create manage exec files terminal metrics",
		`no-pty`:                  "view exec files forward listen agent metrics",
		`no-port-forwarding`:      "view type create manage exec files terminal agent metrics",
		`no-agent-forwarding`:     "view type create manage exec files terminal forward listen metrics",
		`permitopen="web:80"`:     "view type create manage exec files terminal listen agent metrics",
		`permitlisten="80"`:       "view type create manage exec files terminal forward agent metrics",
		`from="192.0.2.7"`:        "view type create manage exec files terminal forward listen agent metrics",
		`expiry-time="29990101"`:  strings.Replace(everything, " administer", "", 1),
	} {
		if got := f.allowed(f.loginWith(options), "s1"); got != want {
			t.Errorf("%s may %q, want %q", options, got, want)
		}
	}
}

func TestForcedCommand(t *testing.T) {
	f := open(t)
	if command, forced := f.loginWith(`command="echo \"a, b\" \n"`).ForcedCommand(); !forced || command != `echo "a, b" \n` {
		t.Errorf("got %q, %v", command, forced)
	}
	if got := f.allowed(f.loginWith(`restrict,command="list"`).InForcedCommand(), "s1"); got != "view exec files metrics" {
		t.Errorf("the command itself may %q", got)
	}
	if _, forced := f.loginWith(`command=""`).ForcedCommand(); !forced {
		t.Error("an empty command is not forced")
	}
	if _, forced := f.loginWith("").ForcedCommand(); forced {
		t.Error("a plain key has a forced command")
	}
}

func TestPermittedEndpoints(t *testing.T) {
	f := open(t)
	for _, c := range []struct {
		options string
		action  Action
		yes, no string
	}{
		{`permitopen="db:5432",permitopen="[::1]:*"`, Forward, "db:5432 [::1]:1", "db:5433 DB:5432 dbx:5432 /run/db.sock"},
		{`permitopen="*:80"`, Forward, "a:80", "a:81 /tmp/a:80"},
		{`permitopen="d*:80"`, Forward, "", "db:80"},
		{`restrict,permitopen="db:80"`, Forward, "", "db:80"},
		{`permitlisten="8080"`, Listen, "localhost:8080 :8080", "localhost:0 /tmp/s"},
		{`permitlisten="local*:*"`, Listen, "LOCALHOST:1", "127.0.0.1:1 :1"},
	} {
		who := f.loginWith(c.options)
		for targets, want := range map[string]bool{c.yes: true, c.no: false} {
			for target := range strings.FieldsSeq(targets) {
				if err := f.Allow(who, c.action, target); (err == nil) != want {
					t.Errorf("%s, %s: got %v", c.options, target, err)
				}
			}
		}
	}
}

func TestFrom(t *testing.T) {
	f, key := open(t), newKey(t)
	f.authorize(`from="10.0.0.0/8,!10.9.*,192.0.2.?,2001:DB8::/32,fe80::*" ` + keyText(key))
	for address, want := range map[string]bool{
		"10.1.2.3": true, "::ffff:10.1.2.3": true, "192.0.2.7": true, "2001:db8::1": true, "fe80::1%eth0": true,
		"10.9.0.1": false, "::ffff:10.9.0.1": false, "192.0.2.77": false, "11.0.0.1": false, "2001:db9::1": false, "unknown": false,
	} {
		from, _ := netip.ParseAddr(address)
		if _, err := f.LoginKey(key, "", from); (err == nil) != want {
			t.Errorf("from %s: got %v", address, err)
		}
	}
	if f.authorize(`from="!10.0.0.1" ` + keyText(key)); f.admits(key) {
		t.Error("a negation alone admits")
	}
}

func TestFirstLineThatAdmitsWins(t *testing.T) {
	f, key := open(t), newKey(t)
	text := " " + keyText(key)
	f.authorize(`from="10.0.0.1"`+text, `expiry-time="29990101",expiry-time="200101010000Z"`+text, `command="third"`+text, text)
	if command, _ := f.login(key).ForcedCommand(); command != "third" {
		t.Errorf("got the line with command %q", command)
	}
}
