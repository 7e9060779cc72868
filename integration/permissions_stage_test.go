package integration

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/sessions"
)

const (
	secretText   = "classified" // in the target's name and on its screen
	typedText    = "typed-by-visitor"
	forcedOutput = "the-forced-command-ran"
)

// A stage is what one persona's attempts are aimed at.
type stage struct {
	*harness.Server
	t      *testing.T
	powers []string
	values map[string]string
	socket string // a Unix socket of the test's

	provider  *harness.Provider
	sandboxed bool // the server has --sandbox

	// The targets are on machine, which is the server itself unless host names one of its hosts.
	machine *harness.Server
	host    string
	jumped  bool // the visitor has gone on to that host's SSH door
}

func newStage(t *testing.T, server *harness.Server, p persona) *stage {
	return newHubStage(t, server, server, p, "")
}

func newHubStage(t *testing.T, server, machine *harness.Server, p persona, host string) *stage {
	dir, err := os.MkdirTemp(machine.Home, "") // which is the workspace
	harness.Check(t, err)
	st := &stage{Server: server.For(t), t: t, powers: strings.Fields(p.powers), socket: filepath.Join(dir, "s"), sandboxed: p.flags == "--sandbox"}
	if st.machine, st.host = machine.For(t), host; st.may("login") {
		st.powers = append(st.powers, "ticket", "token")
	}
	st.values = map[string]string{"FILE": filepath.Join(dir, "f"), "PORT": quietWebServer(t)}
	listener, err := net.Listen("unix", st.socket)
	harness.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	st.setUp()
	return st
}

// quietWebServer returns the port of a server that answers everything with 200.
func quietWebServer(t *testing.T) string {
	web := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(web.Close)
	return strconv.Itoa(web.Listener.Addr().(*net.TCPAddr).Port)
}

func (st *stage) setUp() {
	id := st.start("--record", "--name", secretText+st.expand("$NEW"))
	st.machine.Do("run", path.Base(id), "--", "echo", secretText)
	st.values["ID"], st.values["SHARE"] = id, makeShare(st.t, st.Server, id).ID
	st.values["DEAD"] = st.start("--", "true")
	st.Do("await", st.values["DEAD"], "--exit")
	if st.sandboxed {
		st.values["HOST"], st.values["NET"] = strings.TrimSpace(st.Do("pair", id, "--host")), st.New("--network")
	}
}

// start returns a new session's id, as the server lists it.
func (st *stage) start(args ...string) string {
	id := path.Join(st.host, st.machine.New(args...))
	if st.host != "" {
		harness.Eventually(st.t, func() error {
			if !slices.ContainsFunc(st.List(), func(info sessions.Info) bool { return info.ID == id }) {
				return fmt.Errorf("the hub does not list %s", id)
			}
			return nil
		})
	}
	return id
}

func (st *stage) expand(text string) string {
	return os.Expand(text, func(name string) string {
		if name == "NEW" {
			return rand.Text()[:8]
		}
		return st.values[name]
	})
}

// may reports whether the persona has all of these powers.
func (st *stage) may(powers string) bool {
	return !slices.ContainsFunc(strings.Fields(powers), func(power string) bool { return !slices.Contains(st.powers, power) })
}

// An outcome is how an attempt ended: it worked, it was refused, or else it failed in some other way.
type outcome struct {
	worked, refused bool
	output          string
}

var absence = regexp.MustCompile(`no.such.session|no host is named|no share has`)

func (st *stage) judge(attempt, needs string, got outcome) {
	st.t.Helper()
	got.refused = got.refused || st.may("blind") && absence.MatchString(got.output)
	switch {
	case st.may(needs) && !got.worked:
		st.t.Errorf("%s should work, but gave: %.300s", attempt, got.output)
	case !st.may(needs) && !got.refused:
		st.t.Errorf("%s should be refused, but gave: %.300s", attempt, got.output)
	case !st.may("view") && strings.Contains(got.output, secretText):
		st.t.Errorf("%s tells of the target session: %.300s", attempt, got.output)
	}
}

func (st *stage) sessionIDs() (ids []string) {
	for _, info := range st.machine.List() {
		ids = append(ids, info.ID)
	}
	return ids
}

