package keys

import (
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

// certify signs a certificate for ann like ssh-keygen's, after edit has had its way.
func certify(t *testing.T, ca ssh.Signer, edit func(*ssh.Certificate)) *ssh.Certificate {
	t.Helper()
	cert := &ssh.Certificate{
		Key: newKey(t), CertType: ssh.UserCert, KeyId: "ann@corp", ValidPrincipals: []string{"staff", "ann"},
		ValidBefore: ssh.CertTimeInfinity,
		Permissions: ssh.Permissions{
			CriticalOptions: map[string]string{},
			Extensions:      map[string]string{"permit-pty": "", "permit-port-forwarding": "", "permit-agent-forwarding": ""},
		},
	}
	if edit != nil {
		edit(cert)
	}
	check(t, cert.SignCert(rand.Reader, ca))
	return cert
}

func critical(name, value string) func(*ssh.Certificate) {
	return func(c *ssh.Certificate) { c.CriticalOptions[name] = value }
}

func TestCertificates(t *testing.T) {
	const trusted = `cert-authority,principals="ann,bob"`
	f, ca, now := open(t), newSigner(t), uint64(time.Now().Unix())
	for _, c := range []struct {
		name, options string
		edit          func(*ssh.Certificate)
		may, refusal  string
	}{
		{name: "plain", options: trusted, may: everything},
		{
			name: "no extensions", options: trusted, edit: func(c *ssh.Certificate) { c.Extensions = nil },
			may: "view exec files metrics",
		},
		{name: "the line restricts", options: trusted + ",restrict", may: "view exec files metrics"},
		{name: "forced", options: trusted + ",restrict", edit: critical(forceCommand, "a"), may: "exec"},
		{name: "forced alike", options: trusted + `,restrict,command="a"`, edit: critical(forceCommand, "a"), may: "exec"},
		{
			name: "from here", options: trusted + ",restrict", edit: critical(sourceAddress, "::1,192.0.2.0/24"),
			may: "view exec files metrics",
		},

		{name: "forced otherwise", options: trusted + `,command="b"`, edit: critical(forceCommand, "a"), refusal: "differs"},
		{name: "from elsewhere", options: trusted, edit: critical(sourceAddress, "10.0.0.0/8"), refusal: "does not allow"},
		{name: "from nowhere", options: trusted, edit: critical(sourceAddress, ""), refusal: "source-address"},
		{name: "from a wildcard", options: trusted, edit: critical(sourceAddress, "192.0.2.7,*"), refusal: "source-address"},
		{name: "line from elsewhere", options: trusted + `,from="10.0.0.1"`, refusal: "from="},
		{name: "unknown critical option", options: trusted, edit: critical("verify-required", ""), refusal: "unsupported"},
		{name: "signer is a plain key", options: "", refusal: "not listed as cert-authority"},
		{name: "other principals", options: `cert-authority,principals="bob,an"`, refusal: "none of the principals"},
		{name: "empty principals", options: `cert-authority,principals=""`, refusal: "none of the principals"},
		{name: "host", options: trusted, edit: func(c *ssh.Certificate) { c.CertType = ssh.HostCert }, refusal: "not a user"},
		{name: "expired", options: trusted, edit: func(c *ssh.Certificate) { c.ValidBefore = now - 1 }, refusal: "expired"},
		{name: "never valid", options: trusted, edit: func(c *ssh.Certificate) { c.ValidBefore = 0 }, refusal: "expired"},
		{name: "early", options: trusted, edit: func(c *ssh.Certificate) { c.ValidAfter = now + 3600 }, refusal: "not yet valid"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f.authorize(c.options + " " + keyText(ca.PublicKey()))
			who, err := f.LoginKey(certify(t, ca, c.edit), "ann", here)
			if c.refusal != "" {
				wantError(t, err, c.refusal)
				return
			}
			check(t, err)
			if got := f.allowed(who, "s1"); got != c.may || who.Name != "ann@corp" {
				t.Errorf("%s may %q, want %q", who.Name, got, c.may)
			}
		})
	}
}

func TestUserNameCannotChooseThePrincipal(t *testing.T) {
	f, ca := open(t), newSigner(t)
	f.account = "deploy"
	f.authorize("cert-authority " + keyText(ca.PublicKey()))
	if _, err := f.LoginKey(certify(t, ca, nil), "ann", here); !errors.Is(err, ErrUnknown) {
		t.Errorf("ann's certificate for deploy's server: got %v", err)
	}
	f.login(certify(t, ca, func(c *ssh.Certificate) { c.ValidPrincipals = []string{"deploy"} }))
}

func TestCertificatesThatProveNothing(t *testing.T) {
	f, ca, listed := open(t), newSigner(t), newKey(t)
	private, err := rsa.GenerateKey(rand.Reader, minRSABits)
	check(t, err)
	rsaCA, err := ssh.NewSignerFromKey(private)
	check(t, err)
	sha1CA, err := ssh.NewSignerWithAlgorithms(rsaCA.(ssh.AlgorithmSigner), []string{ssh.KeyAlgoRSA})
	check(t, err)
	const trusted = `cert-authority,principals="ann" `
	f.authorize(trusted+keyText(ca.PublicKey()), trusted+keyText(rsaCA.PublicKey()), keyText(listed))
	f.login(certify(t, rsaCA, nil))

	altered, misattributed, nameless := certify(t, ca, nil), certify(t, newSigner(t), nil), certify(t, ca, nil)
	altered.Key = newKey(t)
	misattributed.SignatureKey = ca.PublicKey()
	nameless.ValidPrincipals = nil
	for name, key := range map[string]ssh.PublicKey{
		"altered":                altered,
		"misattributed":          misattributed,
		"without principals":     nameless,
		"signed with SHA-1":      certify(t, sha1CA, nil),
		"of another authority":   certify(t, newSigner(t), func(c *ssh.Certificate) { c.Key = listed }),
		"the authority's itself": ca.PublicKey(),
	} {
		if f.admits(key) {
			t.Errorf("admitted: %s", name)
		}
	}
}
