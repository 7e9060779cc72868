package integration

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/ledger/natstest"
	"github.com/panemux/panemux/internal/sys/porttest"
)

const acmeDomain = "hub.panemux.test"

// An authority is a real pebble, for which every name is at 127.0.0.1.
type authority struct {
	t         *testing.T
	directory string
	trustFile string           // for the directory's own TLS
	roots     *x509.CertPool   // of what it issues
	front     *net.TCPListener // stands for port 443
}

func startAuthority(t *testing.T, lifeSeconds int) *authority {
	t.Helper()
	dir := t.TempDir()
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: writeTLSPair(t, dir), DisableKeepAlives: true}}
	a := &authority{t: t, trustFile: filepath.Join(dir, "cert.pem"), roots: x509.NewCertPool(), front: listenOnLoopback(t)}
	api, management, dns := porttest.Address(t), porttest.Address(t), porttest.Address(t)
	a.directory = "https://" + api + "/dir"
	config := fmt.Appendf(nil, `{"pebble": {"listenAddress": %q, "managementListenAddress": %q, "certificate": "cert.pem", "privateKey": "key.pem",
		"tlsPort": %d, "httpPort": %[3]d, "certificateValidityPeriod": %d}}`, api, management, a.front.Addr().(*net.TCPAddr).Port, lifeSeconds)
	harness.Check(t, os.WriteFile(filepath.Join(dir, "pebble.json"), config, 0o600))
	harness.Background(t, exec.Command(harness.Need(t, "pebble-challtestsrv"),
		"-dns01", dns, "-defaultIPv6=", "-http01=", "-https01=", "-tlsalpn01=", "-management=127.0.0.1:0"))
	pebble := exec.Command(harness.Need(t, "pebble"), "-config", "pebble.json", "-dnsserver", dns)
	pebble.Dir, pebble.Env = dir, []string{"PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0", "PEBBLE_AUTHZREUSE=100"}
	harness.Background(t, pebble)

	harness.Eventually(t, func() error {
		for _, address := range []string{dns, api} {
			conn, err := net.Dial("tcp", address)
			if err != nil {
				return err
			}
			conn.Close()
		}
		response, err := client.Get("https://" + management + "/roots/0")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		root, err := io.ReadAll(response.Body)
		a.roots.AppendCertsFromPEM(root)
		return err
	})
	return a
}

// serve returns the address of s's HTTP door, which its banner does not show.
func (a *authority) serve(s *harness.Server, flags ...string) string {
	a.t.Helper()
	address := porttest.Address(a.t)
	s.Env = append(s.Env, "SSL_CERT_FILE="+a.trustFile)
	s.Start(append([]string{"--acme", acmeDomain, "--acme-directory", a.directory, "--http", address}, flags...)...)
	return address
}

// serialAt is that of the certificate which a client that verifies it gets at address.
func (a *authority) serialAt(address string) (string, error) {
	conn, err := tls.Dial("tcp", address, &tls.Config{ServerName: acmeDomain, RootCAs: a.roots, MinVersion: tls.VersionTLS13})
	if err != nil {
		return "", err
	}
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0].SerialNumber.String(), nil
}

// awaitShared waits until all addresses serve one certificate, other than old.
func (a *authority) awaitShared(old string, addresses ...string) (serial string) {
	a.t.Helper()
	harness.Eventually(a.t, func() (err error) {
		if serial, err = a.serialAt(addresses[0]); serial == old && err == nil {
			return errors.New("the certificate is the old one")
		}
		for _, address := range addresses[1:] {
			if other, failure := a.serialAt(address); other != serial {
				err = errors.Join(err, failure, fmt.Errorf("the certificates are %q and %q", serial, other))
			}
		}
		return err
	})
	return serial
}

