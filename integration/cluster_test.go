package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/ledger/natstest"
	"github.com/panemux/panemux/internal/roster"
)

// twoHubs are named a and b, and have met.
func twoHubs(t *testing.T, flags ...string) (a, b *harness.Server, bus *natstest.Server) {
	bus, hubs := natstest.Start(t), harness.NewHubs(t)
	a, b = hubs.Start("a", bus.URL(), flags...), hubs.Start("b", bus.URL(), flags...)
	a.AwaitHost("b", true)
	b.AwaitHost("a", true)
	return a, b, bus
}

func printedField(t *testing.T, printed, name string) string {
	t.Helper()
	var fields map[string]any
	harness.Check(t, json.Unmarshal([]byte(printed), &fields))
	return fmt.Sprint(fields[name])
}

func newToken(t *testing.T, hub *harness.Server, name string, flags ...string) string {
	t.Helper()
	return printedField(t, hub.Do(append([]string{"token", "add", name, "--json"}, flags...)...), "token")
}

func withToken(hub *harness.Server, token string, args ...string) *exec.Cmd {
	cmd := hub.Command(append([]string{"--url", hub.URL}, args...)...)
	cmd.Env = append(cmd.Env, "PANEMUX_TOKEN="+token)
	return cmd
}

func tokenHTTPClient(t *testing.T, hub *harness.Server, token string) *httpClient {
	return newHTTPClient(t, hub.URL, "Authorization: Bearer "+token)
}

func awaitStatus(t *testing.T, client *httpClient, path string, status int) {
	t.Helper()
	harness.Eventually(t, func() error {
		if reply := client.get(path); reply.Status != status {
			return fmt.Errorf("%s answers %d %s", path, reply.Status, reply.Body)
		}
		return nil
	})
}

func awaitMatch(t *testing.T, server *harness.Server, text string, args ...string) {
	t.Helper()
	harness.Eventually(t, func() error {
		if result := server.Try(args...); !strings.Contains(result.Stdout, text) {
			return fmt.Errorf("%q gives %+v", args, result)
		}
		return nil
	})
}

func TestAnyHubServesAnyHost(t *testing.T) {
	t.Parallel()
	a, b, bus := twoHubs(t)
	var mu sync.Mutex
	var overheard bytes.Buffer
	spy, err := nats.Connect(bus.URL())
	harness.Check(t, err)
	defer spy.Close()
	_, err = spy.Subscribe(">", func(m *nats.Msg) {
		mu.Lock()
		defer mu.Unlock()
		overheard.Write(append(m.Data, m.Subject...))
	})
	harness.Check(t, err)
	host := a.Join("gpu-one")
	b.AwaitHost("gpu-one", true)
	if hosts := b.Hosts(); len(hosts) != 3 || hosts[2].Hub != "a" {
		t.Errorf("the hosts are %+v", hosts)
	}

	train := b.New("--on", "gpu-one", "--name", "training")
	if got := b.Do("run", "training", "--", "echo $HOME"); got != host.Home+"\n" {
		t.Errorf("it runs in %q", got)
	}
	own := a.New("--name", "own", "--cwd", ".")
	awaitMatch(t, b, own, "list")
	if got := b.Do("run", "a/own", "--", `pwd; `+a.Binary+` notify hello && `+a.Binary+` list --json | grep -o '"host":"a"'`); got != a.Home+"\n\"host\":\"a\"\n" || !strings.HasPrefix(own, "a/") {
		t.Errorf("the hub's own session %s has printed %q", own, got)
	}
	if hits := a.Do("search", `^"host":"a"$`); strings.Count(hits, "\n") != 1 || len(a.List()) != 2 {
		t.Errorf("the hub's own session is not there once: %s%+v", hits, a.List())
	}

	a.Do("layout", train, "--beside", own)
	awaitMatch(t, b, "training", "layout", own)
	term := b.Terminal(200, 12)
	term.Start(b.SSH("-t", "attach", "training"))
	term.Await(`│\$`)
	term.Enter("echo typed-$((6*7))")
	term.Await(`│typed-42`)

	copying := exec.Command("sh", "-ec", `head -c 5000000 /dev/urandom >big; eval "scp $OPTIONS big gpu-one:copy"; cmp big `+host.Home+`/copy`)
	copying.Env, copying.Dir = append(slices.Clone(b.Env), "OPTIONS="+quoteWords(t, b.JumpOptions(b.Key))), b.Home
	harness.Output(t, copying)
	if got := ownerHTTPClient(t, b.URL).get("hosts/gpu-one/v1/file/download?path=copy").want(http.StatusOK, ""); len(got.Body) != 5000000 {
		t.Errorf("%d bytes have come", len(got.Body))
	}
	harness.Eventually(t, func() error { // Bytes are counted after they have gone.
		if n := a.Metric("panemux_relayed_bytes_total"); n <= 1e7 {
			return fmt.Errorf("%v bytes have been relayed", n)
		}
		return nil
	})
	wantMatch(t, ownerHTTPClient(t, a.URL).get("metrics").Body, `^panemux_hubs 1\n(.*\n)*panemux_links 2\n(.*\n)*panemux_relayed_bytes_total 1\.\d+e\+07$`)

	twin := harness.Prepare(t)
	twin.Env = append(twin.Env, host.Env[len(host.Env)-1])
	twin.Start("--join", b.URL)
	wantMatch(t, twin.Log(), `another machine is online as gpu-one`)

	scoped := newToken(t, a, "anywhere", "--hosts", "*")
	if seen := harness.Output(t, withToken(b, scoped, "list")); !strings.Contains(seen, train) || strings.Contains(seen, own) {
		t.Errorf("a scope of every host lists:\n%s", seen)
	}
	wantFailure(t, harness.Run(t, withToken(b, scoped, "new", "-d", "--on", "a")), `no host is named "a"`)
	wantFailure(t, b.Try("token", "remove", "a"), `a is a hub, and is running`)

	pushKey := strings.TrimSpace(a.Do("push", "key"))
	awaitMatch(t, b, pushKey, "push", "key")
	mu.Lock()
	defer mu.Unlock()
	harness.Check(t, filepath.WalkDir(bus.Dir, func(path string, _ fs.DirEntry, err error) error {
		stored, _ := os.ReadFile(path) // A directory has nothing.
		overheard.Write(stored)
		return err
	}))
	for _, secret := range []string{"typed-42", "training", "gpu-one", "anywhere", scoped, pushKey, "private_key", "sha256"} {
		if bytes.Contains(overheard.Bytes(), []byte(secret)) || overheard.Len() < 10_000_000 {
			t.Errorf("%q is among the %d bytes that NATS has carried or stored", secret, overheard.Len())
		}
	}
}

