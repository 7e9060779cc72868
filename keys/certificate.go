package keys

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	forceCommand  = "force-command"
	sourceAddress = "source-address"

	// lastSecond ends the year 9999. A certificate that lasts longer lasts for ever.
	lastSecond = 253402300799
)

// verifyCertificate checks what depends on cert alone, and so need not be checked again.
// It leaves to its caller whether the signer and the principals are the right ones.
func verifyCertificate(cert *ssh.Certificate) error {
	switch {
	case cert.CertType != ssh.UserCert:
		return errors.New("it is not a user certificate")
	case cert.Signature.Format == ssh.KeyAlgoRSA:
		return errors.New("the certificate is signed with SHA-1")
	case len(cert.ValidPrincipals) == 0:
		return errors.New("the certificate names no principal")
	}
	if err := checkKey(cert.Key); err != nil {
		return err
	}
	checker := ssh.CertChecker{SupportedCriticalOptions: []string{forceCommand, sourceAddress}}
	return checker.CheckCert(cert.ValidPrincipals[0], cert)
}

// narrowTo adds a certificate's restrictions to those of its authority's line.
//
// The certificate must name one of principals. The SSH user name plays no part: we accept
// any, so matching against it would admit everyone whom the authority ever certified.
func (g *grant) narrowTo(cert *ssh.Certificate, principals []string, from netip.Addr) error {
	named := func(p string) bool { return p != "" && slices.Contains(cert.ValidPrincipals, p) }
	if !slices.ContainsFunc(principals, named) {
		return fmt.Errorf("the certificate names none of the principals %q", principals)
	}
	if networks, ok := cert.CriticalOptions[sourceAddress]; ok {
		if err := checkSourceAddress(networks, from); err != nil {
			return err
		}
		g.placeBound = true
	}
	if command, ok := cert.CriticalOptions[forceCommand]; ok {
		if g.forced && g.command != command {
			return errors.New("the certificate's force-command differs from command=")
		}
		g.forced, g.command = true, command
	}
	lacks := func(extension string) bool {
		_, ok := cert.Extensions[extension]
		return !ok
	}
	g.noPTY = g.noPTY || lacks("permit-pty")
	g.noForwarding = g.noForwarding || lacks("permit-port-forwarding")
	g.noAgent = g.noAgent || lacks("permit-agent-forwarding")
	if cert.ValidBefore <= lastSecond {
		g.expires = earliest(g.expires, time.Unix(int64(cert.ValidBefore), 0))
	}
	g.name = displayName(cert.KeyId, cert.Key)
	return nil
}

func checkSourceAddress(networks string, from netip.Addr) error {
	allowed := false
	for text := range strings.SplitSeq(networks, ",") {
		network, err := parseNetwork(text)
		if err != nil {
			return fmt.Errorf("the certificate's source-address: %w", err)
		}
		allowed = allowed || network.Contains(from)
	}
	if !allowed {
		return fmt.Errorf("the certificate's source-address does not allow %s", from)
	}
	return nil
}
