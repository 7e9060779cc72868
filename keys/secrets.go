package keys

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/internal/sys/atomicfile"
)

// TokenPrefix begins every token and ticket that a store makes, so that
// they can be told from SSH user names and kept out of logs.
const TokenPrefix = "pmx_"

// soundTokenLength is the length below which a chosen token draws a warning.
const soundTokenLength = 16

func newToken() string { return TokenPrefix + rand.Text() }

// A digest stands for a token wherever one is stored or compared. Timing a
// comparison of digests tells nothing about the token.
type digest string

func digestOf(token string) digest {
	sum := sha256.Sum256([]byte(token))
	return digest(hex.EncodeToString(sum[:]))
}

func loadOwnerToken(config Config) (string, error) {
	token, source := config.OwnerToken, "PANEMUX_TOKEN"
	if token == "" {
		source = filepath.Join(config.Dir, ownerTokenFile)
		data, err := loadSecret(source, func() ([]byte, error) { return []byte(newToken() + "\n"), nil })
		if err != nil {
			return "", err
		}
		if token, err = decodeText(data); err != nil {
			return "", fmt.Errorf("%s: %w", source, err)
		}
	}
	token = strings.TrimSpace(token)
	if token == "" || strings.ContainsAny(token, "\r\n") {
		return "", fmt.Errorf("%s must hold one line of text; remove it to get a new token", source)
	}
	if len(token) < soundTokenLength {
		config.Log.Warn("the owner's token is short enough to guess", "source", source, "advised_length", soundTokenLength)
	}
	return token, nil
}

func loadHostKey(config Config) (ssh.Signer, error) {
	if config.HostKey == "" {
		return loadPrivateKey(filepath.Join(config.Dir, hostKeyFile))
	}
	data, err := readSecret(config.HostKey)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKey(data)
	if err == nil && signer.PublicKey().Type() != ssh.KeyAlgoED25519 {
		err = fmt.Errorf("it is %s", signer.PublicKey().Type())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; make one with ssh-keygen -t ed25519 -N ''", config.HostKey, err)
	}
	return signer, nil
}

// loadPrivateKey reads the key at path, which it makes if there is none.
func loadPrivateKey(path string) (ssh.Signer, error) {
	data, err := loadSecret(path, newPrivateKey)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKey(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; restore it, or remove it to get a new one", path, err)
	}
	return signer, nil
}

func newPrivateKey() ([]byte, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(key, "panemux")
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(block), nil
}

func loadSecret(path string, generate func() ([]byte, error)) ([]byte, error) {
	data, err := readSecret(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if data, err = generate(); err != nil {
		return nil, err
	}
	return data, atomicfile.Write(path, data)
}

// loadClientKey makes and authorizes a key if nobody could log in without one.
// It does so once: a client key that was taken off the list stays off.
func (s *Store) loadClientKey() (ssh.PublicKey, error) {
	path := filepath.Join(s.dir, clientKeyFile)
	_, err := os.Lstat(path)
	missing := errors.Is(err, fs.ErrNotExist)
	if missing && len(s.Keys()) > 0 {
		return nil, nil
	}
	signer, err := loadPrivateKey(path)
	if err != nil {
		return nil, err
	}
	if missing {
		line := keyText(signer.PublicKey()) + " panemux-client"
		if err := appendLine(filepath.Join(s.dir, authorizedKeysFile), line); err != nil {
			return nil, errors.Join(err, os.Remove(path))
		}
	}
	return signer.PublicKey(), nil
}

func appendLine(path, line string) error {
	data, err := readTrusted(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		data = append(data, '\n')
	}
	return atomicfile.Write(path, append(data, line+"\n"...))
}
