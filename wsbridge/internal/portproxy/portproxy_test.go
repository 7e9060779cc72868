package portproxy

import (
	"net/url"
	"testing"
)

func TestOnlyAPortIsATarget(t *testing.T) {
	for _, path := range []string{
		"/", "/proxy", "/proxy/", "/proxy/0/", "/proxy/080/", "/proxy/65536/", "/proxy/+80/",
		"/proxy/example.com:80/", "/proxy/80@example.com/", "/proxyx/80/",
	} {
		if target, err := ParseTarget(&url.URL{Path: path}); err == nil {
			t.Errorf("%s gave %+v", path, target)
		}
	}
}

func TestRedirectsStayInTheProxy(t *testing.T) {
	for _, tc := range []struct{ path, location, want string }{
		{"/proxy/3000/", "/login?next=%2F", "/base/proxy/3000/login?next=%2F"},
		{"/proxy/3000/", "http://localhost:3000/a#b", "/base/proxy/3000/a#b"},
		{"/proxy/3000/", "http://127.0.0.1:3000", "/base/proxy/3000"},
		{"/proxy/3000/", "/proxy/3000/a", "/base/proxy/3000/a"},
		{"/proxy/3000/", "next", "next"},
		{"/proxy/3000/", "https://example.com/", "https://example.com/"},
		{"/absproxy/3000/", "http://localhost:3000/absproxy/3000/a", "/base/absproxy/3000/a"},
	} {
		target, err := ParseTarget(&url.URL{Path: tc.path})
		if err != nil {
			t.Fatal(err)
		}
		if got := target.relocate(tc.location, "/base"); got != tc.want {
			t.Errorf("%s to %s: got %s, want %s", tc.path, tc.location, got, tc.want)
		}
	}
}
