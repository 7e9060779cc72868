package integration

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/attention/push"
)

// A scopedFleet is a hub with two hosts, and a token for one of them. All that is outside its scope has secretText in its name.
type scopedFleet struct {
	*harness.Server
	token              string
	mine, theirs, hubs string // sessions
}

func newScopedFleet(hub *harness.Server) scopedFleet {
	hub.Join("web1")
	hub.Join(secretText)
	f := scopedFleet{Server: hub, token: strings.TrimSpace(hub.Do("token", "add", "team", "--hosts", "ci-*,web1"))}
	f.mine = hub.New("--on", "web1", "--name", "mine")
	f.theirs = hub.New("--on", secretText, "--name", secretText+"-far")
	f.hubs = hub.New("--record", "--name", secretText+"-near")
	return f
}

func (f scopedFleet) scoped(t *testing.T, args ...string) harness.Result {
	t.Helper()
	cmd := f.Command(append([]string{"--url", f.URL}, args...)...)
	cmd.Env = append(cmd.Env, "PANEMUX_TOKEN="+f.token)
	return harness.Run(t, cmd)
}

func TestScopes(t *testing.T) {
	t.Parallel()
	f := newScopedFleet(harness.Start(t))
	closed := f.New("--record", "--name", secretText+"-closed")
	for _, id := range []string{f.mine, f.theirs, f.hubs, closed} {
		f.Do("run", id, "--", "echo", "needle")
	}
	f.Do("close", closed)
	f.Do("layout", f.theirs, "--beside", f.mine)
	f.Do("layout", f.hubs, "--below", f.theirs)
	share := makeShare(t, f.Server, f.hubs, "--name", secretText)
	f.Do("share", f.mine)

	t.Run("lists have only its hosts", func(t *testing.T) {
		for _, line := range []string{"list --all", "hosts", "search needle", "shares", "layout mine", "identity --json"} {
			got := f.scoped(t, strings.Fields(line)...)
			if text := got.Stdout + got.Stderr; !strings.Contains(text, "web1") || strings.Contains(text, secretText) || strings.Contains(text, f.hubs) || strings.Contains(text, f.Home) {
				t.Errorf("%s gives %+v", line, got)
			}
		}
	})

	t.Run("what is outside looks as if it did not exist", func(t *testing.T) {
		same := func(line, present, absent string) {
			t.Helper()
			got, want := f.scoped(t, strings.Fields(fmt.Sprintf(line, present))...), f.scoped(t, strings.Fields(fmt.Sprintf(line, absent))...)
			if got.Stderr = strings.ReplaceAll(got.Stderr, present, absent); got != want || got.Status == 0 {
				t.Errorf("%s gives %+v for %s, and %+v for nothing", line, got, present, want)
			}
		}
		for _, line := range []string{"capture %s", "logs %s", "recording %s", "share %s", "close --forget %s", "layout mine --beside %s"} {
			for _, ref := range []string{f.theirs, secretText + "-far", f.hubs[:5], closed} {
				same(line, ref, strings.Repeat("0", len(ref)))
			}
		}
		same("new -d --on %s", secretText, "nowhere")
		same("search needle --on %s", secretText, "nowhere")
		same("revoke %s", share.ID, "nothing")
		wantMatch(t, f.Do("recording", closed), "needle")
		wantMatch(t, f.Do("shares"), share.ID)
		wantFailure(t, f.scoped(t, "new", "-d"), `limited to the hosts ci-\*,web1; name one`)
	})

	t.Run("the origin of another machine's apps", func(t *testing.T) {
		st, app := &stage{Server: f.For(t), t: t}, "/proxy/"+quietWebServer(t)+"/"
		for prefix, want := range map[string]bool{"/hosts/web1": true, "/hosts/" + secretText: false, "": false} {
			request := st.request(http.MethodGet, prefix+app, "", withBearer(harness.Token))
			request.Header.Set("Sec-Fetch-Mode", "navigate")
			entry, err := url.Parse(st.fetch(request).header.Get("Location"))
			harness.Check(t, err)
			request = st.request(http.MethodGet, app, "", withBearer(f.token))
			request.URL.Host, request.Host = entry.Host, entry.Host
			if reply := st.fetch(request); (reply.status == http.StatusOK) != want {
				t.Errorf("at the origin of %q: %+v", prefix, reply)
			}
		}
	})

	t.Run("events", func(t *testing.T) {
		cmd := f.Command("--url", f.URL, "events", "--snapshot", "--layouts", "--hosts")
		cmd.Env = append(cmd.Env, "PANEMUX_TOKEN="+f.token)
		out, err := cmd.StdoutPipe()
		harness.Check(t, err)
		harness.Check(t, cmd.Start())
		defer cmd.Wait()         //nolint:errcheck // It is killed.
		defer cmd.Process.Kill() //nolint:errcheck // It may have failed.
		lines := json.NewDecoder(out)
		readUntil := func(text string) {
			for line := (json.RawMessage{}); !strings.Contains(string(line), text); {
				if harness.Check(t, lines.Decode(&line)); strings.Contains(string(line), secretText) {
					t.Errorf("an event is %s", line)
				}
			}
		}
		readUntil(`"type":"hosts"`)
		for _, id := range []string{f.hubs, f.theirs, f.mine} {
			f.Do("notify", "--id", id, "for-"+path.Base(id))
		}
		readUntil("for-" + path.Base(f.mine))
	})

	t.Run("a change of layout leaves hidden panes together", func(t *testing.T) {
		if got := f.scoped(t, "layout", "mine", "--set", fmt.Sprintf(`{"session":%q}`, f.mine)); got.Status != 0 {
			t.Fatalf("%+v", got)
		}
		wantMatch(t, f.Do("layout", f.hubs), `\Acolumn\n +50% `+regexp.QuoteMeta(f.theirs)+` .*\n +50% `+f.hubs+` .*\n\z`)
	})

	t.Run("close --exited keeps to its hosts", func(t *testing.T) {
		inside, outside := f.New("--on", "web1", "--", "false"), f.New("--", "false")
		f.Try("await", inside, "--exit")
		f.Try("await", outside, "--exit")
		f.scoped(t, "close", "--exited")
		if list := f.Do("list"); strings.Contains(list, inside) || !strings.Contains(list, outside) {
			t.Errorf("after %s and %s have exited, the list is\n%s", inside, outside, list)
		}
	})

	t.Run("a list that is empty or mistyped is not taken for all", func(t *testing.T) {
		wantFailure(t, f.Try("token", "add", "wide", "--hosts", ""), `--hosts: "" is not a host's name`)
		wantFailure(t, f.Try("token", "add", "wide", "--role=host", "--hosts=web1"), `a host's may only join`)
		wantMatch(t, f.Try("token", "add", "typo", "--hosts=wbe1", "--hosts=web1").Stderr, `\Apanemux: no host matches wbe1 yet\n\z`)
		wantMatch(t, f.Do("token", "list"), `^typo +owner on wbe1,web1 `)
	})
}

