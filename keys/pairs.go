package keys

import (
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
)

// addPairs adds the account's own key pairs: whoever holds one of them could read its files.
// A key that appears anywhere in listed, the text of the authorized_keys files, is left to
// them, so that a restricted, refused or commented-out line is never overridden.
func (r *reading) addPairs(dir, listed string, config Config) {
	r.depend(dir, stampOf(dir))
	files, err := os.ReadDir(dir)
	if err != nil {
		r.refuse(err)
		return
	}
	for _, file := range files {
		name, public := strings.CutSuffix(file.Name(), ".pub")
		if !public || !strings.HasPrefix(name, "id_") || strings.HasSuffix(name, "-cert") {
			continue
		}
		entry, err := r.readPair(filepath.Join(dir, name), config)
		if err != nil {
			r.refuse(err)
		} else if !strings.Contains(listed, base64.StdEncoding.EncodeToString(entry.key.Marshal())) {
			r.pairs.add(entry)
		}
	}
}

func (r *reading) readPair(path string, config Config) (*entry, error) {
	r.depend(path, stampOf(path))
	source := path + ".pub"
	text, err := r.readText(source, config)
	if err != nil {
		return nil, err
	}
	private, err := readSecret(path)
	if err != nil {
		return nil, err
	}
	entry, err := parseOneKey(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	half, err := publicHalf(private)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be matched with its public key: %w", path, err)
	}
	if !bytes.Equal(half, entry.key.Marshal()) {
		return nil, fmt.Errorf("%s is not the public half of %s", source, path)
	}
	entry.role, entry.source = Owner, source
	return entry, nil
}

// publicHalf returns the public key of a private key file, in wire format.
func publicHalf(private []byte) ([]byte, error) {
	// OpenSSH's format (PROTOCOL.key) has it in the clear, even where the
	// private key has a passphrase or lives on a security key.
	if block, _ := pem.Decode(private); block != nil {
		if body, ok := bytes.CutPrefix(block.Bytes, []byte("openssh-key-v1\x00")); ok {
			var file struct {
				Cipher, KDF, KDFOptions string
				Keys                    uint32
				Public                  []byte
				Rest                    []byte `ssh:"rest"`
			}
			err := ssh.Unmarshal(body, &file)
			return file.Public, err
		}
	}
	signer, err := ssh.ParsePrivateKey(private)
	if err != nil {
		return nil, err
	}
	return signer.PublicKey().Marshal(), nil
}
