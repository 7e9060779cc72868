// Package keys decides who someone is and what they may do.
//
// A door turns a credential into an [Identity] with one of the Login methods, asks
// [Store.Allow] before each action, and ties the connection's life to [Store.Watch].
package keys

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/internal/sys/atomicfile"
)

// Config says where a [Store] finds its credentials.
type Config struct {
	// Dir is the state directory. The store keeps these files in it, each with mode 0600:
	//
	//	host_key          the SSH host key
	//	token             the owner's token, unless OwnerToken is set
	//	credentials.json  named keys, and the hashes of named tokens and shares; its .spare is room to remove one
	//	authorized_keys   owners' keys; yours to edit
	//	client_key        a private key that may log in, made only if there was no key at all
	Dir string
	// AuthorizedKeys is the one file that lists the owners' keys. If empty, they are those in
	// Dir/authorized_keys and Home/.ssh/authorized_keys, and the pairs Home/.ssh/id_*.
	AuthorizedKeys string
	// Home is the account's home directory. If empty, no .ssh directory is read.
	Home string
	// HostKey names a private key to use in place of the one in Dir.
	HostKey string
	// OwnerToken replaces the token in Dir.
	OwnerToken string
	// ReadOnly lets every identity but [Local] do no more than watch.
	ReadOnly bool
	// People says who may log in at an OpenID provider. If nil, nobody may.
	People *Policy
	// Log is told of keys that are refused. The default is [slog.Default].
	Log *slog.Logger
}

const (
	hostKeyFile        = "host_key"
	ownerTokenFile     = "token"
	recordsFile        = "credentials.json"
	authorizedKeysFile = "authorized_keys"
	clientKeyFile      = "client_key"
)

// Store holds a server's credentials. It is safe for concurrent use.
type Store struct {
	dir         string
	log         *slog.Logger
	readOnly    bool
	policy      *Policy
	account     string // the Unix user's name; empty if the account has none
	hostKey     ssh.Signer
	clientKey   ssh.PublicKey // nil if none was ever made
	ownerToken  string
	ownerDigest digest

	files    *keyFiles
	records  *recordFile
	tickets  tickets
	failures throttle
	watches  watches

	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open loads the credentials that config names, and makes those that a first run lacks.
func Open(config Config) (*Store, error) {
	config.Log = cmp.Or(config.Log, slog.Default())
	dir, err := filepath.Abs(config.Dir)
	if err != nil {
		return nil, err
	}
	config.Dir = dir
	s := &Store{dir: dir, log: config.Log, readOnly: config.ReadOnly, policy: config.People, watches: watches{wake: make(chan struct{}, 1)}}
	if account, err := user.Current(); err == nil {
		s.account = account.Username
	}
	if err := s.load(config); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	s.background.Go(func() { s.sweep(ctx) })
	s.background.Go(func() { s.records.keepSaving(ctx, config.Log) })
	return s, nil
}

func (s *Store) load(config Config) (err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return fmt.Errorf("state directory: %w", err)
	}
	if err := checkWriters(s.dir); err != nil {
		return fmt.Errorf("state directory: %w", err)
	}
	atomicfile.Sweep(s.dir, hostKeyFile, ownerTokenFile, recordsFile, authorizedKeysFile, clientKeyFile)
	if s.hostKey, err = loadHostKey(config); err != nil {
		return fmt.Errorf("host key: %w", err)
	}
	if s.ownerToken, err = loadOwnerToken(config); err != nil {
		return fmt.Errorf("owner's token: %w", err)
	}
	s.ownerDigest = digestOf(s.ownerToken)
	if s.records, err = openRecords(filepath.Join(s.dir, recordsFile)); err != nil {
		return fmt.Errorf("stored credentials: %w", err)
	}
	if s.files, err = openKeyFiles(config); err != nil {
		return fmt.Errorf("authorized keys: %w", err)
	}
	if config.AuthorizedKeys == "" {
		if s.clientKey, err = s.loadClientKey(); err != nil {
			return fmt.Errorf("client key: %w", err)
		}
	}
	return nil
}

// Close stops the store's background work. Contexts from [Store.Watch] are left as they are.
func (s *Store) Close() error {
	s.stop()
	s.background.Wait()
	return nil
}

// HostKey returns the server's SSH host key.
func (s *Store) HostKey() ssh.Signer { return s.hostKey }

// Fingerprint returns the host key's fingerprint, as ssh shows it.
func (s *Store) Fingerprint() string { return ssh.FingerprintSHA256(s.hostKey.PublicKey()) }

// OwnerToken returns the owner's token.
func (s *Store) OwnerToken() string { return s.ownerToken }

// ClientKeyPath returns the private key that was made for want of any other,
// or "" if there is none or it is no longer authorized.
func (s *Store) ClientKeyPath() string {
	if s.clientKey == nil || len(s.files.current(0).listed.byKey[keyID(s.clientKey)]) == 0 {
		return ""
	}
	return filepath.Join(s.dir, clientKeyFile)
}