func TestPushKeepsToAScope(t *testing.T) {
	t.Parallel()
	var topics [2]atomic.Value // of the first push to the owner, and to the scoped token
	service := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		topics[strings.Count(r.URL.Path, "scoped")].CompareAndSwap(nil, r.Header.Get("Topic"))
	}))
	defer service.Close()
	hub := harness.Prepare(t)
	authority := filepath.Join(hub.Home, "authority.pem")
	harness.Check(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: service.Certificate().Raw}), 0o600))
	hub.Env = append(hub.Env, "SSL_CERT_FILE="+authority)
	hub.Start()
	f := newScopedFleet(hub)

	key, err := ecdh.P256().GenerateKey(rand.Reader)
	harness.Check(t, err)
	subscription := func(name string) string {
		return fmt.Sprintf(`{"endpoint":"%s/%s","keys":{"auth":"AAAAAAAAAAAAAAAAAAAAAA","p256dh":%q}}`,
			service.URL, name, base64.RawURLEncoding.EncodeToString(key.PublicKey().Bytes()))
	}
	f.Do("push", "add", subscription("owner"))
	f.scoped(t, "push", "add", subscription("scoped"))
	f.scoped(t, "push", "remove", service.URL+"/owner")
	wantMatch(t, f.scoped(t, "push", "list").Stdout, `\AWHO.*\nteam .*/scoped\n\z`)

	// Pushes to one browser go in order, and one that tells of several sessions has no topic.
	for i, id := range []string{f.hubs, f.mine} {
		f.Do("notify", "--id", id, "look")
		harness.Eventually(t, func() error {
			if topic, _ := topics[i].Load().(string); topic != push.TopicOf(id) {
				return fmt.Errorf("the first push is about %q, and not %s", topic, id)
			}
			return nil
		})
	}
}
