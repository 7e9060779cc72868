package integration

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

// writeTLSPair writes cert.pem and key.pem for loopback and hub.test, and returns a configuration that trusts them alone.
func writeTLSPair(t *testing.T, dir string) *tls.Config {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	harness.Check(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), DNSNames: []string{"hub.test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	harness.Check(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	harness.Check(t, err)
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	harness.Check(t, os.WriteFile(filepath.Join(dir, "cert.pem"), cert, 0o600))
	harness.Check(t, os.WriteFile(filepath.Join(dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	return &tls.Config{RootCAs: roots}
}

func (c *httpClient) trusting(config *tls.Config) *httpClient {
	c.http.Transport.(*http.Transport).TLSClientConfig = config
	return c
}

func TestHTTPCertificateFollowsItsFiles(t *testing.T) {
	t.Parallel()
	s := harness.Prepare(t)
	first := writeTLSPair(t, s.Home)
	s.Start("--tls-cert=cert.pem", "--tls-key=key.pem")
	c := ownerHTTPClient(t, s.URL).trusting(first)
	if cookie := c.post("login", `{"token":"`+harness.Token+`"}`).Header.Get("Set-Cookie"); !strings.Contains(cookie, "Secure") {
		t.Errorf("Set-Cookie: %s", cookie)
	}
	terminal := dialAIOTerminal(c, "")

	harness.Check(t, os.WriteFile(filepath.Join(s.Home, "cert.pem"), []byte("half a renewal"), 0o600))
	ownerHTTPClient(t, s.URL).trusting(first).get("healthz").want(200, "ok")
	if !strings.Contains(s.Log(), "keeping the previous TLS certificate") {
		t.Errorf("the log is silent about the damaged file:\n%s", s.Log())
	}

	second := writeTLSPair(t, s.Home)
	ownerHTTPClient(t, s.URL).trusting(second).get("healthz").want(200, "ok")
	terminal.run("echo $((6*7))", "42")
}

func TestHTTPTrustedProxyNamesTheClient(t *testing.T) {
	t.Parallel()
	s := harness.Prepare(t)
	s.Start("--trusted-proxy=127.0.0.0/8", "--allow-host=box.example")
	c := newHTTPClient(t, s.URL, "X-Forwarded-Proto: https", "X-Forwarded-Host: box.example")
	for range 11 {
		c.get("login?token=wrong", "X-Forwarded-For: 192.0.2.1")
	}
	c.get("login?token=wrong", "X-Forwarded-For: 192.0.2.7, 192.0.2.1").want(429, "")
	c.get("login?token=wrong", "X-Forwarded-For: 192.0.2.2").want(401, "")
	c.get("v1/shell/terminal-url?token="+harness.Token, "Origin: https://box.example").want(200, "https://box.example/terminal?")
}
