package integration

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/ledger/natstest"
)

// secretFlag gives the secret in a file, as an editor on Windows would save it.
func secretFlag(t *testing.T) string {
	file := filepath.Join(t.TempDir(), "client-secret")
	harness.Check(t, os.WriteFile(file, []byte("\ufeff# from the provider\r\n\r\n"+harness.ClientSecret+" \r\n"), 0o600))
	return "--oidc-client-secret-file=" + file
}

// A loginBrowser keeps cookies, and follows no redirect.
type loginBrowser struct {
	*http.Client
	t    *testing.T
	site string
}

func newLoginBrowser(t *testing.T, s *harness.Server) *loginBrowser {
	jar, err := cookiejar.New(nil)
	harness.Check(t, err)
	return &loginBrowser{&http.Client{Jar: jar, CheckRedirect: followNone, Timeout: harness.Patience}, t, s.URL}
}

func (b *loginBrowser) get(path string) webReply {
	b.t.Helper()
	response, err := b.Get(b.site + path)
	harness.Check(b.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	harness.Check(b.t, err)
	return webReply{response.StatusCode, response.Header, string(body)}
}

// begin returns what is asked of the provider.
func (b *loginBrowser) begin(back string) url.Values {
	b.t.Helper()
	address, err := url.Parse(b.get("oidc-login?back=" + url.QueryEscape(back)).header.Get("Location"))
	harness.Check(b.t, err)
	return address.Query()
}

// finish returns where the browser is led, and what the page would say went wrong.
func (b *loginBrowser) finish(answer url.Values) (location, failure string) {
	b.t.Helper()
	location = b.get("oidc-callback?" + answer.Encode()).header.Get("Location")
	var options struct{ Failure string }
	harness.Check(b.t, json.Unmarshal([]byte(b.get("login-options").body), &options))
	return location, options.Failure
}

func (b *loginBrowser) loggedIn() bool { return b.get("login").status == http.StatusNoContent }

func (b *loginBrowser) cookies() []*http.Cookie {
	site, err := url.Parse(b.site)
	harness.Check(b.t, err)
	return b.Jar.Cookies(site)
}

func (b *loginBrowser) prove(r *http.Request) {
	for _, cookie := range b.cookies() {
		r.AddCookie(cookie)
	}
}

func wordFor(address string, more harness.Claims) harness.Word {
	claims := harness.Claims{"sub": "id of " + address, "email": address}
	maps.Copy(claims, more)
	return harness.Word{Token: claims}
}

func TestWhatAProviderSaysIsChecked(t *testing.T) {
	t.Parallel()
	type claims = harness.Claims
	provider := harness.NewProvider(t)
	s := harness.Start(t, append(provider.Flags("@example.com=watcher", "group:ops=owner"), secretFlag(t))...)
	ann := func(more claims) harness.Word { return wordFor("ann@example.com", more) }
	forger, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	harness.Check(t, err)
	const untrusted = "cannot be trusted"
	for name, c := range map[string]struct {
		word           harness.Word
		answer         url.Values // put over the provider's
		failure, cause string
	}{
		"a sound token":           {word: ann(nil)},
		"verified, as text":       {word: ann(claims{"email_verified": "true"})},
		"a lone group":            {word: wordFor("bob@example.org", claims{"groups": "ops"})},
		"all in the user info":    {word: harness.Word{Token: claims{"sub": "1"}, UserInfo: claims{"email": "bob@example.org", "email_verified": true, "groups": []string{"ops"}}}},
		"a wrong audience":        {word: ann(claims{"aud": "another"}), failure: untrusted, cause: "expected audience"},
		"another client's token":  {word: ann(claims{"aud": []string{"panemux", "another"}, "azp": "another"}), failure: untrusted, cause: "another client"},
		"a wrong issuer":          {word: ann(claims{"iss": "https://example.org"}), failure: untrusted, cause: "different provider"},
		"a wrong nonce":           {word: ann(claims{"nonce": "another"}), failure: untrusted, cause: "wrong nonce"},
		"no nonce":                {word: ann(claims{"nonce": nil}), failure: untrusted, cause: "wrong nonce"},
		"an expired token":        {word: ann(claims{"exp": time.Now().Add(-time.Minute).Unix()}), failure: untrusted, cause: "token is expired"},
		"a wrong signature":       {word: harness.Word{Token: ann(nil).Token, Signer: forger}, failure: untrusted, cause: "failed to verify"},
		"a wrong state":           {word: ann(nil), answer: url.Values{"state": {"another"}}, failure: "not begun in this browser"},
		"no state":                {word: ann(nil), answer: url.Values{"state": nil}, failure: "not begun in this browser"},
		"a wrong code":            {word: ann(nil), answer: url.Values{"code": {"another"}}, failure: "has not confirmed"},
		"another issuer's answer": {word: ann(nil), answer: url.Values{"iss": {"https://example.org"}}, failure: untrusted, cause: "it comes from"},
		"a refusal":               {word: ann(nil), answer: url.Values{"error": {"access_denied"}}, failure: "access_denied"},
		"an unverified address":   {word: ann(claims{"email_verified": false, "groups": "ops"}), failure: "is not verified"},
		"no word on verifying":    {word: harness.Word{Token: ann(claims{"email_verified": nil}).Token, UserInfo: claims{"email": "ann@example.com"}}, failure: "is not verified"},
		"another's user info":     {word: harness.Word{Token: claims{"sub": "1"}, UserInfo: claims{"sub": "2", "email": "ann@example.com", "email_verified": true}}, failure: untrusted, cause: "someone else"},
		"no rule":                 {word: wordFor("bob@example.org", nil), failure: "no rule of this server admits bob@example.org"},
	} {
		t.Run(name, func(t *testing.T) {
			b, logged := newLoginBrowser(t, s), len(s.Log())
			answer := provider.Answer(b.begin(""), c.word)
			maps.Copy(answer, c.answer)
			_, failure := b.finish(answer)
			if admitted := c.failure == ""; b.loggedIn() != admitted || (failure == "") != admitted || !strings.Contains(failure, c.failure) {
				t.Errorf("logged in is %v, and the page says %q", b.loggedIn(), failure)
			}
			wantMatch(t, s.Log()[logged:], c.cause)
		})
	}

	t.Run("another browser's answer", func(t *testing.T) {
		first, second := newLoginBrowser(t, s), newLoginBrowser(t, s)
		second.begin("")
		if _, failure := second.finish(provider.Answer(first.begin(""), ann(nil))); second.loggedIn() || failure == "" {
			t.Errorf("the page says %q", failure)
		}
	})

	t.Run("a login leads only to the page", func(t *testing.T) {
		for back, want := range map[string]string{
			"s/web1/0123": "./s/web1/0123", "s/web1%2F01.23": "./s/web1%2F01.23", "//example.org": "./", "/example.org": "./", "s/../../x": "./", "s/%2e%2e/%2E%2E": "./", "proxy/80/": "./",
		} {
			b := newLoginBrowser(t, s)
			if location, _ := b.finish(provider.Answer(b.begin(back), ann(nil))); location != want {
				t.Errorf("%s leads to %s", back, location)
			}
		}
	})

	t.Run("several tabs", func(t *testing.T) {
		b := newLoginBrowser(t, s)
		var requests []url.Values
		for range 20 {
			requests = append(requests, b.begin(""))
		}
		if held := len(b.cookies()); held > 8 {
			t.Errorf("the browser holds %d cookies", held)
		}
		for _, request := range requests[18:] {
			b.finish(provider.Answer(request, wordFor("tabs@example.com", nil)))
		}
		if logins := s.Do("logins"); !b.loggedIn() || strings.Count(logins, "tabs@example.com") != 1 {
			t.Errorf("the logins are\n%s", logins)
		}
	})
}

func TestALoginHoldsOnEveryHubAndIsAudited(t *testing.T) {
	t.Parallel()
	provider, hubs, bus := harness.NewProvider(t), harness.NewHubs(t), natstest.Start(t)
	flags := append(provider.Flags("@example.com=owner:*"), secretFlag(t))
	first, second := hubs.Start("a", bus.URL(), flags...), hubs.Start("b", bus.URL(), flags...)
	first.Join("web1")
	first.AwaitHost("b", true)

	b := newLoginBrowser(t, first)
	answer := provider.Answer(b.begin(""), wordFor("Ann@Example.com", nil))
	b.site = second.URL
	if _, failure := b.finish(answer); !b.loggedIn() {
		t.Fatalf("the page says %q", failure)
	}
	if b.site = first.URL; !b.loggedIn() {
		t.Fatal("the login does not hold on the other hub")
	}
	key := filepath.Join(first.Home, "own")
	if added := newWebVisitor(&stage{Server: second, t: t}, b.prove).verb([]string{"key", "add", "laptop", harness.NewKey(t, key)}); !added.worked {
		t.Fatal(added.output)
	}
	hosts := func() harness.Result {
		return harness.Run(t, exec.Command("ssh", append(first.SSHOptions(key), "127.0.0.1", "hosts")...))
	}
	wantMatch(t, hosts().Stdout, `\ANAME.*\nweb1 .*\n\z`) // and neither hub

	wantMatch(t, second.Do("logins"), `^\w{10} +ann@example.com +owner on \* `)
	wantFailure(t, second.Try("logins", "end", "bob@example.com"), "no login has the id or address")
	second.Do("logins", "end", "ANN@example.com")
	harness.Eventually(t, func() error { // The other hub hears of it a moment later.
		if b.loggedIn() || hosts().Status != 255 {
			return errors.New("the login or its key has outlasted its end")
		}
		return nil
	})
	audit, err := os.ReadFile(filepath.Join(second.StateDir, "audit.log"))
	harness.Check(t, err)
	wantMatch(t, string(audit), `"event":"login","who":"ann@example.com","role":"owner".*"oidc \w+, subject id of Ann`)
	wantMatch(t, string(audit), `"event":"logout","who":"local".* of ann@example.com"`)
}

func TestMistakesInCompanyLoginAreNamed(t *testing.T) {
	t.Parallel()
	s := harness.Prepare(t)
	const sound = "--oidc-issuer=https://127.0.0.1:1 --oidc-client-id=a --oidc-allow=@example.com=owner "
	for flags, want := range map[string]string{
		"--oidc-allow=@example.com=owner":             "needs all of",
		sound + "--oidc-allow=ann@example.com":        `--oidc-allow "ann@example.com": a rule is WHO=ROLE`,
		sound + "--oidc-issuer=http://login.invalid":  "is not an https:// address",
		sound + "--oidc-client-secret-file=/dev/null": "holds no secret",
		sound + "--oidc-login-life=0s":                "between 1s and 720h",
		sound + "--no-auth":                           "cannot go with --oidc-issuer",
	} {
		serve := exec.CommandContext(t.Context(), s.Binary, strings.Fields("serve "+flags)...)
		serve.Env = s.Env
		wantMatch(t, harness.Run(t, serve).Stderr, want)
	}
}