func TestWhatIsMadeOnOneHubHoldsOnAnother(t *testing.T) {
	t.Parallel()
	a, b, _ := twoHubs(t)
	id := a.New("--", "cat")
	awaitMatch(t, b, id, "list")
	key := filepath.Join(a.Home, "visitor")
	harness.NewKey(t, key)
	a.Do("key", "add", "visitor", key+".pub")
	token, invitation := newToken(t, a, "robot"), a.Do("share", id, "--json")
	visitors := []*exec.Cmd{
		exec.Command("ssh", append(b.SSHOptions(key), "127.0.0.1", "events")...),
		withToken(b, token, "events"),
		withToken(b, printedField(t, invitation, "token"), "attach", id),
	}
	for _, visitor := range visitors {
		printed, err := visitor.StdoutPipe()
		harness.Check(t, err)
		_, err = visitor.StdinPipe()
		harness.Check(t, err)
		if visitor != visitors[2] {
			visitor.Args = append(visitor.Args, "--snapshot")
		}
		harness.Background(t, visitor)
		_, err = printed.Read(make([]byte, 1))
		harness.Check(t, err)
	}

	ticket := printedField(t, tokenHTTPClient(t, a, token).post("tickets", "").Body, "ticket")
	newHTTPClient(t, b.URL).get("login?ticket="+ticket).want(http.StatusNoContent, "")
	newHTTPClient(t, a.URL).get("login?ticket="+ticket).want(http.StatusUnauthorized, "")
	cookie, _, _ := strings.Cut(newHTTPClient(t, a.URL).post("login", `{"token":"`+token+`"}`).Header.Get("Set-Cookie"), ";")
	browser := newHTTPClient(t, b.URL, "Cookie: "+cookie)
	browser.get("login").want(http.StatusNoContent, "")
	newHTTPClient(t, a.URL, "Cookie: "+cookie).post("logout", "").want(http.StatusNoContent, "")
	awaitStatus(t, browser, "login", http.StatusUnauthorized)
	wantFailure(t, b.Try("token", "add", "robot"), `already named "robot"`)

	a.Do("key", "remove", "visitor")
	a.Do("token", "remove", "robot")
	a.Do("revoke", printedField(t, invitation, "id"))
	for _, visitor := range visitors {
		if visitor.Wait() == nil {
			t.Errorf("%s has ended well", visitor)
		}
	}
}