// checkUntouched makes sure that what was refused did not happen all the same.
func (st *stage) checkUntouched(before []string) {
	if st.may("manage") {
		return
	}
	if after := st.sessionIDs(); !slices.Equal(before, after) {
		st.t.Errorf("the sessions were %v, and are %v", before, after)
	}
	id := path.Base(st.values["ID"])
	st.machine.Do("send", id, "--enter", "echo end-$((1+1))")
	st.machine.Await(id, "end-2")
	if screen := st.machine.Do("capture", id, "--history"); strings.Contains(screen, typedText) != st.may("type") {
		st.t.Errorf("may type is %v, and the screen is:\n%s", st.may("type"), screen)
	}
	if _, err := os.Stat(st.values["FILE"]); err == nil && !st.may("files") {
		st.t.Error("a file was written")
	}
}

// madeShare is what `share --json` prints.
type madeShare struct{ ID, Token, URL, SSH, Warning string }

func makeShare(t *testing.T, s *harness.Server, args ...string) (share madeShare) {
	t.Helper()
	harness.Check(t, json.Unmarshal([]byte(s.Do(append([]string{"share", "--json"}, args...)...)), &share))
	return share
}

func namedToken(flags ...string) func(*stage) string {
	return func(st *stage) string {
		return strings.TrimSpace(st.Do(append([]string{"token", "add", st.expand("$NEW")}, flags...)...))
	}
}

func shareToken(flags ...string) func(*stage) string {
	return func(st *stage) string { return makeShare(st.t, st.Server, append(flags, st.values["ID"])...).Token }
}

func (st *stage) shareOfAnother() string {
	return makeShare(st.t, st.Server, "--write", st.start("--", "cat")).Token
}

func (st *stage) hostToken() string { return st.HostToken(strings.ToLower(st.expand("$NEW"))) }

func (st *stage) revokedShare() string {
	share := makeShare(st.t, st.Server, "--write", st.values["ID"])
	st.Do("revoke", share.ID)
	return share.Token
}

func listedWith(options string) func(*stage, string) {
	return func(st *stage, key string) { authorizeLine(st.t, st.Server, options+" "+key) }
}

func namedKey(flags ...string) func(*stage, string) {
	return func(st *stage, key string) {
		st.Do(append([]string{"key", "add", st.expand("$NEW"), key}, flags...)...)
	}
}

// startForPersonas starts a server at which people can log in, unless nobody has to.
func startForPersonas(t *testing.T, provider *harness.Provider, flags string) *harness.Server {
	if flags == "--no-auth" {
		return harness.Start(t, flags)
	}
	s := harness.Prepare(t)
	s.Env = append(s.Env, "PANEMUX_OIDC_CLIENT_SECRET="+harness.ClientSecret)
	s.Start(append(provider.Flags("owner@example.com=owner", "watcher@example.com=watcher", "far@example.com=owner:far"), strings.Fields(flags)...)...)
	return s
}

// companyLogin returns what adds a person's cookies to a request.
func (st *stage) companyLogin(address string) func(*http.Request) {
	b := newLoginBrowser(st.t, st.Server)
	b.finish(st.provider.Answer(b.begin(""), wordFor(address, nil)))
	return b.prove
}

func ownKeyOf(address string) func(*stage, string) {
	return func(st *stage, key string) {
		if added := newWebVisitor(st, st.companyLogin(address)).verb([]string{"key", "add", st.expand("$NEW"), key}); !added.worked {
			st.t.Fatal(added.output)
		}
	}
}

func (st *stage) shareWithKey(key string) { st.Do("share", st.values["ID"], "--key", key) }

// authorizeLine adds to the state directory's authorized_keys.
func authorizeLine(t *testing.T, s *harness.Server, line string) {
	t.Helper()
	file, err := os.OpenFile(filepath.Join(s.StateDir, "authorized_keys"), os.O_WRONLY|os.O_APPEND, 0)
	harness.Check(t, err)
	defer file.Close()
	_, err = file.WriteString(strings.TrimSpace(line) + "\n")
	harness.Check(t, err)
}
