package handshake

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// A choice lists algorithms of one kind, best first. Each list is offered only if the client has none of those before.
type choice [][]string

var (
	keyExchanges = choice{
		{
			ssh.KeyExchangeMLKEM768X25519, ssh.KeyExchangeCurve25519, "curve25519-sha256@libssh.org",
			ssh.KeyExchangeECDHP256, ssh.KeyExchangeECDHP384, ssh.KeyExchangeECDHP521, ssh.KeyExchangeDH14SHA256,
		},
		{ssh.KeyExchangeDH16SHA512, ssh.KeyExchangeDHGEXSHA256},
	}
	ciphers = choice{
		{ssh.CipherAES128GCM, ssh.CipherAES256GCM},
		{ssh.CipherAES128CTR, ssh.CipherAES192CTR, ssh.CipherAES256CTR},
		{ssh.CipherChaCha20Poly1305},
	}
	macs = choice{{ssh.HMACSHA256ETM, ssh.HMACSHA512ETM, ssh.HMACSHA256, ssh.HMACSHA512}}

	sha1KeyExchanges = []string{ssh.InsecureKeyExchangeDH14SHA1, ssh.InsecureKeyExchangeDHGEXSHA1}
	sha1MACs         = []string{ssh.HMACSHA1}
)

// offer returns the lists up to the first that suits both directions, or all of them.
func (c choice) offer(out, back []string) (offered []string) {
	for _, list := range c {
		if offered = append(offered, list...); overlap(offered, out) && overlap(offered, back) {
			break
		}
	}
	return offered
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// A Policy is all that a server is willing to use.
type Policy struct {
	keyExchanges, ciphers, macs choice
	signatures                  []string // by which a client may prove its key
}

// NewPolicy returns the policy with these ciphers, or with every sound one if there are none.
func NewPolicy(onlyCiphers []string, allowSHA1 bool) (Policy, error) {
	supported := ssh.SupportedAlgorithms()
	p := Policy{keyExchanges, ciphers, macs, supported.PublicKeyAuths}
	for _, name := range onlyCiphers {
		if !slices.Contains(supported.Ciphers, name) {
			return Policy{}, fmt.Errorf("unknown SSH cipher %q: choose among %s", name, strings.Join(supported.Ciphers, ", "))
		}
	}
	if len(onlyCiphers) > 0 {
		p.ciphers = choice{onlyCiphers}
	}
	if allowSHA1 {
		p.keyExchanges = slices.Concat(p.keyExchanges, choice{sha1KeyExchanges})
		p.macs = slices.Concat(p.macs, choice{sha1MACs})
		p.signatures = append(p.signatures, ssh.KeyAlgoRSA)
	}
	return p, nil
}

// Offer returns a configuration with the algorithms for client, and nothing else set.
func (p Policy) Offer(client Abilities) *ssh.ServerConfig {
	return &ssh.ServerConfig{
		Config: ssh.Config{
			KeyExchanges: p.keyExchanges.offer(client.KeyExchanges, client.KeyExchanges),
			Ciphers:      p.ciphers.offer(client.Ciphers, client.CiphersBack),
			MACs:         p.macs.offer(client.MACs, client.MACsBack),
		},
		PublicKeyAuthAlgorithms: p.signatures,
	}
}

// NeedsSHA1 reports whether err, from a handshake or from an attempt to log in, is for want of SHA-1.
func NeedsSHA1(err error) bool {
	if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return overlap(slices.Concat(sha1KeyExchanges, sha1MACs), mismatch.RequestedAlgorithms)
	}
	// x/crypto refuses a key's algorithm before it asks us about the key, and gives this error no type.
	return err != nil && strings.Contains(err.Error(), `algorithm "ssh-rsa`) && strings.HasSuffix(err.Error(), "not accepted")
}
