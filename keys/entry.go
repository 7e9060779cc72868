package keys

import (
	"crypto/rsa"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// minRSABits is sshd's own minimum.
const minRSABits = 1024

// An entry is one line in authorized_keys format.
type entry struct {
	options
	key    ssh.PublicKey
	line   string
	name   string
	role   Role
	hosts  Scope
	person personID // whose own key it is, in place of a role and hosts
	source string   // file and line; empty for a named key
}

// A keyring is a list of entries, in the order in which they are tried.
type keyring struct {
	entries []*entry
	byKey   map[string][]*entry
}

func (k *keyring) add(e *entry) {
	if k.byKey == nil {
		k.byKey = map[string][]*entry{}
	}
	id := keyID(e.key)
	k.entries = append(k.entries, e)
	k.byKey[id] = append(k.byKey[id], e)
}

func keyID(key ssh.PublicKey) string { return string(key.Marshal()) }

func keyText(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// parseLine returns nil for a blank line or a comment.
func parseLine(line string) (*entry, error) {
	line = strings.TrimSpace(line)
	// sshd does not end a line at a lone CR, so what follows one must not become a key here.
	if strings.ContainsAny(line, "\r\x00") {
		return nil, errors.New("the line holds a CR or NUL character; save the file as UTF-8 with LF or CRLF line ends")
	}
	if line == "" || line[0] == '#' {
		return nil, nil
	}
	key, comment, words, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		return nil, errors.New("not a public key: expected [OPTIONS] TYPE BASE64 [COMMENT] on one line")
	}
	if err := checkKey(key); err != nil {
		return nil, err
	}
	e := &entry{key: key, line: line, name: displayName(comment, key)}
	if e.options, err = parseOptions(words); err != nil {
		return nil, err
	}
	return e, nil
}

// parseOneKey parses text that must hold exactly one key, as a .pub file does.
func parseOneKey(text string) (*entry, error) {
	if strings.Contains(text, "PRIVATE KEY-----") {
		return nil, errors.New("that is a private key; give the .pub file")
	}
	text, err := decodeText([]byte(text))
	if err != nil {
		return nil, err
	}
	var found []*entry
	for line := range strings.Lines(text) {
		e, err := parseLine(line)
		if err != nil {
			return nil, err
		}
		if e != nil {
			found = append(found, e)
		}
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("expected one public key, found %d", len(found))
	}
	return found[0], nil
}

// parsePlainKey is parseOneKey for a use that takes no options.
func parsePlainKey(text, use string) (*entry, error) {
	e, err := parseOneKey(text)
	switch {
	case err != nil:
		return nil, err
	case e.any() || e.authority || !e.expires.IsZero():
		return nil, fmt.Errorf("%s cannot have options", use)
	case len(keyText(e.key)) > maxKeyLine:
		return nil, fmt.Errorf("the key is longer than %d bytes", maxKeyLine)
	}
	return e, nil
}

// checkKey refuses the keys that sshd does.
func checkKey(key ssh.PublicKey) error {
	if _, ok := key.(*ssh.Certificate); ok {
		return errors.New("a certificate is not a key; list its authority with the cert-authority option")
	}
	if key.Type() == "ssh-dss" {
		return errors.New("DSA keys are too weak")
	}
	if key, ok := key.(ssh.CryptoPublicKey); ok {
		if key, ok := key.CryptoPublicKey().(*rsa.PublicKey); ok && key.N.BitLen() < minRSABits {
			return fmt.Errorf("RSA keys under %d bits are too weak", minRSABits)
		}
	}
	return nil
}

// admit returns what the entry grants to a login with its key, or with
// cert if that is not nil. account is the name of the server's Unix user.
func (e *entry) admit(cert *ssh.Certificate, from netip.Addr, account string) (grant, error) {
	switch {
	case e.authority && cert == nil:
		return grant{}, errors.New("the key is listed as a certificate authority")
	case !e.authority && cert != nil:
		return grant{}, errors.New("the certificate's signer is not listed as cert-authority")
	case e.from != nil && !e.from.allows(from):
		return grant{}, fmt.Errorf("from= does not allow %s", from)
	}
	g := grant{name: e.name, expires: e.expires, rights: rights{role: e.role, hosts: e.hosts, person: e.person, limits: e.limits}}
	if cert != nil {
		principals := e.principals
		if principals == nil {
			principals = []string{account}
		}
		if err := g.narrowTo(cert, principals, from); err != nil {
			return grant{}, err
		}
	}
	if expired(g.expires) {
		return grant{}, fmt.Errorf("it expired at %s", g.expires.Format(time.RFC3339))
	}
	return g, nil
}

// expired treats the zero time as never.
func expired(t time.Time) bool { return !t.IsZero() && !time.Now().Before(t) }

// earliest treats the zero time as never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
