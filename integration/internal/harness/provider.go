package harness

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"
)

// ClientSecret is the one that a Provider takes.
const ClientSecret = "#the secret+of/the=client"

// A Provider is an OpenID provider that says whatever a test tells it to. The browser's tests use a real one.
type Provider struct {
	URL string

	key    *ecdsa.PrivateKey
	grants sync.Map // by code, which is also the access token
}

// Claims are put over those of a sound ID token. A nil one is left out.
type Claims map[string]any

// A Word is what a Provider says in one login.
type Word struct {
	Token, UserInfo Claims
	Signer          *ecdsa.PrivateKey // nil for the provider's own
}

type providerGrant struct {
	Word
	request url.Values
}

// NewProvider starts one, on loopback.
func NewProvider(t testing.TB) *Provider {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(t, err)
	p, routes := &Provider{key: key}, http.NewServeMux()
	routes.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, Claims{
			"issuer": p.URL, "authorization_endpoint": p.URL + "/auth", "token_endpoint": p.URL + "/token", "jwks_uri": p.URL + "/keys",
			"userinfo_endpoint": p.URL + "/me", "id_token_signing_alg_values_supported": []string{oidc.ES256},
		})
	})
	routes.Handle("GET /keys", &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "1", Algorithm: oidc.ES256}}})
	routes.HandleFunc("POST /token", p.serveToken)
	routes.HandleFunc("GET /me", func(w http.ResponseWriter, r *http.Request) {
		stored, _ := p.grants.Load(r.Header.Get("Authorization")[len("Bearer "):])
		grant := stored.(providerGrant)
		writeJSON(w, grant.UserInfo.over(Claims{"sub": grant.Token["sub"]}))
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

// Flags make a server with ClientSecret the provider's client.
func (p *Provider) Flags(rules ...string) []string {
	flags := []string{"--oidc-issuer=" + p.URL, "--oidc-client-id=panemux"}
	for _, rule := range rules {
		flags = append(flags, "--oidc-allow="+rule)
	}
	return flags
}

// Answer stands for a person's visit to the provider. It returns the query with which their browser is sent back.
func (p *Provider) Answer(request url.Values, word Word) url.Values {
	code := rand.Text()
	p.grants.Store(code, providerGrant{word, request})
	return url.Values{"code": {code}, "state": {request.Get("state")}}
}

func (p *Provider) serveToken(w http.ResponseWriter, r *http.Request) {
	stored, _ := p.grants.Load(r.FormValue("code"))
	grant, _ := stored.(providerGrant)
	_, secret, _ := r.BasicAuth()
	if secret != url.QueryEscape(ClientSecret) || r.FormValue("redirect_uri") != grant.request.Get("redirect_uri") ||
		oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != grant.request.Get("code_challenge") {
		http.Error(w, "invalid_grant", http.StatusBadRequest)
		return
	}
	claims, _ := json.Marshal(grant.Token.over(Claims{ // A test gives only what JSON can hold.
		"iss": p.URL, "aud": "panemux", "nonce": grant.request.Get("nonce"), "exp": time.Now().Add(time.Hour).Unix(), "email_verified": true,
	}))
	signed := oidctest.SignIDToken(cmp.Or(grant.Signer, p.key), "1", oidc.ES256, string(claims))
	writeJSON(w, Claims{"access_token": r.FormValue("code"), "token_type": "Bearer", "id_token": signed})
}

func (c Claims) over(base Claims) Claims {
	maps.Copy(base, c)
	maps.DeleteFunc(base, func(_ string, value any) bool { return value == nil })
	return base
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // The client then fails.
}
