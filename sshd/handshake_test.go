package sshd

import (
	"crypto/rand"
	"crypto/rsa"
	"net"
	"strings"
	"testing"

	gossh "golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sshd/internal/handshake"
)

func withPolicy(t *testing.T, ciphers []string, allowSHA1 bool) func(*Server) {
	return func(s *Server) { s.policy = must(handshake.NewPolicy(ciphers, allowSHA1))(t) }
}

func TestAClientGetsTheFastestCipherThatItHas(t *testing.T) {
	d := openDoor(t)
	const chacha, ctr, gcm = gossh.CipherChaCha20Poly1305, gossh.CipherAES256CTR, gossh.CipherAES128GCM
	for want, favourites := range map[string][]string{gcm: {chacha, ctr, gcm}, ctr: {chacha, ctr}, chacha: {chacha}} {
		config := d.clientConfig("root", d.owner)
		config.Ciphers = favourites
		client := must(d.dial(config))(t)
		expect(t, "the cipher", client.Conn.(gossh.AlgorithmsConnMetadata).Algorithms().Read.Cipher, want)
	}
}

func TestTheListOfCiphersIsKeptTo(t *testing.T) {
	d := openDoor(t, withPolicy(t, []string{gossh.CipherAES256GCM}, false))
	config := d.clientConfig("root", d.owner)
	config.Ciphers = []string{gossh.CipherAES256CTR}
	_, err := d.dial(config)
	expectIn(t, err, "no common algorithm")
	eventually(t, "the log names the flag", func() bool { return strings.Contains(d.read("log"), "--ssh-ciphers") })
	_, err = New(Config{Ciphers: []string{"rot13"}})
	expectIn(t, err, `unknown SSH cipher "rot13"`)
}

func TestEverySoundKeyExchangeIsTaken(t *testing.T) {
	d := openDoor(t)
	for _, name := range gossh.SupportedAlgorithms().KeyExchanges {
		config := d.clientConfig("root", d.owner)
		config.KeyExchanges = []string{name}
		if _, err := d.dial(config); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOnlyAClientWithoutEd25519GetsTheECDSAHostKey(t *testing.T) {
	d := openDoor(t)
	const ecdsa, ed25519 = gossh.KeyAlgoECDSA256, gossh.KeyAlgoED25519
	for want, favourites := range map[string][]string{ed25519: {ecdsa, ed25519}, ecdsa: {ecdsa}} {
		config := d.clientConfig("root", d.owner)
		config.HostKeyAlgorithms = favourites
		config.HostKeyCallback = func(_ string, _ net.Addr, key gossh.PublicKey) error {
			expect(t, "the host key", key.Type(), want)
			return nil
		}
		must(d.dial(config))(t)
	}
}

func TestSHA1NeedsItsFlag(t *testing.T) {
	rsaKey := must(gossh.NewSignerFromKey(must(rsa.GenerateKey(rand.Reader, 2048))(t)))(t)
	sha1Key := must(gossh.NewSignerWithAlgorithms(rsaKey.(gossh.AlgorithmSigner), []string{gossh.KeyAlgoRSA}))(t)
	for name, need := range map[string]func(*gossh.ClientConfig){
		"key exchange": func(c *gossh.ClientConfig) { c.KeyExchanges = []string{gossh.InsecureKeyExchangeDH14SHA1} },
		"MAC": func(c *gossh.ClientConfig) {
			c.Ciphers, c.MACs = []string{gossh.CipherAES128CTR}, []string{gossh.HMACSHA1}
		},
		"signature": func(c *gossh.ClientConfig) { c.Auth = []gossh.AuthMethod{gossh.PublicKeys(sha1Key)} },
	} {
		t.Run(name, func(t *testing.T) {
			for _, allowed := range []bool{true, false} {
				d := openDoor(t, withPolicy(t, nil, allowed))
				must(d.keys.AddKey("old", keys.Owner, string(gossh.MarshalAuthorizedKey(rsaKey.PublicKey()))))(t)
				config := d.clientConfig("root", d.owner)
				need(config)
				_, err := d.dial(config)
				expect(t, "logging in", err == nil, allowed)
				eventually(t, "the log advises the flag", func() bool { return allowed || strings.Contains(d.read("log"), "--ssh-allow-sha1") })
			}
		})
	}
}
