// Package sealtest makes keys for tests.
package sealtest

import (
	"crypto/ed25519"
	"crypto/sha256"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/internal/sys/seal"
)

// Key returns the same key for the same name.
func Key(t testing.TB, name string) *seal.Key {
	t.Helper()
	seed := sha256.Sum256([]byte(name))
	signer, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(seed[:]))
	if err != nil {
		t.Fatal(err)
	}
	key, err := seal.FromHostKey(signer, "a test")
	if err != nil {
		t.Fatal(err)
	}
	return key
}