func TestHubsShareACertificate(t *testing.T) {
	t.Parallel()
	ca := startAuthority(t, 15)
	bus, hubs := natstest.Start(t), harness.NewHubs(t)
	first, second := harness.Prepare(t), harness.Prepare(t)
	spy, err := nats.Connect(bus.URL())
	harness.Check(t, err)
	defer spy.Close()
	stored, err := spy.SubscribeSync("$KV.panemux.certificates.*")
	harness.Check(t, errors.Join(err, spy.Flush()))

	// The first begins the challenge, and the authority reaches only the second.
	atFirst := ca.serve(first, hubs.Flags("first", bus.URL())...)
	for range 2 { // the account's key, and the challenge's answer
		_, err = stored.NextMsg(harness.Patience)
		harness.Check(t, err)
	}
	atSecond := ca.serve(second, hubs.Flags("second", bus.URL(), "--proxy-protocol", balancerSource)...)
	passWithHeader(t, ca.front, atSecond, "send-proxy-v2")
	issued := ca.awaitShared("", atFirst, atSecond)

	harness.Check(t, syscall.Kill(second.PID(), syscall.SIGSTOP))
	defer syscall.Kill(second.PID(), syscall.SIGCONT) //nolint:errcheck // Its clean-up fails if it stays stopped.
	ca.awaitShared(issued, atFirst)
	harness.Check(t, syscall.Kill(second.PID(), syscall.SIGCONT))
	ca.awaitShared(issued, atFirst, atSecond)

	if second.URL != "https://"+acmeDomain+"/" {
		t.Errorf("the public address is %s", second.URL)
	}
	c := ownerHTTPClient(t, second.URL)
	c.http.Transport = &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: ca.roots}, DisableKeepAlives: true,
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", ca.front.Addr().String())
		},
	}
	c.get("v1/shell/sessions", "Origin: https://"+acmeDomain).want(http.StatusOK, "")
}

func TestAFailedChallengeIsExplained(t *testing.T) {
	t.Parallel()
	ca, s := startAuthority(t, 3600), harness.Prepare(t)
	go func() {
		for conn, err := ca.front.Accept(); err == nil; conn, err = ca.front.Accept() {
			conn.Close()
		}
	}()
	ca.serve(s)
	harness.Eventually(t, func() error {
		if log := s.Log(); !strings.Contains(log, "cannot get a TLS certificate; the authority must reach") {
			return fmt.Errorf("the log is:\n%s", log)
		}
		return nil
	})
	wantMatch(t, s.Log(), `has a complaint.*type=urn:ietf:params:acme:error:\w+ detail=.*`+fmt.Sprint(ca.front.Addr().(*net.TCPAddr).Port))
	s.New()
	s.Signal(syscall.SIGTERM)
}

func TestBadACMEAndBalancerFlagsAreRefusedByName(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	s := harness.Prepare(t)
	s.Env = append(s.Env, "PANEMUX_ACME_DIRECTORY=https://"+listenOnLoopback(t).Addr().String())
	for flags, want := range map[string]string{
		"--acme https://a.test":                       `--acme: "https://a.test" is not a domain name`,
		"--acme *.a.test":                             `is not a domain name`,
		"--acme 127.0.0.1":                            `is not a domain name`,
		"--acme localhost":                            `is not a domain name`,
		"--acme a.test --http off":                    `--acme needs the HTTP door`,
		"--acme a.test --tls-cert c --tls-key k":      `--acme takes the place of --tls-cert`,
		"--acme a.test --no-auth":                     `cannot go with --acme`,
		"--acme a.test --acme-directory 127.0.0.1/ca": `--acme-directory: .* is not an https address`,
		"--proxy-protocol haproxy":                    `--proxy-protocol: "haproxy" is not an address or a network`,
		"--proxy-protocol 127.0.0.9 --no-auth":        `cannot go with --proxy-protocol`,
	} {
		wantFailure(t, s.Try(append([]string{"serve"}, strings.Fields(flags)...)...), want)
	}
}
