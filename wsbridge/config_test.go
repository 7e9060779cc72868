package wsbridge

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

func TestBadExposureIsRefusedByName(t *testing.T) {
	for _, tc := range []struct {
		cfg  Config
		want string
	}{
		{Config{BasePath: "/a/../b"}, "--base-path"},
		{Config{BasePath: "/a?b"}, "--base-path"},
		{Config{PublicURL: "example.com"}, "--public-url"},
		{Config{AllowOrigins: []string{"*"}}, "--allow-origin"},
		{Config{AllowOrigins: []string{"https://a.example/page"}}, "the origin is https://a.example"},
		{Config{AllowHosts: []string{"https://a.example"}}, "--allow-host"},
		{Config{TrustedProxies: []string{"nginx"}}, "--trusted-proxy"},
		{Config{ProxyURL: "https://a.example/apps"}, "whole origin"},
		{Config{PublicURL: "https://a.example/t", ProxyURL: "https://A.example:443"}, "could drive terminals"},
		{Config{NoAuth: true, PublicURL: "https://a.example"}, "loopback only"},
		{Config{NoAuth: true, TrustedProxies: []string{"127.0.0.1"}}, "loopback only"},
	} {
		if _, err := newExposure(tc.cfg); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%+v: got %v, want an error with %q", tc.cfg, err, tc.want)
		}
	}
}

func TestAddressesAreSpeltAsBrowsersSpellThem(t *testing.T) {
	e, err := newExposure(Config{BasePath: "t/", PublicURL: "https://Box.Example:443/", AllowOrigins: []string{"HTTP://App.Example:80/"}})
	if err != nil {
		t.Fatal(err)
	}
	if got := e.publicURL.String(); got != "https://box.example/t" {
		t.Errorf("public URL = %s", got)
	}
	if !e.allowsOrigin("http://app.example") || !e.allowsOrigin("https://box.example") {
		t.Errorf("origins = %q", e.origins)
	}
}

func TestForwardedHeadersAreBelievedOnlyFromTrustedProxies(t *testing.T) {
	e, err := newExposure(Config{TrustedProxies: []string{"10.0.0.0/8", "::1"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct{ peer, forwardedFor, client, origin string }{
		{"192.0.2.1", "198.51.100.1", "192.0.2.1", "http://inner"},
		{"10.0.0.1", "198.51.100.1", "198.51.100.1", "https://outer"},
		{"::1", "203.0.113.9, 198.51.100.1, 10.0.0.2", "198.51.100.1", "https://outer"},
		{"10.0.0.1", "198.51.100.1, nonsense", "10.0.0.1", "https://outer"},
		{"10.0.0.1", "", "10.0.0.1", "https://outer"},
	} {
		raw := httptest.NewRequest(http.MethodGet, "http://inner/", nil)
		raw.Header.Set("X-Forwarded-For", tc.forwardedFor)
		raw.Header.Set("X-Forwarded-Proto", "https")
		raw.Header.Set("X-Forwarded-Host", "outer:443")
		r := e.newRequest(raw, &connection{peer: netip.MustParseAddr(tc.peer)})
		if r.client.String() != tc.client || r.origin() != tc.origin {
			t.Errorf("%+v: got %s at %s", tc, r.client, r.origin())
		}
	}
}