func TestAnExistingHubJoinsOnce(t *testing.T) {
	t.Parallel()
	bus, hubs, old := natstest.Start(t), harness.NewHubs(t), harness.Prepare(t)
	old.Env = append(old.Env, "PANEMUX_TOKEN=the-token-of-the-old-hub-alone")
	old.Start()
	hubs.HostKey = filepath.Join(old.StateDir, "host_key")
	host := old.Join("box")
	left := old.New("--name", "left", "--", "cat")
	old.New("--name", "right", "--beside", left, "--", "cat")
	kept, doomed, guest := newToken(t, old, "kept"), newToken(t, old, "doomed"), printedField(t, old.Do("share", left, "--json"), "token")
	file := filepath.Join(old.StateDir, "credentials.json")
	before, err := os.ReadFile(file)
	harness.Check(t, err)

	other := hubs.Start("other", bus.URL())
	newToken(t, other, "kept")
	old.Signal(syscall.SIGTERM)
	old.Env = append(old.Env, "PANEMUX_NATS="+bus.URL(), "PANEMUX_HUB_NAME=old")
	old.StartAgain()
	other.AwaitHost("box", true)
	awaitMatch(t, other, "right", "layout", "left") // The layouts are imported last.
	awaitMatch(t, other, "kept@old ", "token", "list")
	wantMatch(t, other.Do("token", "list"), `^kept@old `)
	for _, token := range []string{kept, doomed, guest, "the-token-of-the-old-hub-alone"} {
		wantMatch(t, harness.Output(t, withToken(other, token, "list")), `^old/`+left+` `)
	}
	if after, _ := os.ReadFile(file); !bytes.Equal(before, after) {
		t.Errorf("its own file is now:\n%s", after)
	}

	// Nothing comes back from a file, even one from a backup, and a hub that leaves the others has heard of what was revoked.
	other.Do("token", "remove", "doomed")
	old.Restart(syscall.SIGKILL)
	tokenHTTPClient(t, old, doomed).get("login").want(http.StatusUnauthorized, "")
	tokenHTTPClient(t, other, doomed).get("login").want(http.StatusUnauthorized, "")
	old.Signal(syscall.SIGTERM)
	old.Env = slices.DeleteFunc(old.Env, func(variable string) bool { return strings.HasPrefix(variable, "PANEMUX_NATS=") })
	old.StartAgain()
	tokenHTTPClient(t, old, doomed).get("login").want(http.StatusUnauthorized, "")
	tokenHTTPClient(t, old, kept).get("login").want(http.StatusNoContent, "")
	host.Do("list")

	wantFailure(t, harness.Prepare(t).Try("serve", "--nats", bus.URL(), "--hub-name", "stranger"), `the other hubs have another SSH host key`)
	wantFailure(t, harness.Prepare(t).Try(append([]string{"serve"}, hubs.Flags("other", bus.URL())...)...), `another hub is named other`)
	wantFailure(t, harness.Prepare(t).Try(append([]string{"serve"}, hubs.Flags("box", bus.URL())...)...), `a token is named box`)
}

func TestAHubWithoutNATS(t *testing.T) {
	t.Parallel()
	a, b, bus := twoHubs(t, "--nats-grace=5s")
	a.Join("box")
	token, id := newToken(t, b, "robot"), a.New("--on", "box")
	robot, anyone := tokenHTTPClient(t, a, token), newHTTPClient(t, a.URL)
	anyone.get("readyz").want(http.StatusOK, "ok")
	robot.get("login").want(http.StatusNoContent, "")

	awaitMatch(t, b, id, "list")
	bus.Kill()
	awaitStatus(t, anyone, "readyz", http.StatusServiceUnavailable)
	anyone.get("healthz").want(http.StatusOK, "ok")
	wantFailure(t, a.Try("token", "remove", "robot"), `cannot reach the store that the hubs share`)
	b.AwaitHost("box", false)
	awaitStatus(t, robot, "login", http.StatusServiceUnavailable)
	wantMatch(t, harness.Output(t, a.SSH("run", id, "--", "echo", "served")), `^served$`)
	b.Restart(syscall.SIGTERM)
	wantMatch(t, b.Do("list"), `^`+id+` +- +offline`)
	b.Do("run", b.New(), "--", "true")

	bus.StartAgain()
	awaitStatus(t, robot, "login", http.StatusNoContent)
	awaitStatus(t, newHTTPClient(t, b.URL), "readyz", http.StatusOK)
	b.AwaitHost("box", true)
	harness.Output(t, withToken(b, token, "run", id, "--", "true"))
}

