package handshake

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"

	"golang.org/x/crypto/ssh"
)

// derivation names the ECDSA host key. Clients remember that key, so neither this nor deriveECDSA may change.
const derivation = "panemux: the secret behind the ECDSA host key, version 1"

// HostKeys returns the keys to offer client: the server's own, and an ECDSA key if the client lacks Ed25519.
func HostKeys(own ssh.Signer, client Abilities) ([]ssh.Signer, error) {
	if own.PublicKey().Type() != ssh.KeyAlgoED25519 || len(client.HostKeys) == 0 || slices.Contains(client.HostKeys, ssh.KeyAlgoED25519) {
		return []ssh.Signer{own}, nil
	}
	derived, err := deriveECDSA(own)
	if err != nil {
		return nil, fmt.Errorf("derive the ECDSA host key: %w", err)
	}
	return []ssh.Signer{own, derived}, nil
}

// deriveECDSA makes a key from an Ed25519 signature, which is the same each time and which only the key's
// holder can make. So one file is the host's whole identity, to back up or to replace.
func deriveECDSA(own ssh.Signer) (ssh.Signer, error) {
	signature, err := own.Sign(rand.Reader, []byte(derivation))
	if err != nil {
		return nil, err
	}
	scalar, err := hkdf.Key(sha256.New, signature.Blob, nil, derivation, sha256.Size)
	if err != nil {
		return nil, err
	}
	scalar[0] &= 0x7f // below the order of the curve
	key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), scalar)
	if err != nil {
		return nil, err
	}
	return ssh.NewSignerFromKey(key)
}
