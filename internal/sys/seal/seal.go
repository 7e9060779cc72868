// Package seal encrypts with keys that come from the SSH host key, and so are known to every server that has that.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"golang.org/x/crypto/ssh"
)

const size = 32

// ErrBroken is the error for what another key has sealed, or for another label, or has been changed since.
var ErrBroken = errors.New("the seal is broken")

// A Key is safe for concurrent use.
type Key struct {
	secret []byte
	aead   cipher.AEAD
}

// FromHostKey derives a key from the signature of a fixed text. By Ed25519 or RSA, that is both secret and the same
// every time; by ECDSA it differs each time.
func FromHostKey(hostKey ssh.Signer, text string) (*Key, error) {
	signature, err := hostKey.Sign(rand.Reader, []byte(text))
	if err != nil {
		return nil, err
	}
	k := &Key{secret: signature.Blob}
	k.aead = must(cipher.NewGCMWithRandomNonce(k.block("seal")))
	return k, nil
}

func (k *Key) derive(use string) []byte { return must(hkdf.Key(sha256.New, k.secret, nil, use, size)) }

func (k *Key) block(use string) cipher.Block { return must(aes.NewCipher(k.derive(use))) }

// must is for calls that fail only on a wrong size.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Seal encrypts plain, so that it opens only under label.
func (k *Key) Seal(plain []byte, label string) []byte {
	return k.aead.Seal(nil, nil, plain, []byte(label))
}

// Open is the reverse of Seal.
func (k *Key) Open(sealed []byte, label string) ([]byte, error) {
	plain, err := k.aead.Open(nil, nil, sealed, []byte(label))
	if err != nil {
		return nil, ErrBroken
	}
	return plain, nil
}

// Alias returns 32 hexadecimal digits that stand for name, and tell nothing of it without the key.
func (k *Key) Alias(name string) string {
	mac := hmac.New(sha256.New, k.derive("alias"))
	mac.Write([]byte(name))
	return hex.EncodeToString(mac.Sum(nil)[:size/2])
}

// Stream returns a cipher for messages whose nonces count up. No label may be used for two streams.
func (k *Key) Stream(label string) cipher.AEAD {
	return must(cipher.NewGCM(k.block("stream " + label)))
}