func hubOf(t *testing.T, hub *harness.Server, name string) string {
	t.Helper()
	hub.AwaitHost(name, true)
	hosts := hub.Hosts()
	return hosts[slices.IndexFunc(hosts, func(host roster.Host) bool { return host.Name == name })].Hub
}

func TestWhenAHubDiesItsHostMovesAndNoMarkComesTwice(t *testing.T) {
	t.Parallel()
	address, posts := hook(t)
	a, b, bus := twoHubs(t, "--webhook", address)
	front := harness.NewBalancer(t, a, a.Backend(), b.Backend()).Front
	host := harness.Prepare(t)
	host.Env = append(host.Env, "PANEMUX_JOIN_TOKEN="+a.HostToken("box"))
	host.Start("--join", front.URL, "--ssh=off", "--http=off")
	holder, other := a, b
	if hubOf(t, a, "box") == "b" {
		holder, other = b, a
	}
	door := other.For(t)
	witnesses := []*harness.Witness{
		harness.NewWitness(t, host, "by-ssh", func() *exec.Cmd { return door.SSH("-t", "attach", "by-ssh") }),
		harness.NewWitness(t, host, "by-command", func() *exec.Cmd { return front.Command("--url", front.URL, "attach", "by-command") }),
	}
	catchUp := func() {
		if since := witnesses[0].CatchUp(); since != (harness.Testimony{}) {
			t.Fatalf("though its hub has stayed, ssh has %+v", since)
		}
		witnesses[1].CatchUp()
	}
	wantPost := func(message string) {
		t.Helper()
		host.Do("notify", "--id", host.New("--", "cat"), message)
		if got := printedField(t, (<-posts).body, "message"); got != message {
			t.Errorf("the webhook got %q, not %q", got, message)
		}
	}
	catchUp()
	wantPost("first")
	wantPost("second")

	bus.Kill()
	other.AwaitHost("box", false)
	bus.StartAgain()
	catchUp()
	holder.Signal(syscall.SIGKILL)
	catchUp()
	wantPost("third")
	for _, witness := range witnesses {
		witness.Finish()
	}
}

func TestNATSWithTLSAndACredentialsFile(t *testing.T) {
	t.Parallel()
	dir := harness.TempDir(t)
	writeTLSPair(t, dir)
	cert, key, creds := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"), filepath.Join(dir, "hub.creds")
	must := func(text string, err error) string {
		t.Helper()
		harness.Check(t, err)
		return text
	}
	pair := func(prefix nkeys.PrefixByte) (nkeys.KeyPair, string) {
		made, err := nkeys.CreatePair(prefix)
		harness.Check(t, err)
		return made, must(made.PublicKey())
	}
	operator, operatorID := pair(nkeys.PrefixByteOperator)
	account, accountID := pair(nkeys.PrefixByteAccount)
	_, systemID := pair(nkeys.PrefixByteAccount)
	user, userID := pair(nkeys.PrefixByteUser)
	terms := jwt.NewAccountClaims(accountID)
	terms.Limits.DiskStorage = jwt.NoLimit
	seed, err := user.Seed()
	harness.Check(t, err)
	text, err := jwt.FormatUserConfig(must(jwt.NewUserClaims(userID).Encode(account)), seed)
	harness.Check(t, err)
	harness.Check(t, os.WriteFile(creds, bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")), 0o600))
	bus := natstest.Start(t,
		fmt.Sprintf("tls { cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true }", cert, key),
		fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY", must(jwt.NewOperatorClaims(operatorID).Encode(operator)), systemID),
		fmt.Sprintf("resolver_preload: { %s: %q, %s: %q }", accountID, must(terms.Encode(operator)), systemID, must(jwt.NewAccountClaims(systemID).Encode(operator))))

	hubs, tls := harness.NewHubs(t), []string{"--nats-ca", cert, "--nats-cert", cert, "--nats-key", key}
	newToken(t, hubs.Start("a", "tls://"+bus.Address, append(tls, "--nats-creds", creds)...), "robot")
	wantMatch(t, hubs.Start("b", "tls://"+bus.Address, tls...).Log(), `starting without NATS.*(?i)authorization violation`)
	wantMatch(t, hubs.Start("c", "tls://name:hunter2@"+bus.Address).Log(), `starting without NATS.*certificate`)
	if result := harness.Prepare(t).Try("serve", "--nats", "nats://name:hunter2@[::1"); result.Status == 0 || strings.Contains(result.Stderr, "hunter2") {
		t.Errorf("a malformed address gives %+v", result)
	}
}
